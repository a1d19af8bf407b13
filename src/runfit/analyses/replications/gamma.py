"""The posterior of one gamma for all scores, as White fitted it."""

import numpy as np
import polars as pl

from runfit.analyses.replications import GAMMA
from runfit.families.gamma_posterior import (
    QUANTITIES,
    GammaSums,
    gamma_posterior,
    most_likely_shape,
)
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.verdicts import Status


def fit_gamma(tallies: ScoreTallies) -> Tables:
    """The table `gamma`. As a replication, it takes runs as independent and leaves out zeros."""
    moments = tallies.moments_of(ALL)
    n, zeros = moments.select(pl.col("n") - pl.col("zeros"), "zeros").row(0)
    figures = np.full((len(QUANTITIES), 5), np.nan)  # the interval, the mean and the most likely
    status = Status.TOO_FEW_RUNS
    if n > 1:
        sums = positive_sums(moments)
        posterior = gamma_posterior(sums)
        for row, quantity in zip(figures, QUANTITIES, strict=True):
            ends = posterior.intervals[quantity]
            row[:-1] = ends.estimate, ends.lower, ends.upper, posterior.means[quantity]
        status = Status.OK if sums.gap[0] else Status.EQUAL_SCORES
        if sums.gap[0]:
            shape, mean = most_likely_shape(sums.gap)[0], sums.mean[0]
            figures[:, -1] = shape, shape / mean, mean, mean / np.sqrt(shape)
    rows = zip(QUANTITIES, figures.tolist(), strict=True)
    return {"gamma": GAMMA.from_rows((name, *row, n, zeros, status) for name, row in rows)}


def positive_sums(moments: pl.DataFrame) -> GammaSums:
    """The sums of rows of `ScoreTallies.moments` that have a positive score."""
    n, zeros, mean, sum_log = moments.select("n", "zeros", "mean", "sum_log").to_numpy().T
    return GammaSums.of(n - zeros, n * mean, sum_log)
