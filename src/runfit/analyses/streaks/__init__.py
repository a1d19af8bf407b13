"""Whether streaks are more than luck, and how long the next will be."""

from runfit.analyses.declaration import INTERVAL, SEQUENCES, Analysis, Table, Topic, columns

TESTS = 2  # that can lead to a claim: of all the lengths, and of the record

STREAK_LENGTHS = Table(
    "streak_lengths",
    "Counts of lengths against the geometric law; the last cell is open, with no `up_to`.",
    columns(length=int, up_to=int, observed=int, expected=float, sd=float),
)
GEOMETRIC_TEST = Table(
    "geometric_test",
    "The test of those counts, or the `reason` why there is none. `method` is `shuffles`, "
    "`chi-square` or `hazards`, under which the p-value does not follow from `statistic`. "
    "`p_adjusted` allows for the test of the record too.",
    columns(streaks=int, statistic=float, degrees_of_freedom=int, p_value=float, method=str)
    | columns(samples=int, reason=str, p_adjusted=float),
)
LONGEST = Table(
    "longest",
    "Each longest streak, the median and 95% range that luck gives, and the chance of one at "
    "least as long; or the `reason` why luck is no measure. Player `all` has the record, whose "
    "`p_adjusted` allows for the geometric test too.",
    columns(player=str, longest=int, estimate=int, lower=int, upper=int, p_value=float)
    | columns(p_holm=float, p_adjusted=float, reason=str),
)
LONGEST_DISTRIBUTION = Table(
    "longest_distribution",
    "The exact distribution of the overall record, at up to 60 lengths.",
    columns(length=int, probability=float, at_least=float),
)
STREAK_FORECAST = Table(
    "streak_forecast",
    "The chance of `target_length` hits in a row within `next_attempts`: `chance` averages over "
    "the player's `separate` posterior, and the rest are its quantiles. This and the next two "
    "tables are empty for a log of several levels.",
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
TOPIC = Topic(
    "Streaks",
    position=76,
    analyses=(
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
    ),
)
