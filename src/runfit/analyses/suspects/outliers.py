"""Fit the tail of the scores, and find the runs that stand apart from it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from runfit.analyses.frames import INTERVAL, Row, table_of
from runfit.analyses.suspects.tail import Excess, check_tail, choose_threshold, judge_top_scores
from runfit.arrays import stream
from runfit.families.fit_intervals import parameter_intervals
from runfit.families.fit_test import FitTest
from runfit.families.fitting import Fit
from runfit.inference.panel import Panel
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies

_LISTED = 10
# The fitted shape and its error both run low in a small tail. This, over the runs in it, brings
# the misses above the interval from 6% to 2.5% in simulated tails of 50 and 150 runs.
_SHAPE_SHORTFALL = 5
# Under a constant risk, 13% of tails of 24 runs seem to stop abruptly, and 1% of those of 50.
_SHOWS_CEILING = 50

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
    """A generalized Pareto tail, and the top runs judged against it."""
    panel = tallies.panel() if tallies.has_players else None
    return {
        "tail": table_of(_TAIL, _tail(tallies, panel, tail_threshold, stream(seed, "tail"))),
        "outliers": _outliers(tallies, panel, tail_threshold or 0.0),
    }


def _tail(
    tallies: ScoreTallies, panel: Panel | None, threshold: float | None, rng: np.random.Generator
) -> Iterator[Row]:
    independent = tallies.independent(ALL)[ALL]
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
        shape[2] += _SHAPE_SHORTFALL / excess.tally.n
    elif isinstance(fit, Fit) and excess.tally.n < _SHOWS_CEILING:
        reason = "too few scores are in the tail to tell it from a ceiling"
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
