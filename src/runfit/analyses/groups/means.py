"""Each group's mean and coefficient of variation (cv), pooled on a log scale."""

import numpy as np
from scipy.special import digamma, stdtrit, zeta

from runfit.analyses.groups.direct import CV, ENOUGH_RUNS, MEAN, Groups
from runfit.arrays import DEVIATES, Z_95, Bools, Floats
from runfit.inference.pooling import pool

_LEAST_CV = 1e-9
_TAIL_SHARE = 0.2  # of the runs, as in the diagnostic of Vehtari and others (2024)
_RUNS_PER_SQUARED_SKEWNESS = 25  # Cochran's rule


def pooled_means(groups: Groups, prior: float) -> dict[str, Floats]:
    """The mean, sd, shape and rate. The pooled cv smooths the variances of the means."""
    scoring = groups.mean > 0
    log_cv, cv_variance = _pooled_log_cv(groups, prior)
    # A mean of gamma scores is gamma. No mean of real scores is known worse than a single run's.
    relative, shared = groups.sampling_error(np.exp(2 * log_cv) / groups.n, MEAN)
    variance = _log_of_gamma(np.maximum(1 / relative, 1))[1] + np.log(np.maximum(relative, 1))
    # The bias of a log matters only where pooling averages it, which a shared error escapes.
    shortfall = _log_of_gamma(np.maximum(1 / (relative - shared), 1))[0]
    log_mean, error = np.full((2, len(scoring)), np.nan)
    log_mean[scoring], error[scoring] = pool(
        (np.log(groups.unit) + shortfall)[scoring],
        variance[scoring],
        (variance * shared / relative)[scoring],
        prior,
    )
    error *= allowance(cv_variance) ** 2

    def interval(of_mean: int, of_cv: int) -> Floats:
        centre = of_mean * log_mean + of_cv * log_cv
        spread = np.sqrt(of_mean**2 * error + of_cv**2 * cv_variance)
        return np.exp(np.minimum(centre[:, None] + spread[:, None] * DEVIATES, 700))

    powers = {"mean": (1, 0), "sd": (1, 1), "shape": (0, -2), "rate": (-1, -2)}
    intervals = {quantity: interval(*power) for quantity, power in powers.items()}
    if scoring.sum() == 1:  # with nothing to pool, the estimates are the recorded ones
        intervals["mean"][scoring, 0] = groups.mean[scoring]
    return intervals


def pooled_log_sd(
    groups: Groups, squares: Floats, excess: Floats | float, used: Bools, prior: float
) -> tuple[Floats, Floats]:
    """The posterior mean and variance of each log sd, from the `used` groups' sample variances.

    A sample variance is taken for a χ² times a lognormal factor, whose variance is `excess` times
    that of the χ². The other groups get the common value.
    """
    if not used.any():
        return np.zeros(len(used)), np.zeros(len(used))
    shortfall, variance = _log_of_gamma(np.maximum(groups.n - 1, 1) / 2)
    extra = np.log1p(2 * excess / (groups.n + 1))
    variance, shared = groups.sampling_error((variance + extra) / 4, CV)
    direct = (np.log(squares) + shortfall + extra / 2) / 2
    log_sd, error = np.empty((2, len(used)))
    log_sd[used], error[used] = pool(direct[used], variance[used], shared[used], prior)
    log_sd[~used] = np.median(log_sd[used])
    error[~used] = np.median(error[used])
    return log_sd, error


def _pooled_log_cv(groups: Groups, prior: float) -> tuple[Floats, Floats]:
    n, used = groups.n, (groups.n > 1) & (groups.mean > 0)
    # Equal scores may still differ by what rounding hides.
    hidden = np.minimum(groups.resolution / groups.unit, 1.0) ** 2 / 12 / n
    squares = np.maximum(groups.variance / groups.unit**2, np.maximum(hidden, _LEAST_CV**2))
    squares *= n / np.maximum(n - 1, 1)
    # The bias and the variance at small n are those of Greenwood's statistic for gamma scores.
    gamma = np.minimum(squares, (n - 1) @ squares / max((n - 1).sum(), 1))
    squares *= 1 + gamma / n
    own = 2 * groups.average(groups.cv_influence(groups.cell_score, groups.cell_group) ** 2)
    # A group that lacks a high run understates its kurtosis, so all groups speak for it.
    factor = np.maximum(np.maximum(own, np.average(own, weights=n)), 1 + gamma)
    factor *= n**2 / ((n + 2 * gamma) * (n + 3 * gamma))
    return pooled_log_sd(groups, squares, np.maximum(factor - 1, 0), used, prior)


def allowance(log_sd_variance: Floats) -> Floats:
    """The factor on an error whose sd is itself uncertain; at most Student's for two runs."""
    return np.exp(np.minimum(log_sd_variance, np.log(stdtrit(1, 0.975) / Z_95)))


def _log_of_gamma(shape: Floats) -> tuple[Floats, Floats]:
    """How far the log of a gamma falls short of the log of its mean, and its variance."""
    return np.log(shape) - digamma(shape), zeta(2, shape)


def beyond_reach(groups: Groups) -> tuple[Bools, Bools]:
    """The groups whose mean, and whose spread, a few runs decide, seen or not yet seen.

    A mean's interval needs a finite variance, or else very many runs, and an sd's needs a finite
    kurtosis. Few groups show their own tail, so it is that of all runs over their group's median.
    """
    decided, score, group = groups.decided_by_one_run, groups.panel.score, groups.panel_group
    median = np.where(groups.n >= ENOUGH_RUNS, groups.quantile(0.5), 0)[group]
    median = median if median.any() else np.ones_like(score)
    # One wild run says nothing about the tails of other groups.
    kept = (median > 0) & ~(decided[group] & (score >= groups.highest[group]))
    relative = score[kept] / median[kept]
    index, error = _tail_index(relative[relative > 0])
    few = np.zeros_like(decided)
    if index > 1 / 2 and len(relative) and np.ptp(relative):
        squared_skewness = np.mean((relative - relative.mean()) ** 3) ** 2 / relative.var() ** 3
        independent = groups.n / groups.design.effect[:, MEAN]
        few = independent < _RUNS_PER_SQUARED_SKEWNESS * squared_skewness
    return decided | few, decided | (index + Z_95 * error > 1 / 4)


def _tail_index(values: Floats) -> tuple[float, float]:
    """Dekkers, Einmahl and de Haan's (1989) moment estimate, and its standard error.

    Too few values rule no tail out.
    """
    logs = np.log(np.sort(values)[-int(_TAIL_SHARE * len(values)) - 1 :])
    excess = logs[1:] - logs[:1]
    if len(excess) < ENOUGH_RUNS:
        return np.inf, 0.0
    if not np.ptp(excess):  # a cap
        return -np.inf, 0.0
    index = excess.mean() + 1 - np.mean(excess**2) / (2 * excess.var())
    return index, np.sqrt((1 + max(index, 0) ** 2) / len(excess))
