"""The generalized Pareto tail of the best scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from runfit.analyses.suspects import TAIL
from runfit.arrays import Floats
from runfit.families.catalogue import Family
from runfit.families.fit_intervals import parameter_intervals
from runfit.families.fit_test import FitTest, refitted_test
from runfit.families.fitting import Fit, NoFit, fit_family
from runfit.families.likelihood import floor_of
from runfit.inference.tally import Tally
from runfit.labels import ALL
from runfit.tallies.scores import ScoreTallies
from runfit.verdicts import Status

_FEWEST_RUNS = 20
# In a smaller tail the fitted shape runs low, and its interval with it.
_ENOUGH_RUNS = 100
# A tail is accepted when Anderson-Darling gives more than this.
_PLAUSIBLE = 0.1
_WIDEST_SHARE = 0.2
# Below this shape the likelihood is irregular: scores run into a ceiling.
_LOWEST_SHAPE = -0.5
_QUANTITIES = ("shape", "scale")


def _log_survival(x: Floats, scale: Floats, raised_shape: Floats) -> Floats:
    shape = raised_shape + _LOWEST_SHAPE
    return -np.log1p(np.maximum(shape * x / scale, -1.0)) / shape


# It describes the excess over a threshold, so it is not ranked with the families of whole scores.
GENERALIZED_PARETO = Family(
    "generalized_pareto",
    "generalized Pareto",
    lambda x, scale, raised: (
        (1 + raised + _LOWEST_SHAPE) * _log_survival(x, scale, raised) - np.log(scale)
    ),
    _log_survival,
    lambda excess: (1.5 * excess.centre, 0.2 - _LOWEST_SHAPE),
    # The log of 1 + shape has a constant variance, which makes for the best interval.
    lambda scale, raised: {"shape_plus_one": 1 + raised + _LOWEST_SHAPE, "scale": scale},
)


def tail_of(
    tallies: ScoreTallies, threshold: float | None, rng: np.random.Generator
) -> pl.DataFrame:
    """Beyond `threshold`, or else the widest of the top 20%, 10%, 5%, ... that fits."""
    tally, independent = (
        each.without(won=each.won, censored=each.censored * tallies.lower_is_better)
        for each in (tallies.overall(), tallies.independent(ALL)[ALL])
    )
    if tally.has_few_values or not independent.n:
        skipped = (Status.SKIPPED, "there are too few different scores to have a tail")
        return TAIL.from_rows((name, *[None] * 7, *skipped) for name in _QUANTITIES)
    # Where lower is better, scores are measured down from the highest.
    pivot, side = (tally.values[-1] + tally.resolution, -1) if tallies.lower_is_better else (0, 1)
    if side < 0:
        tally, independent = _mirrored(tally, pivot), _mirrored(independent, pivot)
    starts = _candidates(tally) if threshold is None else iter([pivot + side * threshold])
    start, test = _first_plausible(starts, independent, rng)

    excess, origin = _excess(tally, start)
    fit, ends = _fit(excess), np.full((2, 3), np.nan)
    status, reason = fit.status, fit.reason
    if isinstance(fit, Fit) and fit.status == Status.OK:
        panel = tallies.panel()
        panel = panel.take(~panel.won & ~(panel.censored & tallies.lower_is_better))
        found = parameter_intervals(fit, replace(panel, score=pivot + side * panel.score - origin))
        ends = np.array([found["shape_plus_one"] - 1, found["scale"]])
        if excess.n < _ENOUGH_RUNS:
            status, reason = Status.UNRELIABLE, f"fewer than {_ENOUGH_RUNS} runs are in the tail"
    elif isinstance(fit, Fit):
        reason = "the scores cannot be told from ones that stop at a limit"
    tested = (test.p_values[1], test.samples) if isinstance(test, FitTest) else (None, None)
    shared = (side * (start - pivot), excess.n, *tested, status, reason)
    return TAIL.from_rows((name, *ends[at], *shared) for at, name in enumerate(_QUANTITIES))


def _mirrored(tally: Tally, pivot: float) -> Tally:
    values, lower, upper = pivot - np.array([tally.values, tally.upper, tally.lower])[:, ::-1]
    counts = tally.counts[::-1]
    return replace(tally, values=values, lower=lower, upper=upper, counts=counts, min_score=0.0)


def _candidates(tally: Tally) -> Iterator[float]:
    above, runs = tally.n - tally.counts.cumsum(), _WIDEST_SHARE * tally.n
    while True:
        yield float(tally.values[max(int(np.count_nonzero(above >= runs)) - 1, 0)])
        if (runs := runs / 2) < 1.5 * _FEWEST_RUNS:
            return


def _first_plausible(
    thresholds: Iterator[float], tally: Tally, rng: np.random.Generator
) -> tuple[float, FitTest | NoFit]:
    """Failing any, the narrowest tail that can be tested."""
    tried: list[tuple[float, FitTest | NoFit]] = []
    for threshold in thresholds:
        fit = _fit(_excess(tally, threshold)[0])
        test = refitted_test(fit, 199, rng, sequential=True) if isinstance(fit, Fit) else fit
        if isinstance(test, FitTest) and test.p_values[1] > _PLAUSIBLE:
            return threshold, test
        tried.append((threshold, test))
    return next((pair for pair in tried[::-1] if isinstance(pair[1], FitTest)), tried[0])


def _excess(tally: Tally, threshold: float) -> tuple[Tally, float]:
    """The runs above a threshold, and the end of its rounding interval, from which they count."""
    step = tally.resolution
    first = int(np.searchsorted(tally.values, threshold + 1e-9 * step, side="right"))
    origin = (np.floor(threshold / step + 1e-9) + 0.5) * step if step else threshold
    origin = max(origin, floor_of(tally), tally.upper[:first].max(initial=0.0))
    origin = float(min(origin, tally.lower[first:].min(initial=np.inf)))
    values, lower, upper = np.array([tally.values, tally.lower, tally.upper])[:, first:] - origin
    counts, censored, won = np.array([tally.counts, tally.censored, tally.won])[:, first:]
    return Tally(values, lower, upper, counts, censored, won, step, 0, tally.binned), origin


def _fit(excess: Tally) -> Fit | NoFit:
    if excess.n - excess.censored.sum() < _FEWEST_RUNS:
        return NoFit(Status.SKIPPED, f"fewer than {_FEWEST_RUNS} final scores are in the tail")
    return fit_family(GENERALIZED_PARETO, excess)
