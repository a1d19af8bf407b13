"""How likely an attempt is to succeed, and for whom."""

from runfit.analyses.declaration import INTERVAL, SEQUENCES, Analysis, Table, Topic, columns

_BETA = columns(alpha=float, beta=float, **INTERVAL, mean=float)

ABILITY = Table(
    "ability",
    "The chance of success: a beta posterior with its median and mean. `hits` and `misses` count "
    "the attempts that bear on it. Player `all` adds up everyone's counts under the `model` "
    "`separate`, and is the average player under `pooled`. A real player called all becomes "
    "`all (player)`. A log of several levels has no `pooled` rows and no `probability_best`.",
    columns(model=str, player=str, **_BETA, probability_best=float, hits=int, misses=int),
)
ABILITY_SPREAD = Table(
    "ability_spread",
    "The standard deviation of ability between players; empty for one player or several levels.",
    INTERVAL,
)
STREAK_INFORMATION = Table(
    "streak_information",
    "The posterior had `recorded` been all `attempts`, or `streaks` alone; empty for lists, "
    "counts and logs of several levels.",
    columns(recorded=str, player=str, **_BETA, attempts_used=int, information_kept=float),
)
STREAK_RECORDING = Table(
    "streak_recording",
    "How the data were read.",
    columns(players=int, sessions=int, streaks=int, unfinished=int)
    | columns(zeros_recorded=bool, zeros_dropped=int),
)

_TABLES = (ABILITY, ABILITY_SPREAD, STREAK_INFORMATION, STREAK_RECORDING)
TOPIC = Topic(
    "The chance of success",
    position=74,
    analyses=(Analysis("estimate_ability", "estimate", SEQUENCES, _TABLES, settings=("prior",)),),
)
