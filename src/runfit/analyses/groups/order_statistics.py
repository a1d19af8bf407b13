"""Quantiles, rank tests and tail weights of counted scores, with no family assumed."""

import numpy as np
from scipy.special import betainc, ndtri

from runfit.arrays import Z_95, Floats, Ints

NORMAL_SCORES = ndtri((np.arange(60) + 0.5) / 60)
_RANKS = np.linspace(-1.4 * Z_95, 1.4 * Z_95, 15)
_TOP = 0.05


def quantile_curve(
    values: Floats, counts: Ints, level: float, spread: float, effect: float
) -> Floats:
    """A quantile's confidence distribution, at the evenly likely NORMAL_SCORES.

    The chance that the quantile lies below each ordered value is binomial. Beyond the lowest and
    the highest value, the curve goes on as for normal values with standard deviation `spread`.
    """
    reached = np.cumsum(counts)
    n, variance = int(reached[-1]), level * (1 - level) * effect
    # The ends of the data take the place of ranks beyond them.
    ranks = np.clip(n * level + 0.5 + _RANKS * np.sqrt(n * variance), 1, n)
    z_at = ndtri(betainc(n - ranks + 1, ranks, 1 - level).clip(1e-300, 1 - 1e-16)) / np.sqrt(effect)
    whole = np.floor(ranks)
    below, above = values[np.searchsorted(reached, [whole, np.minimum(whole + 1, n)])]
    curve = np.interp(NORMAL_SCORES, z_at, below + (ranks - whole) * (above - below))
    density = np.exp(-0.5 * ndtri(level) ** 2) / np.sqrt(2 * np.pi)
    slope = spread * min(np.sqrt(variance / n) / density, 1.0)
    return curve + slope * (NORMAL_SCORES - np.clip(NORMAL_SCORES, z_at[0], z_at[-1]))


def rank_difference(first: Ints, second: Ints) -> tuple[float, float]:
    """Mann and Whitney's statistic for two sets of counts on one grid.

    It is the first set's mean rank less the second's, with the variance of a run's rank.
    """
    both = first + second
    n = both.sum()
    rank = (np.cumsum(both) - both / 2) / n - 0.5
    difference = first @ rank / first.sum() - second @ rank / second.sum()
    return float(difference), float(both @ rank**2 / (n - 1))


def tail_weight(values: Floats, counts: Ints) -> tuple[float, float]:
    """The share of the total in the top 5% of runs, and the squared skewness.

    The share leaves out the highest run, so that one odd score does not pass for a heavy tail.
    """
    rest = counts.astype(float)
    deviation = values / (values @ rest / rest.sum() or 1.0) - 1
    variance = rest @ deviation**2 / rest.sum()
    if not variance or len(values) == 1:
        return _TOP, 0.0
    skewness = rest @ deviation**3 / rest.sum() / variance**1.5
    rest[-1] -= 1
    top = np.clip(np.cumsum(rest) - (1 - _TOP) * rest.sum(), 0, rest)
    return float(top @ values / (rest @ values or np.inf)), float(skewness**2)
