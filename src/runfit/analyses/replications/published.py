"""White's 2011 hierarchy of gammas, as he wrote it."""

from dataclasses import replace

import numpy as np

from runfit.analyses.groups.group_rows import group_rows
from runfit.analyses.replications.gamma import positive_sums
from runfit.analyses.replications.hierarchy import DRAWS, fit_hierarchy
from runfit.arrays import stream
from runfit.families.gamma_posterior import VAGUE
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.verdicts import Status

_QUANTITIES = ("mean", "sd", "shape", "rate")
_FINEST_STEP = 1e-5  # relative to the score


def fit_published(
    tallies: ScoreTallies,
    *,
    grouping: str,
    seed: int = 2011,
    prior_width: float = 1.0,
    draws: int = DRAWS,
) -> Tables:
    """The rows of `groups` with model `published`.

    As a replication, it takes runs as independent and leaves out zeros. `prior_width` multiplies
    the variance of the hyperpriors.
    """
    moments = tallies.moments_of(grouping)
    n = (moments["n"] - moments["zeros"]).to_numpy()
    used = n > 0
    intervals = {quantity: np.full((len(n), 3), np.nan) for quantity in _QUANTITIES}
    effective, outcome = np.zeros(len(n)), Status.TOO_FEW_RUNS
    # Single runs say nothing about a shape.
    if n.max() > 1:
        rng = stream(seed, "published", grouping)
        sums = positive_sums(moments.filter(used))
        # Equal scores leave the posterior improper, so they get the spread that rounding hides.
        hidden = np.maximum(tallies.resolution / sums.mean, _FINEST_STEP) ** 2 / 24
        sums = replace(sums, gap=np.where((sums.gap == 0) & (sums.n > 1), hidden, sums.gap))
        fit = fit_hierarchy(sums, rng, vague=VAGUE / prior_width, draws=draws)
        for quantity, ends in intervals.items():
            ends[used] = fit.intervals[quantity]
        effective[used] = fit.effective_draws
        outcome = Status.OK if fit.converged else Status.FAILED
    status = dict.fromkeys(_QUANTITIES, np.where(used, outcome, Status.ALL_ZERO))
    groups = moments.with_columns(n=n, effective_draws=effective)
    return {"groups": group_rows("published", groups, intervals, status)}
