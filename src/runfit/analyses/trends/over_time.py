"""Scores, wins and causes over time, and the dates on which they shifted."""

import datetime
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import polars as pl

from runfit.analyses.frames import INTERVAL, Row, codes, stack, table_of
from runfit.analyses.groups.group_rows import interval_columns
from runfit.analyses.trends.periods import period_means, period_medians
from runfit.analyses.trends.shifts import FEWEST_RUNS, Timeline, find_shifts
from runfit.arrays import Floats
from runfit.inference.shares import (
    beta_shares,
    expected_design_effects,
    implied_correlation,
    share_design_effects,
)
from runfit.labels import ALL, PERIODS, WON
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies, label_column, panel_of
from runfit.verdicts import CLAIM_LEVEL

_MOST_PERIODS = 60
_RUNS_PER_PERIOD = 50
_MOST_CAUSES = 12
_FEWEST_TESTED = 20  # runs of a cause, or wins

_TREND = pl.Schema(
    {"period": datetime.date, "quantity": str, "n": int, **INTERVAL, "reliable": bool}
)
_CAUSES = pl.Schema({"period": datetime.date, "cause": str, "n": int, **INTERVAL})
_SHIFTS = {
    "date": datetime.date,
    "quantity": str,
    "cause": str,
    "direction": str,
    "before": float,
    "after": float,
    "p_value": float,
    "since": datetime.date,
    "until": datetime.date,
}
_SPAN = {
    "status": str,
    "reason": str,
    "period": str,
    "first": datetime.date,
    "last": datetime.date,
    "runs": int,
    "runs_left_out": int,
}


def find_trends(tallies: ScoreTallies) -> Tables:
    """The tables `trend`, `trend_causes`, `shifts` and `trend_span`."""
    days = _without_strays(tallies.days)
    runs = int(days["runs"].sum())
    left_out = tallies.moments_of(ALL)["n"].item() - runs
    trend, causes, shifts = [], [], []
    period, reason = None, "No run has a time."
    if runs:
        period = _period(days)
        start = pl.col("day").dt.truncate(PERIODS[period]).alias("period")
        days = days.with_columns(start)
        sample = (
            tallies.sample.with_columns(
                day=pl.col("time").dt.date(),
                cause=pl.col(label_column(tallies.cause)) if tallies.cause else pl.lit(ALL),
            )
            .join(days.select("day", "period").unique(), on="day", maintain_order="left")
            .select("day", "period", "cause", "score", "censored", "won", "player", "pair_weight")
            .sort("player", maintain_order=True)  # which makes every later sort by player quick
        )
        lost = days.filter(pl.col("cause") != WON)
        totals = lost.group_by("cause").agg(pl.col("runs").sum())
        ranked = totals.sort("runs", "cause", descending=[True, False])["cause"]
        leading = ranked.head(_MOST_CAUSES if tallies.cause else 0)
        trend += _scores(days, sample)
        if len(leading):
            causes.append(_shares(lost, sample.filter(~pl.col("won")), leading, len(ranked)))
        if tallies.moments["won"].sum():
            trend.append(_win_rates(days, sample, exact=bool(tallies.cause)))
        before = sample.group_by("day").len().sort("day")["len"].cast(int).cum_sum()
        reason = f"A shift needs {FEWEST_RUNS} runs before some date and {FEWEST_RUNS} from it on."
        if before.is_between(FEWEST_RUNS, sample.height - FEWEST_RUNS).any():
            shifts, reason = _shifts(sample, leading), ""
    status = ("too few runs" if runs else "no times") if reason else "ok"
    span = (status, reason or None, period, days["day"].min(), days["day"].max(), runs, left_out)
    return {
        "trend": stack(_TREND, trend),
        "trend_causes": stack(_CAUSES, causes),
        "shifts": table_of(_SHIFTS, shifts),
        "trend_span": table_of(_SPAN, [span]),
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


def _scores(days: pl.DataFrame, sample: pl.DataFrame) -> list[pl.DataFrame]:
    """Means of all runs, and medians of the sampled ones."""
    periods = days["period"].unique().sort()
    index = periods.search_sorted(days["period"]).to_numpy()
    sums = (
        np.bincount(index, days[name].to_numpy()).astype(float)
        for name in ("runs", "total", "total_squares")
    )
    n, total, squares = sums
    panel, at = panel_of(sample), periods.search_sorted(sample["period"]).to_numpy().astype(int)
    means, steady = period_means(n, total, squares, panel, at)
    sampled = np.bincount(at, minlength=len(periods))
    medians = period_medians(panel, at, len(periods))
    rows = periods.to_frame()
    return [
        rows.with_columns(*interval_columns(means), n=n, quantity=pl.lit("mean"), reliable=steady),
        rows.with_columns(
            *interval_columns(medians), n=sampled, quantity=pl.lit("median"), reliable=True
        ).filter(sampled > 0),
    ]


def _shares(days: pl.DataFrame, sample: pl.DataFrame, names: pl.Series, kinds: int) -> pl.DataFrame:
    """Each period's share of the causes in `names`, out of `kinds` causes in all."""
    periods = days["period"].unique().sort()
    sample = sample.filter(pl.col("period").is_in(periods.implode()))
    shape = (len(periods), len(names) + 1)
    counts = np.zeros(shape, dtype=np.int64)
    cell = (periods.search_sorted(days["period"]).to_numpy(), codes(days["cause"], names))
    np.add.at(counts, cell, days["runs"].to_numpy())
    panel, effect = panel_of(sample), np.ones(shape)
    if panel.has_repeats:
        at = periods.search_sorted(sample["period"]).to_numpy().astype(int)
        cause = codes(sample["cause"], names)
        correlation = implied_correlation(panel, share_design_effects(panel, cause, shape[1])[0])
        effect = expected_design_effects(panel, correlation, at, shape[0])
    runs = counts.sum(axis=1, keepdims=True)
    shares = beta_shares(counts[:, :-1], runs, kinds, effect[:, :-1])
    period, cause = np.indices(shares.estimate.shape).reshape(2, -1)
    return pl.DataFrame(
        {
            "period": periods.gather(period),
            "cause": names.gather(cause),
            "n": counts[:, :-1].ravel(),
            "runs": runs[period, 0],
            **{name: ends.ravel() for name, ends in asdict(shares).items()},
        }
    )


def _win_rates(days: pl.DataFrame, sample: pl.DataFrame, *, exact: bool) -> pl.DataFrame:
    """Without a cause column the days do not count wins, and the sample stands in for them."""
    sample = sample.with_columns(runs=1, cause=pl.when("won").then(pl.lit(WON)))
    rates = _shares(days if exact else sample, sample, pl.Series([WON]), 2)
    return rates.with_columns(quantity=pl.lit("win_rate"), n="runs", reliable=True)


def _shifts(sample: pl.DataFrame, causes: pl.Series) -> list[Row]:
    """Scores are compared by rank, so that no run can decide, and described by their median."""
    dates, day = np.unique(sample["day"].to_physical().to_numpy(), return_inverse=True)
    panel = panel_of(sample)
    rank, cause = sample["score"].rank("average").to_numpy(), codes(sample["cause"], causes)
    shares: dict[tuple[str, str | None], Floats] = {("win_rate", None): panel.won.astype(float)}
    for code, name in enumerate(causes):
        shares["cause_share", name] = np.where(panel.won, np.nan, cause == code)
    quantities = {("score", None): (rank - rank.min()) / max(np.ptp(rank), 1)} | {
        key: flags
        for key, flags in shares.items()
        if min(np.sum(flags == 0), np.sum(flags == 1)) >= _FEWEST_TESTED
    }
    values = np.array(list(quantities.values()))
    influence = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True), copy=False)
    correlation = implied_correlation(panel, panel.design_effect(influence.T))
    timeline = Timeline(day, panel.player, values, correlation)
    # Scores have half of the false-alarm rate, if anything else is tested.
    weights = np.append(max(len(values) - 1, 1), np.ones(len(values) - 1))
    rows = []
    for shift in find_shifts(timeline, weights / weights.sum(), CLAIM_LEVEL):
        sides = [(a <= day) & (day < b) for a, b in pairwise([shift.first, shift.day, shift.stop])]
        date, *span = dates[[shift.day, shift.first, shift.stop - 1]].astype("M8[D]").tolist()
        for key, tested, p_value in zip(quantities, values, shift.p_values, strict=True):
            if p_value <= CLAIM_LEVEL:
                levels = [np.nanmean(tested[side]) for side in sides]
                direction = "up" if levels[1] > levels[0] else "down"
                if key[0] == "score":
                    levels = [np.median(panel.score[side]) for side in sides]
                rows.append((date, *key, direction, *levels, p_value, *span))
    return rows
