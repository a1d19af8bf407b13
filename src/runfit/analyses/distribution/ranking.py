"""Fit and rank every family of distributions, and give the scores' percentiles."""

from collections.abc import Iterator

import numpy as np

from runfit.analyses import distribution as tables
from runfit.analyses.distribution import fit_curves
from runfit.analyses.distribution.goodness_of_fit import check_family, fitted_runs
from runfit.arrays import Floats
from runfit.families.catalogue import FAMILIES
from runfit.families.fit_intervals import (
    fitted_percentiles,
    parameter_intervals,
    recorded_percentiles,
)
from runfit.families.fit_test import FitTest
from runfit.families.fitting import Fit, NoFit, fit_family
from runfit.families.likelihood import typical_scores
from runfit.inference.survival import at_risk, product_limits
from runfit.inference.tally import Tally
from runfit.labels import ALL, RECORDED
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.verdicts import Status

_HIGH, _LOW = np.array([[50, 90, 99, 99.9], [50, 10, 1, 0.1]])
_CURVE_POINTS = 60

_Rows = Iterator[tuple[object, ...]]


def rank_families(
    tallies: ScoreTallies,
    *,
    max_score: float | None = None,
    test_samples: int = 999,
    seed: int = 2011,
) -> Tables:
    """The families by AIC, their parameters, percentiles, and the curves that compare them."""
    every, tallies = tallies.moments["n"][0], tallies.without_suspects()
    lower, overall, panel = tallies.lower_is_better, tallies.overall(), tallies.panel()
    recorded = overall.without(censored=overall.censored * lower)
    tally, unwon = fitted_runs(overall, lower), panel.take(~panel.won)
    attempts = {name: fit_family(family, tally) for name, family in FAMILIES.items()}
    fitted = [(name, fit) for name, fit in attempts.items() if isinstance(fit, Fit)]
    fits = dict(sorted(fitted, key=lambda pair: pair[1].aic))
    leading = {name: fit for name, fit in fits.items() if name in (next(iter(fits)), "gamma")}
    parameters = (
        (name, parameter, *ends)
        for name, fit in fits.items()
        if fit.status == Status.OK
        for parameter, ends in parameter_intervals(fit, unwon).items()
    )

    levels, cap = _LOW if lower else _HIGH, _cap(overall, max_score)
    seen = recorded_percentiles(recorded, levels / 100, panel.take(~(panel.censored & lower)))
    percentiles = list(_percentiles(RECORDED, levels, seen, Status.OK, Status.TOO_FEW_RUNS))
    independent = fitted_runs(tallies.independent(ALL)[ALL], lower)
    for name, fit in leading.items():
        test = check_family(name, ALL, ALL, independent, test_samples, seed)
        status = fit.status if isinstance(test, FitTest) and not test.rejects else Status.UNRELIABLE
        ends = _up_to(cap, fitted_percentiles(fit, levels / 100, unwon))
        percentiles += _percentiles(name, levels, ends, status, Status.BEYOND_HIGHEST)

    counts = (tally.n, tally.censored.sum(), overall.won.sum())
    absent = (every - overall.n, overall.censored.sum() - tally.censored.sum())
    sample = (*counts, tally.min_score, tally.resolution, *absent)
    rows = {
        tables.FAMILIES: _ranking(fits, attempts),
        tables.FAMILY_PARAMETERS: parameters,
        tables.PERCENTILES: iter(percentiles),
        tables.DISTRIBUTION_RUNS: iter([sample]),
        tables.DISTRIBUTION_BINS: _bins(recorded, tally, fits),
        tables.DISTRIBUTION_REACH: _reach(tally, fits),
        tables.DISTRIBUTION_QUANTILES: _quantiles(leading, cap),
        tables.SCORE_VALUES: _values(recorded, lower),
    }
    return {table.name: table.from_rows(each) for table, each in rows.items()}


def _ranking(fits: dict[str, Fit], attempts: dict[str, Fit | NoFit]) -> _Rows:
    best = min((fit.aic for fit in fits.values()), default=0.0)
    for name, fit in {**fits, **attempts}.items():
        figures: tuple[object, ...] = (None,) * 4
        if isinstance(fit, Fit):
            figures = (fit.log_likelihood, fit.aic, fit.aic - best, len(fit.model.origin))
        yield name, fit.status, *figures, FAMILIES[name].label, fit.reason


def _cap(tally: Tally, max_score: float | None) -> float:
    """Nothing shows what lies past the highest score where runs stop, finish or pile up there."""
    piled = tally.counts[-1] > 1 and not tally.binned
    if tally.censored.any() or tally.won.any() or tally.has_few_values or piled:
        return float(tally.values[-1])
    return max_score or np.inf


def _up_to(cap: float, scores: Floats) -> Floats:
    return np.where(scores > cap, np.nan, scores)


def _percentiles(model: str, levels: Floats, ends: Floats, known: Status, unknown: Status) -> _Rows:
    for level, row in zip(levels, ends, strict=True):
        yield model, level, *row, known if np.isfinite(row[0]) else unknown


def _values(tally: Tally, lower_is_better: bool) -> _Rows:
    if tally.has_few_values:
        reached = at_risk(tally.counts)
        risk = (
            np.where(lower_is_better, np.nan, tally.counts - tally.censored - tally.won) / reached
        )
        columns = (tally.values, tally.counts, tally.won, tally.counts / tally.n, reached, risk)
        yield from zip(*columns, strict=True)


def _bins(recorded: Tally, tally: Tally, fits: dict[str, Fit]) -> _Rows:
    if len(recorded.values) < 2:
        return
    edges, log_scale = fit_curves.bin_edges(recorded)
    ended = recorded.counts - recorded.censored - recorded.won
    endings = {"ended": ended, "censored": recorded.censored, "won": recorded.won}
    runs = {name: fit_curves.binned(recorded, each, edges) for name, each in endings.items()}
    alive, _ = product_limits(tally.counts - tally.censored, tally.censored)
    runs[RECORDED] = fit_curves.binned(tally, tally.n * -np.diff(alive), edges)
    runs |= {name: tally.n * -np.diff(np.exp(fit.log_reach(edges))) for name, fit in fits.items()}
    for model, counts in runs.items():
        for row in zip(edges[:-1], edges[1:], counts, strict=True):
            yield model, *row, log_scale


def _reach(tally: Tally, fits: dict[str, Fit]) -> _Rows:
    if not fits:
        return
    seen, step = fit_curves.points(tally), tally.resolution
    yield from ((RECORDED, *row) for row in zip(seen.scores, seen.reach, strict=True))
    grid = np.geomspace(typical_scores(tally)[0], tally.values[-1], _CURVE_POINTS)
    grid = np.r_[grid, seen.scores[::4]]
    grid = np.unique(np.rint(grid / step) * step if step else grid)
    for name, fit in fits.items():
        shares = np.exp(fit.log_reach(np.maximum(grid - step / 2, 0)))
        yield from ((name, *row) for row in zip(grid, shares, strict=True))


def _quantiles(fits: dict[str, Fit], cap: float) -> _Rows:
    for name, fit in fits.items():
        seen = fit_curves.points(fit.tally)
        fitted = _up_to(cap, fit.quantiles(seen.share_below, rounds=8))
        yield from ((name, *row) for row in zip(seen.share_below, seen.scores, fitted, strict=True))
