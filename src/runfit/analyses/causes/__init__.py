"""What ends runs, and how often they are won."""

from runfit.analyses.declaration import GROUP, INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

CAUSES = Table(
    "causes",
    "Each cause's share of the runs that were not won, most common first. `censored` marks a quit.",
    columns(cause=str, n=int, **INTERVAL, censored=bool),
)
CAUSES_BY_GROUP = Table(
    "causes_by_group",
    "The same per group. `elsewhere` is the share in the other groups, and the p-values test that "
    "difference (Holm's within the grouping; null when too small to test). Only the six leading "
    "causes are sure to have a row where `n` is 0. Past 30,000 rows, a grouping lists its leading "
    "causes.",
    columns(
        **GROUP,
        cause=str,
        n=int,
        runs=int,
        **INTERVAL,
        elsewhere=float,
        p_value=float,
        p_holm=float,
    ),
)
CAUSE_TESTS = Table(
    "cause_tests",
    "Pearson's test that the mix of causes is the same in all groups, on `runs` independent runs. "
    "`samples` counts the random tables; 0 means the chi-squared distribution.",
    columns(grouping=str, runs=int, statistic=float, p_value=float, samples=int, status=Status),
)
WINS = Table(
    "wins",
    "Win rates among all runs; empty without wins.",
    columns(**GROUP, n=int, won=int, **INTERVAL, elsewhere=float, p_value=float, p_holm=float),
)
WIN_TESTS = Table(
    "win_tests",
    "The test that win rates are the same in all groups.",
    columns(grouping=str, runs=int, statistic=float, p_value=float, samples=int, status=Status),
)

TOPIC = Topic(
    "Causes and wins",
    position=40,
    analyses=(
        Analysis(
            "estimate_causes",
            "shares",
            SCORES,
            (CAUSES, CAUSES_BY_GROUP, CAUSE_TESTS, WINS, WIN_TESTS),
            settings=("seed",),
        ),
    ),
)
