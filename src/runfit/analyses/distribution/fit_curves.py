"""The recorded scores in forms to set beside a fit. Kaplan-Meier allows for censored runs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from runfit.arrays import Floats
from runfit.families.likelihood import floor_of, intervals_of, typical_scores
from runfit.inference.survival import product_limits
from runfit.inference.tally import Tally

_MOST_BINS = 80
_MOST_POINTS = 110
# Bins are even on a log scale when the highest score is this many medians out.
_LONG_TAIL = 25


@dataclass(frozen=True)
class Histogram:
    edges: Floats
    runs: Floats
    log_scale: bool


@dataclass(frozen=True)
class Points:
    """Final scores, thinned in the middle and complete at both ends."""

    scores: Floats
    reach: Floats  # the share of runs that get at least this far
    share_below: Floats  # counting half of the runs at the score itself


def histogram(tally: Tally) -> Histogram:
    """Bins of whole steps, so that rounding puts no comb in the picture."""
    values, step = tally.values, tally.resolution
    lower, upper = intervals_of(tally)
    median = values[np.searchsorted(tally.counts.cumsum(), tally.n / 2)]
    log_scale = bool(values[-1] - values[0] > _LONG_TAIL * max(median - values[0], 4 * step))
    bins = int(np.clip(2 * np.sqrt(tally.n), 5, _MOST_BINS))
    if log_scale:
        edges = np.geomspace(typical_scores(tally)[0], upper[-1], bins // 2 + 2)[1:]
        edges = np.unique(upper[0] + np.rint((edges - upper[0]) / step) * step) if step else edges
        edges = np.r_[lower[0], edges[edges >= upper[0]]]
    else:
        start = values[0] - step / 2
        width = (
            np.ceil((upper[-1] - start) / bins / step) * step
            if step
            else (upper[-1] - start) / bins
        )
        edges = start + width * np.arange(np.ceil((upper[-1] - start) / width - 1e-9) + 1)
    alive, _ = product_limits(tally.counts - tally.censored, tally.censored)
    places = np.r_[0, np.searchsorted(values, edges[1:-1]), len(values)]
    runs = tally.n * (alive[places[:-1]] - alive[places[1:]])
    return Histogram(np.maximum(edges, floor_of(tally)), runs, log_scale)


def points(tally: Tally) -> Points:
    final = tally.counts - tally.censored
    alive, _ = product_limits(final, tally.censored)
    ranks = final.sum() * expit(np.linspace(-1, 1, _MOST_POINTS) * np.log(2 * final.sum()))
    kept = np.unique(np.searchsorted(final.cumsum(), ranks))
    return Points(tally.values[kept], alive[kept], 1 - (alive[kept] + alive[kept + 1]) / 2)
