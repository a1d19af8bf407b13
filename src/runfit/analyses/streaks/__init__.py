"""The chance of success, and whether streaks are more than luck."""

from runfit.analyses.declaration import (
    ATTEMPTS,
    INTERVAL,
    SEQUENCES,
    Analysis,
    Table,
    Topic,
    columns,
)

ABILITY = Table(
    "ability",
    "The chance of success: a beta posterior with its median and mean. `hits` and `misses` count "
    "the attempts that bear on it. Player `all` adds up everyone's counts under `separate`, and "
    "is the average player under `pooled`. A real player called all becomes `all (player)`.",
    columns(
        model=str,
        player=str,
        alpha=float,
        beta=float,
        **INTERVAL,
        mean=float,
        probability_best=float,
        hits=int,
        misses=int,
    ),
)
ABILITY_SPREAD = Table(
    "ability_spread",
    "The standard deviation of ability between players; empty for one player.",
    columns(**INTERVAL),
)
STREAK_INFORMATION = Table(
    "streak_information",
    "The posterior from every attempt and from streaks alone; empty for lists.",
    columns(
        recorded=str,
        player=str,
        alpha=float,
        beta=float,
        **INTERVAL,
        mean=float,
        attempts_used=int,
        information_kept=float,
    ),
)
STREAK_RECORDING = Table(
    "streak_recording",
    "How the data were read.",
    columns(
        players=int,
        sessions=int,
        streaks=int,
        unfinished=int,
        zeros_recorded=bool,
        zeros_dropped=int,
    ),
)
STREAK_LENGTHS = Table(
    "streak_lengths",
    "Counts of lengths against the geometric law; the last cell is open, with no `up_to`.",
    columns(length=int, up_to=int, observed=int, expected=float, sd=float),
)
GEOMETRIC_TEST = Table(
    "geometric_test",
    "The test of those counts. Under `hazards` the p-value does not follow from `statistic`.",
    columns(
        streaks=int,
        statistic=float,
        degrees_of_freedom=int,
        p_value=float,
        method=str,
        samples=int,
        reason=str,
    ),
)
LONGEST = Table(
    "longest",
    "Each longest streak, the median and 95% range that luck gives, and the chance of one at "
    "least as long.",
    columns(
        player=str, longest=int, estimate=int, lower=int, upper=int, p_value=float, p_holm=float
    ),
)
LONGEST_DISTRIBUTION = Table(
    "longest_distribution",
    "The exact distribution of the overall record, at up to 60 lengths.",
    columns(length=int, probability=float, at_least=float),
)
STREAK_FORECAST = Table(
    "streak_forecast",
    "The chance of `target_length` hits in a row within `next_attempts`: `chance` averages over "
    "the player's `separate` posterior, and the rest are its quantiles.",
    columns(player=str, attempts=int, length=int, chance=float, **INTERVAL),
)
LONGEST_AHEAD = Table(
    "longest_ahead",
    "The longest streak within `next_attempts`, at the overall rate's median.",
    columns(attempts=int, ability=float, mean=float, sd=float),
)
STREAK_REACH = Table(
    "streak_reach",
    "The same by length, at the overall rate.",
    columns(length=int, **INTERVAL),
)
HOT_HAND = Table(
    "hot_hand",
    "The share of hits after k hits less that after k misses. Holm's correction is across players "
    "within each k. With players, `all` is their mean and has no `p_holm`.",
    columns(
        player=str,
        k=int,
        raw=float,
        adjusted=float,
        p_value=float,
        p_holm=float,
        bias=float,
        after_hits=int,
        after_misses=int,
        method=str,
        samples=int,
        reason=str,
    ),
)
HOT_HAND_POOLED = Table(
    "hot_hand_pooled",
    "The mean over players, with its interval and one-sided test.",
    columns(
        k=int,
        players=int,
        raw=float,
        adjusted=float,
        **INTERVAL,
        standard_error=float,
        p_value=float,
    ),
)

TOPIC = Topic(
    "Streaks and attempts",
    position=75,
    analyses=(
        Analysis(
            "estimate_ability",
            "ability",
            SEQUENCES,
            (ABILITY, ABILITY_SPREAD, STREAK_INFORMATION, STREAK_RECORDING),
            settings=("prior",),
        ),
        Analysis(
            "check_geometric",
            "geometric",
            SEQUENCES,
            (STREAK_LENGTHS, GEOMETRIC_TEST),
            settings=("seed",),
            unless=("tries",),
        ),
        Analysis(
            "judge_longest",
            "longest",
            SEQUENCES,
            (LONGEST, LONGEST_DISTRIBUTION, STREAK_FORECAST, LONGEST_AHEAD, STREAK_REACH),
            settings=("prior", "next_attempts", "target_length"),
            unless=("tries",),
        ),
        Analysis(
            "measure_hot_hand",
            "hot_hand",
            ATTEMPTS,
            (HOT_HAND, HOT_HAND_POOLED),
            settings=("seed",),
            unless=("tries",),
        ),
    ),
)
