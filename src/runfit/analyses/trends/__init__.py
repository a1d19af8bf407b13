"""What changed over time."""

from datetime import date

from runfit.analyses.declaration import INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

TREND = Table(
    "trend",
    "The `mean`, `median` and `win_rate` of the period that starts on that date, as recorded. "
    "Means and medians leave out suspect runs, and come from a sample past 100,000 runs. A mean "
    "that a few runs decide is not `reliable`.",
    columns(period=date, quantity=str, n=int, **INTERVAL, reliable=bool),
)
TREND_CAUSES = Table(
    "trend_causes",
    "Shares of the 12 leading causes per period.",
    columns(period=date, cause=str, n=int, **INTERVAL),
)
ACTIVITY = Table(
    "activity",
    "The runs and players of each period that has any. Past a million runs, `players` is "
    "estimated from a sample.",
    columns(period=date, runs=int, players=int),
)
SHIFTS = Table(
    "shifts",
    "Steps that smooth drift, practice, quits and who plays do not explain; empty when there are "
    "none. `quantity` is `score`, `win_rate` or `cause_share` (among deaths). `date` is the first "
    "day after the step, and lies between `earliest` and `latest`. `estimate` is its size: a ratio "
    "of typical scores, or a difference of shares. `before` and `after` are the recorded medians "
    "or shares, from `since` and up to `until`. `p_value` allows for all quantities and dates.",
    columns(date=date, quantity=str, cause=str, direction=str, before=float, after=float)
    | columns(p_value=float, since=date, until=date, earliest=date, latest=date, **INTERVAL),
)
DRIFT = Table(
    "drift",
    "The change per 30 days beside any shifts: a ratio of typical scores, or a difference of "
    "shares. A cause has a row only if it may have changed. `p_value` tests this slope. "
    "`p_adjusted` tests for a slope or an undated step, and allows for all quantities and dates. "
    "The change is `steady` if no one step explains it, and `negligible` if it is surely under a "
    "twentieth of a standard deviation in all.",
    columns(quantity=str, cause=str, **INTERVAL, p_value=float, p_adjusted=float)
    | columns(steady=bool, negligible=bool),
)
TREND_SPAN = Table(
    "trend_span",
    "The dates covered, the length of a period, the runs with no date or a stray one, and whether "
    "shifts and drift were measured within the `same_players`.",
    columns(status=Status, reason=str, period=str, first=date, last=date, runs=int)
    | columns(runs_left_out=int, same_players=bool),
)

TOPIC = Topic(
    "Time",
    position=60,
    analyses=(
        Analysis(
            "find_trends",
            "over_time",
            SCORES,
            (TREND, TREND_CAUSES, ACTIVITY, SHIFTS, DRIFT, TREND_SPAN),
            needs=("time",),
        ),
    ),
)
