"""Fit the tail of the scores, and find the runs that stand apart from it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from runfit.analyses.frames import INTERVAL, Row, table_of
from runfit.analyses.goodness_of_fit import independent_runs
from runfit.arrays import stream
from runfit.labels import ALL
from runfit.results import Tables
from runfit.scores.fit_intervals import parameter_intervals
from runfit.scores.fit_test import FitTest
from runfit.scores.fitting import Fit
from runfit.scores.repeats import Panel
from runfit.scores.tail import Excess, check_tail, choose_threshold, judge_top_scores
from runfit.tallies.scores import ScoreTallies, label_column

_LISTED = 10
# One run decides a mean when the mean without it is under this share of the mean with it.
_DECISIVE_SHARE = 2 / 3
_FEWEST_GROUP_RUNS = 10

_TAIL = {
    "quantity": str,
    **INTERVAL,
    "threshold": float,
    "runs": int,
    "p_value": float,
    "samples": int,
    "status": str,
    "reason": str,
}


def fit_tail(
    tallies: ScoreTallies, *, tail_threshold: float | None = None, seed: int = 2011
) -> Tables:
    """A generalized Pareto tail, the top runs judged against it, and runs that decide a mean."""
    panel = tallies.panel() if tallies.has_players else None
    return {
        "tail": table_of(_TAIL, _tail(tallies, panel, tail_threshold, stream(seed, "tail"))),
        "outliers": _outliers(tallies, panel, tail_threshold or 0.0),
        "decisive_runs": _decisive_runs(tallies),
    }


def _tail(
    tallies: ScoreTallies, panel: Panel | None, threshold: float | None, rng: np.random.Generator
) -> Iterator[Row]:
    independent = independent_runs(tallies, ALL)[ALL]
    if threshold is None:
        threshold, test = choose_threshold(tallies.overall(), independent, rng)
    else:
        test = check_tail(independent, threshold, rng)
    excess = Excess.of(tallies.overall(), threshold)
    fit = excess.fit()
    shape = scale = np.full(3, np.nan)
    reason = fit.reason
    if isinstance(fit, Fit) and fit.status == "ok":
        found = parameter_intervals(fit, panel and excess.shift(panel))
        shape, scale = found["shape_plus_one"] - 1, found["scale"]
    elif isinstance(fit, Fit):
        reason = "the scores stop abruptly, as at a ceiling"
    tested = (test.p_values[1], test.samples) if isinstance(test, FitTest) else (None, None)
    for quantity, ends in (("shape", shape), ("scale", scale)):
        yield quantity, *ends, threshold, excess.tally.n, *tested, fit.status, reason


def _outliers(tallies: ScoreTallies, panel: Panel | None, lowest_threshold: float) -> pl.DataFrame:
    top = tallies.extremes
    verdicts = judge_top_scores(tallies.overall(), top["score"].to_numpy(), panel, lowest_threshold)
    return top.select(
        "file",
        pl.col("line").cast(pl.Int64),
        "score",
        pl.Series("expected_count", verdicts.expected_count, nan_to_null=True),
        pl.Series("flagged", verdicts.flagged),
        pl.Series("gap_chance", verdicts.gap_chance, nan_to_null=True),
        pl.lit(verdicts.threshold, pl.Float64).alias("threshold"),
        "censored",
        "won",
    ).head(max(_LISTED, int(verdicts.flagged.sum()) + 1))


def _decisive_runs(tallies: ScoreTallies) -> pl.DataFrame:
    """File and line are known for runs among the highest of the whole data set."""
    labels = {ALL: pl.lit(ALL)} | {name: pl.col(label_column(name)) for name in tallies.groupings}
    places = pl.concat(
        tallies.extremes.select("file", "line", "score", grouping=pl.lit(name), group=label)
        for name, label in labels.items()
    ).unique(["grouping", "group"], keep="first", maintain_order=True)
    n, mean = pl.col("n"), pl.col("mean")
    without = ((n * mean - pl.col("highest")) / (n - 1)).clip(lower_bound=0)
    return (
        tallies.moments.filter(n >= _FEWEST_GROUP_RUNS, without < _DECISIVE_SHARE * mean)
        .select("grouping", "group", "n", "mean", mean_without=without, score="highest")
        .join(places, on=["grouping", "group", "score"], how="left", maintain_order="left")
        .with_columns(pl.col("line").cast(pl.Int64))
    )
