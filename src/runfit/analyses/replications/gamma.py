"""The posterior of one gamma for all scores, as White fitted it."""

import numpy as np
import polars as pl

from runfit.families.gamma_posterior import (
    QUANTITIES,
    GammaSums,
    gamma_posterior,
    most_likely_shape,
)
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies

_FIGURES = ("estimate", "lower", "upper", "posterior_mean", "maximum_likelihood")


def fit_gamma(tallies: ScoreTallies) -> Tables:
    """The table `gamma`. As a replication, it takes runs as independent and leaves out zeros."""
    moments = tallies.moments_of(ALL)
    n, zeros = moments.select(pl.col("n") - pl.col("zeros"), "zeros").row(0)
    figures = np.full((len(QUANTITIES), len(_FIGURES)), np.nan)
    status = "too few runs"
    if n > 1:
        sums = positive_sums(moments)
        posterior = gamma_posterior(sums)
        for row, quantity in zip(figures, QUANTITIES, strict=True):
            ends = posterior.intervals[quantity]
            row[:-1] = ends.estimate, ends.lower, ends.upper, posterior.means[quantity]
        status = "ok" if sums.gap[0] else "equal scores"
        if sums.gap[0]:
            shape, mean = most_likely_shape(sums.gap)[0], sums.mean[0]
            figures[:, -1] = shape, shape / mean, mean, mean / np.sqrt(shape)
    figures[np.isinf(figures)] = np.nan
    table = pl.DataFrame(figures, schema=_FIGURES, orient="row").fill_nan(None)
    return {
        "gamma": table.select(
            pl.Series("quantity", QUANTITIES),
            pl.all(),
            n=pl.lit(n, pl.Int64),
            zeros_left_out=pl.lit(zeros, pl.Int64),
            status=pl.lit(status),
        )
    }


def positive_sums(moments: pl.DataFrame) -> GammaSums:
    """The sums of rows of `ScoreTallies.moments` that have a positive score."""
    n, zeros, mean, sum_log = moments.select("n", "zeros", "mean", "sum_log").to_numpy().T
    return GammaSums.of(n - zeros, n * mean, sum_log)
