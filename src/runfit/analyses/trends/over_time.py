"""Scores, wins and causes over time, and how they changed."""

import numpy as np
import polars as pl

from runfit.analyses.practice.history import History
from runfit.analyses.trends import ACTIVITY, DRIFT, SHIFTS, TREND, TREND_CAUSES, TREND_SPAN
from runfit.analyses.trends.changes import Changes, Row, quantities_of
from runfit.analyses.trends.periods import period_scores, period_shares
from runfit.analyses.trends.timeline import FEWEST_RUNS
from runfit.labels import ALL, PERIODS, WON
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies, label_column
from runfit.verdicts import Status

_MOST_PERIODS = 60
_RUNS_PER_PERIOD = 50
_MOST_CAUSES = 12
_FEWEST_DAYS = 4
_COUNTED_RUNS = 1_000_000  # for the players of each period


def find_trends(tallies: ScoreTallies) -> Tables:
    """The tables `trend`, `trend_causes`, `activity`, `shifts`, `drift` and `trend_span`."""
    days = _without_strays(tallies.days)
    runs = int(days["runs"].sum())
    counted = (days["day"].min(), days["day"].max(), runs, tallies.overview[0] - runs)
    tables = {
        each.name: each.from_rows([]) for each in (TREND, TREND_CAUSES, ACTIVITY, SHIFTS, DRIFT)
    }
    if not runs:
        span: Row = (Status.NO_TIMES, "No run has a time.", None, *counted, None)
        return tables | {"trend_span": TREND_SPAN.from_rows([span])}

    period = _period(days)
    days = days.with_columns(period=pl.col("day").dt.truncate(PERIODS[period]))
    calendar = days.select("day", "period").unique()
    sample = (
        tallies.without_suspects()
        .sample.join(calendar, on="day", maintain_order="left")
        .with_columns(cause=pl.col(label_column(tallies.cause)) if tallies.cause else pl.lit(ALL))
    )
    history = History.of(tallies, sample)
    trend = period_scores(history.rows) if history.rows.height else []
    if tallies.moments["won"].sum():
        # Without a cause column the days do not count wins, and the sample stands in for them.
        wins = sample.with_columns(runs=1, cause=pl.when("won").then(pl.lit(WON)))
        rates = period_shares(days if tallies.cause else wins, wins, [WON], 2)
        trend.append(rates.with_columns(quantity=pl.lit("win_rate"), n="runs", reliable=True))
    lost = days.filter(pl.col("cause") != WON, tallies.cause is not None)
    totals = lost.group_by("cause").agg(pl.col("runs").sum())
    leading = totals.sort(-pl.col("runs").cast(int), "cause")["cause"][:_MOST_CAUSES].to_list()
    if leading:
        shares = period_shares(lost, sample.filter(~pl.col("won")), leading, totals.height)
        tables["trend_causes"] = TREND_CAUSES.from_frames([shares])
    tables |= {"trend": TREND.from_frames(trend), "activity": _activity(tallies, days, calendar)}

    if history.rows["day"].n_unique() < _FEWEST_DAYS or history.rows.height < 2 * FEWEST_RUNS:
        reason = f"It takes {2 * FEWEST_RUNS} runs, on {_FEWEST_DAYS} days or more."
        span = (Status.TOO_FEW_RUNS, reason, period, *counted, None)
        return tables | {"trend_span": TREND_SPAN.from_rows([span])}
    changes = Changes(history, quantities_of(history, leading))
    shifts, drift = changes.rows()
    return tables | {
        "shifts": SHIFTS.from_rows(shifts).sort("date", maintain_order=True),
        "drift": DRIFT.from_rows(drift),
        "trend_span": TREND_SPAN.from_rows([(Status.OK, None, period, *counted, changes.within)]),
    }


def _without_strays(days: pl.DataFrame) -> pl.DataFrame:
    """Leave out dates that a wrong clock made: a few runs far from the rest, or any very far."""
    if days.is_empty():
        return days
    dates, index = np.unique(days["day"].to_physical().to_numpy(), return_inverse=True)
    middle = np.quantile(dates, 0.75, method="lower") - np.quantile(dates, 0.25, method="higher")
    island = np.append(0, np.cumsum(np.diff(dates) > np.clip(2 * middle, 90, 3650)))
    runs, length = np.bincount(island[index], days["runs"].to_numpy()), np.bincount(island)
    main = dates[island == np.lexsort((runs, length))[-1]]
    near = (dates > main[0] - 3650) & (dates < main[-1] + 3650)
    solid = (length >= min(3, len(main))) | (runs >= 0.05 * runs.sum())
    return days.filter((near & solid[island])[index])


def _period(days: pl.DataFrame) -> str:
    """The shortest period that gives neither too many points, nor many thin ones."""
    counts = {name: days["day"].dt.truncate(every).n_unique() for name, every in PERIODS.items()}
    most = np.clip(int(days["runs"].sum()) / _RUNS_PER_PERIOD, 30, _MOST_PERIODS)
    return next((name for name, count in counts.items() if count <= most), "month")


def _activity(tallies: ScoreTallies, days: pl.DataFrame, calendar: pl.DataFrame) -> pl.DataFrame:
    counts = days.group_by("period").agg(pl.col("runs").sum()).sort("period")
    if not tallies.has_players:
        return ACTIVITY.from_frames([counts.with_columns(players=None)])
    some = tallies.runs_of_some_players(_COUNTED_RUNS).join(calendar.lazy(), on="day")
    per_run = some.group_by("period").agg(players=pl.col("player").n_unique() / pl.len()).collect()
    counts = counts.join(per_run, on="period", how="left", maintain_order="left")
    return ACTIVITY.from_frames([counts.with_columns((pl.col("players") * pl.col("runs")).round())])
