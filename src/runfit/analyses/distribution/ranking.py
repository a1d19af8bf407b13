"""Fit and rank every family of distributions, and give the scores' percentiles."""

from collections.abc import Iterator

import numpy as np

from runfit.analyses.distribution import fit_curves
from runfit.analyses.frames import INTERVAL, Row, table_of
from runfit.arrays import Floats
from runfit.families.catalogue import FAMILIES
from runfit.families.fit_intervals import (
    fitted_percentiles,
    parameter_intervals,
    recorded_percentiles,
)
from runfit.families.fitting import Fit, NoFit, fit_family
from runfit.families.likelihood import typical_scores
from runfit.inference.panel import Panel
from runfit.inference.tally import Tally
from runfit.labels import RECORDED
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies

PERCENTILES = np.array([50, 90, 99, 99.9])
_CURVE_POINTS = 60

_FAMILIES = {
    "family": str,
    "status": str,
    "log_likelihood": float,
    "aic": float,
    "aic_gap": float,
    "parameters": int,
    "label": str,
    "reason": str,
}
_PARAMETERS = {"family": str, "parameter": str, **INTERVAL}
_PERCENTILES = {"model": str, "percentile": float, **INTERVAL, "status": str}
_SAMPLE = {"runs": int, "censored": int, "won": int, "min_score": float, "resolution": float}
_BINS = {"model": str, "lower": float, "upper": float, "runs": float, "log_scale": bool}
_REACH = {"model": str, "score": float, "share": float}
_QUANTILES = {"family": str, "share": float, "recorded": float, "fitted": float}


def rank_families(tallies: ScoreTallies) -> Tables:
    """The families by AIC, their parameters, percentiles, and the curves that compare them."""
    tally = tallies.overall()
    panel = tallies.panel() if tallies.has_players else None
    attempts = {name: fit_family(family, tally) for name, family in FAMILIES.items()}
    fitted = [(name, fit) for name, fit in attempts.items() if isinstance(fit, Fit)]
    fits = dict(sorted(fitted, key=lambda pair: pair[1].aic))
    leading = {name: fit for name, fit in fits.items() if name in (next(iter(fits)), "gamma")}
    parameters = (
        (name, parameter, *ends)
        for name, fit in fits.items()
        if fit.status == "ok"
        for parameter, ends in parameter_intervals(fit, panel).items()
    )
    sample = (tally.n, tally.censored.sum(), tally.won.sum(), tally.min_score, tally.resolution)
    return {
        "families": table_of(_FAMILIES, _ranking(fits, attempts)),
        "family_parameters": table_of(_PARAMETERS, parameters),
        "percentiles": table_of(_PERCENTILES, _percentiles(tally, leading, panel)),
        "distribution_runs": table_of(_SAMPLE, [sample]),
        "distribution_bins": table_of(_BINS, _bins(tally, fits) if fits else []),
        "distribution_reach": table_of(_REACH, _reach(tally, fits) if fits else []),
        "distribution_quantiles": table_of(_QUANTILES, _quantiles(tally, leading) if fits else []),
    }


def _ranking(fits: dict[str, Fit], attempts: dict[str, Fit | NoFit]) -> Iterator[Row]:
    best = min((fit.aic for fit in fits.values()), default=0.0)
    for name, fit in {**fits, **attempts}.items():
        figures: Row = (None,) * 4
        if isinstance(fit, Fit):
            figures = (fit.log_likelihood, fit.aic, fit.aic - best, len(fit.model.origin))
        yield name, fit.status, *figures, FAMILIES[name].label, fit.reason


def _percentiles(tally: Tally, fits: dict[str, Fit], panel: Panel | None) -> Iterator[Row]:
    shares = PERCENTILES / 100
    for percentile, ends in zip(
        PERCENTILES, recorded_percentiles(tally, shares, panel), strict=True
    ):
        yield RECORDED, percentile, *ends, "ok" if np.isfinite(ends[0]) else "too few runs"
    for name, fit in fits.items():
        fitted = _within_sight(tally, fitted_percentiles(fit, shares, panel))
        for percentile, ends in zip(PERCENTILES, fitted, strict=True):
            if np.isfinite(ends[0]):
                yield name, percentile, *ends, fit.status
            else:
                yield name, percentile, None, None, None, "beyond the highest score"


def _within_sight(tally: Tally, scores: Floats) -> Floats:
    """With censoring, nothing shows what happens past the highest score."""
    return np.where((scores > tally.values[-1]) & tally.censored.any(), np.nan, scores)


def _bins(tally: Tally, fits: dict[str, Fit]) -> Iterator[Row]:
    seen = fit_curves.histogram(tally)
    expected = {
        name: tally.n * -np.diff(np.exp(fit.log_reach(seen.edges))) for name, fit in fits.items()
    }
    for model, runs in {RECORDED: seen.runs, **expected}.items():
        for row in zip(seen.edges[:-1], seen.edges[1:], runs, strict=True):
            yield model, *row, seen.log_scale


def _reach(tally: Tally, fits: dict[str, Fit]) -> Iterator[Row]:
    seen, step = fit_curves.points(tally), tally.resolution
    yield from ((RECORDED, *row) for row in zip(seen.scores, seen.reach, strict=True))
    grid = np.geomspace(typical_scores(tally)[0], tally.values[-1], _CURVE_POINTS)
    grid = np.r_[grid, seen.scores[::4]]
    grid = np.unique(np.rint(grid / step) * step if step else grid)
    for name, fit in fits.items():
        shares = np.exp(fit.log_reach(np.maximum(grid - step / 2, 0)))
        yield from ((name, *row) for row in zip(grid, shares, strict=True))


def _quantiles(tally: Tally, fits: dict[str, Fit]) -> Iterator[Row]:
    seen = fit_curves.points(tally)
    for name, fit in fits.items():
        fitted = _within_sight(tally, fit.quantiles(seen.share_below, rounds=8))
        yield from ((name, *row) for row in zip(seen.share_below, seen.scores, fitted, strict=True))
