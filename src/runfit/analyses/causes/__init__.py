"""What ends runs, and how often they are won."""

from runfit.analyses.declaration import GROUP, INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

CAUSES = Table(
    "causes",
    "Each cause's share of the runs that were not won, most common first. `censored` marks a quit.",
    columns(cause=str, n=int, **INTERVAL, censored=bool),
)
_AGAINST_REST = columns(**INTERVAL, elsewhere=float, p_value=float, p_holm=float)
_TEST = columns(grouping=str, runs=int, statistic=float, p_value=float, samples=int, status=Status)
CAUSES_BY_GROUP = Table(
    "causes_by_group",
    "The same per group. `elsewhere` is the share in the other groups, and the p-values test that "
    "difference (null when too small to test). `p_holm` allows for the grouping's other shares, "
    "and `p_adjusted` for all tests of causes. Only the six leading causes are sure to have a row "
    "where `n` is 0. Past 30,000 rows, a grouping lists its leading causes.",
    columns(**GROUP, cause=str, n=int, runs=int, **_AGAINST_REST, p_adjusted=float),
)
CAUSE_TESTS = Table(
    "cause_tests",
    "Pearson's test that the mix of causes is the same in all groups, on `runs` independent runs. "
    "`samples` counts the random tables; 0 means the chi-squared distribution.",
    columns(**_TEST, p_adjusted=float),
)
WINS = Table(
    "wins",
    "Win rates among all runs, one grouping at a time; empty without wins.",
    columns(**GROUP, n=int, won=int, **_AGAINST_REST),
)
WIN_TESTS = Table(
    "win_tests",
    "The test that win rates are the same in all groups. The report goes by `effects` instead.",
    _TEST,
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
