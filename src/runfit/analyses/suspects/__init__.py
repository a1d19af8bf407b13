"""The tail of the scores, and the runs and players that stand outside it."""

from runfit.analyses.declaration import INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

TAIL = Table(
    "tail",
    "`shape` and `scale` of the generalized Pareto above `threshold`, with its Anderson-Darling "
    "p-value.",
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
    "The ten highest runs and all flagged ones. `expected_count` is how many runs that high the "
    "tail expects without it; `gap_chance` is the chance that a run past the next lower score "
    "gets this far.",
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

TOPIC = Topic(
    "Tail and suspects",
    position=70,
    analyses=(
        Analysis(
            "fit_tail", "outliers", SCORES, (TAIL, OUTLIERS), settings=("tail_threshold", "seed")
        ),
    ),
)
