"""The pooled model: each group's estimates, cut to what is possible, and how far they hold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runfit.analyses.groups.direct import ENOUGH_RUNS, P90, QUANTILES, Groups
from runfit.analyses.groups.means import beyond_reach, pooled_means
from runfit.analyses.groups.quantiles import Ranks, pooled_medians, recorded_quantile
from runfit.arrays import Floats
from runfit.inference.pooling import PRIOR_SCALE
from runfit.verdicts import Status

# A figure needs a run on each side of it.
_FEWEST_RUNS = {"mean": 1, "sd": 2, "shape": 2, "rate": 2, "median": 2, "p90": ENOUGH_RUNS}
# From this many runs, their range holds the middle 80% of all scores with 95% confidence.
_SHOWS_RANGE = 36


@dataclass(frozen=True)
class PooledFit:
    intervals: dict[str, Floats]  # per quantity: groups × (estimate, lower, upper)
    status: dict[str, NDArray[np.str_]]
    direct_variance: Floats  # of each log mean, before pooling


def fit_model(ranks: Ranks, recorded: Groups, prior_width: float = 1.0) -> PooledFit:
    """`recorded` still has the suspect runs: they may be the tail of the honest ones."""
    groups, prior = ranks.groups, PRIOR_SCALE * prior_width
    means = pooled_means(groups, prior)
    intervals = means.intervals | {"median": pooled_medians(ranks, prior)}
    # Pooled 90th percentiles predict held-out players no better than recorded ones.
    intervals["p90"] = recorded_quantile(groups, QUANTILES["p90"], P90)
    lowest, highest = min(ranks.scores[0], groups.mean.min()), groups.highest.max()
    for quantity, least, most in (("mean", lowest, highest), ("sd", 0, highest - lowest)):
        ends = intervals[quantity]
        possible = ends.clip(least, most)
        if groups.n.sum() < _SHOWS_RANGE:
            possible[:, 1:][(possible != ends)[:, 1:]] = np.nan
        intervals[quantity] = possible

    zero, spread_unseen = groups.mean == 0, groups.n.max() == 1
    kept = recorded.labels.is_in(groups.labels.implode()).to_numpy()
    of_mean, of_spread = (marks[kept] for marks in beyond_reach(recorded))
    status = {}
    for quantity, ends in intervals.items():
        few = groups.n < _FEWEST_RUNS[quantity]
        ends[few | zero | spread_unseen] = np.nan
        ends[zero & (quantity not in ("shape", "rate")), 0] = 0
        ends[:, 1], ends[:, 2] = ends[:, :2].min(axis=1), ends[:, ::2].max(axis=1)
        marked = (
            of_mean if quantity == "mean" else (of_mean | of_spread) & (quantity not in QUANTILES)
        )
        reasons = [Status.ALL_ZERO, Status.TOO_FEW_RUNS, Status.UNRELIABLE]
        status[quantity] = np.select([zero, few | spread_unseen, marked], reasons, Status.OK)
    if spread_unseen:
        intervals["mean"][:, 0] = groups.mean
    return PooledFit(intervals, status, means.direct_variance)
