"""How players' scores grow with their runs."""

from enum import StrEnum

from runfit.analyses.declaration import INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status


class Calendar(StrEnum):
    ALLOWED_FOR = "allowed for"
    NOT_RECORDED = "not recorded"
    INSEPARABLE = "inseparable"


PRACTICE = Table(
    "practice",
    "A player's typical score at that `run` over their first, measured within the same players, "
    "up to run 1,000. `recorded` is the same ratio among the `players` who made that run, which "
    "rises by itself if the weak leave sooner.",
    columns(run=int, **INTERVAL, recorded=float, players=int),
)
PRACTICE_SUMMARY = Table(
    "practice_summary",
    "The `players`, how many made a `second`, `fifth` and `tenth` run, and the share of the "
    "variance of log scores that lies `between_players`. `p_value` tests for no change by the "
    "`run` that the report goes by. `calendar` is `allowed for`, `not recorded` or `inseparable` "
    "from practice, as it is for one player.",
    columns(status=Status, reason=str, players=int, second=int, fifth=int, tenth=int)
    | columns(between_players=float, run=int, p_value=float, calendar=Calendar),
)

TOPIC = Topic(
    "Practice",
    position=55,
    analyses=(
        Analysis(
            "measure_practice",
            "curve",
            SCORES,
            (PRACTICE, PRACTICE_SUMMARY),
            settings=("one_player",),
            needs_any=("player", "one_player"),
        ),
    ),
)
