"""The recorded scores in forms to set beside a fit. Kaplan-Meier allows for censored runs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from runfit.arrays import Floats, Ints
from runfit.families.likelihood import floor_of, intervals_of
from runfit.inference.survival import product_limits
from runfit.inference.tally import Tally

_MOST_BINS = 80
_MOST_POINTS = 110
# Even bins stop at this share of the runs, and one more takes the rest.
_BULK = 0.995
# Bins are even on a log scale when the bulk ends this many medians out.
_LONG_TAIL = 15


@dataclass(frozen=True)
class Points:
    """Final scores, thinned in the middle and complete at both ends."""

    scores: Floats
    reach: Floats  # the share of runs that get at least this far
    share_below: Floats  # counting half of the runs at the score itself


def bin_edges(tally: Tally) -> tuple[Floats, bool]:
    """Edges, and whether they are on a log scale. Whole steps put no comb in the picture."""
    step, lowest, bulk = tally.resolution, tally.values[0], tally.quantile(_BULK)
    lower, upper = intervals_of(tally)
    bins = _MOST_BINS if tally.has_few_values else int(np.clip(2 * tally.n**0.5, 5, _MOST_BINS))
    if bulk - lowest > _LONG_TAIL * max(tally.quantile(0.5) - lowest, 4 * step):
        first = int(lowest == 0)  # zeros get a bin of their own
        edges = np.geomspace(lower[first], upper[-1], bins // 2 + 2)
        edges = upper[0] + np.rint((edges - upper[0]) / step) * step if step else edges
        return np.unique(np.r_[lower[0], upper[:first], edges[1:]]), True
    start = lowest - step / 2
    span = (bulk if bulk > lowest else tally.values[-1]) + step / 2 - start or 1.0
    width = np.ceil(span / bins / step) * step if step else span / bins
    edges = start + width * np.arange(np.ceil(span / width - 1e-9) + 1)
    if upper[-1] > edges[-1] + 1e-9 * width:
        edges = np.r_[edges, max(upper[-1], edges[-1] + width)]
    return np.maximum(edges, floor_of(tally)), False


def binned(tally: Tally, runs: Floats | Ints, edges: Floats) -> Floats:
    """The sum in each bin of `runs`, which are given per value."""
    place = edges[1:-1].searchsorted(tally.values, "right")
    return np.bincount(place, runs, len(edges) - 1).astype(float)


def points(tally: Tally) -> Points:
    final = tally.counts - tally.censored
    alive, _ = product_limits(final, tally.censored)
    ranks = final.sum() * expit(np.linspace(-1, 1, _MOST_POINTS) * np.log(2 * final.sum()))
    kept = np.unique(np.searchsorted(final.cumsum(), ranks))
    return Points(tally.values[kept], alive[kept], 1 - (alive[kept] + alive[kept + 1]) / 2)
