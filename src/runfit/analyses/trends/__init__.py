"""What changed over time."""

from datetime import date

from runfit.analyses.declaration import INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

TREND = Table(
    "trend",
    "The `mean`, `median` and `win_rate` of the period that starts on that date. A mean that a "
    "few runs decide is not `reliable`.",
    columns(period=date, quantity=str, n=int, **INTERVAL, reliable=bool),
)
TREND_CAUSES = Table(
    "trend_causes",
    "Shares of the 12 leading causes per period.",
    columns(period=date, cause=str, n=int, **INTERVAL),
)
SHIFTS = Table(
    "shifts",
    "Flagged changes; empty when there are none. `quantity` is `score` (`before` and `after` are "
    "medians), `win_rate` or `cause_share`. `date` is the first day after the change, and `since` "
    "and `until` bound the days compared. `p_value` allows for all quantities and dates.",
    columns(
        date=date,
        quantity=str,
        cause=str,
        direction=str,
        before=float,
        after=float,
        p_value=float,
        since=date,
        until=date,
    ),
)
TREND_SPAN = Table(
    "trend_span",
    "The dates covered, the length of a period, and the runs with no date or a stray one.",
    columns(
        status=Status, reason=str, period=str, first=date, last=date, runs=int, runs_left_out=int
    ),
)

TOPIC = Topic(
    "Time",
    position=60,
    analyses=(
        Analysis(
            "find_trends",
            "over_time",
            SCORES,
            (TREND, TREND_CAUSES, SHIFTS, TREND_SPAN),
            needs=("time",),
        ),
    ),
)
