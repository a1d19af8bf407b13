"""The tail of the scores, and the runs and players that stand outside it."""

from runfit.analyses.declaration import INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

TAIL = Table(
    "tail",
    "`shape` and `scale` of the generalized Pareto above `threshold`, with its Anderson-Darling "
    "p-value. It is fitted without suspects and wins, and below `threshold` where lower is better.",
    columns(
        quantity=str,
        **INTERVAL,
        threshold=float,
        runs=int,
        p_value=float,
        samples=int,
        status=Status,
        reason=str,
    ),
)
OUTLIERS = Table(
    "outliers",
    "The ten best runs and all flagged ones, up to 200. `expected_count` is how many players (or "
    "runs, without players) the tail from `threshold` expects to do as well; `gap_chance` is the "
    "chance that one who passes the next score gets this far.",
    columns(
        file=str,
        line=int,
        score=float,
        expected_count=float,
        flagged=bool,
        gap_chance=float,
        threshold=float,
        censored=bool,
        won=bool,
    ),
)
SUSPECTS = Table(
    "suspects",
    "One row: the flagged `runs`, their `players`, their `nearest` and `furthest` scores, the "
    "`best_other` score, and the least `gap_chance`. Where lower is better, `idle` runs are as far "
    "out on the slow side: no suspects, but set aside with them.",
    columns(runs=int, players=int, nearest=float, furthest=float, best_other=float)
    | columns(gap_chance=float, idle=int),
)
SUSPECT_INFLUENCE = Table(
    "suspect_influence",
    "The number of `runs` and their `mean`, `median`, `lowest` and `highest` score, with and "
    "without those set aside. Empty if none is.",
    columns(quantity=str, with_them=float, without_them=float),
)

TOPIC = Topic(
    "Tail and suspects",
    position=70,
    analyses=(
        Analysis(
            "fit_tail",
            "outliers",
            SCORES,
            (TAIL, OUTLIERS, SUSPECTS, SUSPECT_INFLUENCE),
            settings=("tail_threshold", "seed"),
        ),
    ),
)
