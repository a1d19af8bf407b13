"""Log densities and log survival functions that hold their accuracy far into both tails."""

from collections.abc import Callable

import numpy as np
from scipy.special import betainc, digamma, gammainc, gammaincc, gammaln, log_ndtr, zeta

from runfit.arrays import Floats

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


def gamma_density(x: Floats, mean: Floats, shape: Floats) -> Floats:
    # Written about the mean, so that shapes in the millions lose no digits.
    ratio = x / mean
    return shape * (np.log(ratio) - (ratio - 1)) - np.log(x) + _gamma_constant(shape)


def _gamma_constant(shape: Floats) -> Floats:
    stirling = np.log(shape) / 2 - _LOG_ROOT_TWO_PI - 1 / (12 * shape)
    return np.where(shape > 1e3, stirling, shape * np.log(shape) - shape - gammaln(shape))


def gamma_survival(x: Floats, mean: Floats, shape: Floats) -> Floats:
    scaled = x * (shape / mean)
    below = gammainc(shape, scaled)
    reach, far = np.log1p(-below), below > 0.999
    shape, scaled = (shape * far)[far], scaled[far]
    above = gammaincc(shape, scaled)
    leading = shape * np.log(scaled) - scaled - gammaln(shape) - np.log(scaled - shape + 1)
    reach[far] = np.where(above > 1e-300, np.log(above), leading)
    return reach


def weibull_density(x: Floats, scale: Floats, shape: Floats) -> Floats:
    power = _log_power(x, scale, shape)
    return power - np.exp(power) + np.log(shape) - np.log(x)


def weibull_survival(x: Floats, scale: Floats, shape: Floats) -> Floats:
    return -np.exp(_log_power(x, scale, shape))


def lognormal_density(x: Floats, median: Floats, sigma: Floats) -> Floats:
    return (
        -(_log_power(x, median, 1 / sigma) ** 2) / 2 - np.log(x) - np.log(sigma) - _LOG_ROOT_TWO_PI
    )


def lognormal_survival(x: Floats, median: Floats, sigma: Floats) -> Floats:
    return log_ndtr(_log_power(x, median, -1 / sigma))


def burr_density(x: Floats, scale: Floats, c: Floats, d: Floats) -> Floats:
    """Burr XII, scaled so that it tends to the Weibull of this scale as d grows."""
    power = _log_power(x, scale, c)
    return power - (d + 1) * _softplus(power - np.log(d)) + np.log(np.abs(c)) - np.log(x)


def burr_survival(x: Floats, scale: Floats, c: Floats, d: Floats) -> Floats:
    return -d * _softplus(_log_power(x, scale, c) - np.log(d))


def dagum_density(x: Floats, scale: Floats, c: Floats, d: Floats) -> Floats:
    """The reciprocal of a Burr XII variable."""
    return burr_density(x, scale, -c, d)


def dagum_survival(x: Floats, scale: Floats, c: Floats, d: Floats) -> Floats:
    return _log_complement(burr_survival(x, scale, -c, d))


def pareto_density(x: Floats, minimum: Floats, shape: Floats) -> Floats:
    density = pareto_survival(x, minimum, shape) + np.log(shape) - np.log(x)
    return np.where(x >= minimum, density, -np.inf)


def pareto_survival(x: Floats, minimum: Floats, shape: Floats) -> Floats:
    return -np.maximum(_log_power(x, minimum, shape), 0.0)


def poisson_mass(k: Floats, mean: Floats) -> Floats:
    return gamma_density(mean, k + 1, k + 1)


def poisson_survival(k: Floats, mean: Floats) -> Floats:
    reach = np.where(k < mean, np.log1p(-gammaincc(k, mean)), np.log(gammainc(k, mean)))
    leading = poisson_mass(k, mean) - np.log1p(-mean / (k + 1))
    return np.where(k > 0, np.where(reach > -690, reach, leading), 0.0)


def negative_binomial_mass(k: Floats, mean: Floats, size: Floats) -> Floats:
    ways = _log_rising(k + 1, size - 1) - gammaln(size)
    return ways - size * np.log1p(mean / size) - k * np.log1p(size / mean)


def negative_binomial_survival(k: Floats, mean: Floats, size: Floats) -> Floats:
    k, mean, size = np.broadcast_arrays(k, mean, size)
    below = np.where(k > 0, betainc(size, k, size / (size + mean)), 0.0)
    reach, far = np.log1p(-below), below > 0.999
    k, mean, size = k[far], mean[far], size[far]
    above = betainc(k, size, mean / (size + mean))
    leading = negative_binomial_mass(k, mean, size) + np.log1p(mean / size)
    reach[far] = np.where(above > 1e-300, np.log(above), leading)
    return reach


def beta_negative_binomial_mass(k: Floats, scale: Floats, r: Floats, alpha: Floats) -> Floats:
    """`scale` is r β / α: the mean of the negative binomial that it tends to as α grows."""
    beta = scale * alpha / r
    constant = _log_rising(alpha, r) + _log_rising(beta, alpha) - gammaln(r)
    return constant + _log_rising(k + 1, r - 1) - _log_rising(beta + k, alpha + r)


def beta_negative_binomial_survival(k: Floats, scale: Floats, r: Floats, alpha: Floats) -> Floats:
    """There is no closed form, so the masses are added up, in blocks that follow their shape."""
    shapes = np.array([np.median(shape) for shape in (r, scale * alpha / r, alpha)])
    centre = float((digamma(shapes) * [1, 1, -1]).sum())
    spread = np.sqrt(zeta(2, shapes).sum() + np.exp(-max(centre, 0.0)))
    end = np.log(1e3 * max(k.max(), shapes.max(), float(scale.max())))
    bulk = np.minimum(centre + spread * np.linspace(-8, 8, 33), end)
    nodes = np.unique(np.r_[0.0, k, np.ceil(np.exp(np.r_[np.arange(0, end, 0.25), bulk]))])
    blocks = _block_sums(lambda at: beta_negative_binomial_mass(at, scale, r, alpha), nodes)
    # Past the last node the mass falls as a power.
    rest = np.exp(beta_negative_binomial_mass(nodes[-1:], scale, r, alpha)) * nodes[-1] / alpha
    above = np.concatenate([blocks, rest], axis=-1)[..., ::-1].cumsum(axis=-1)[..., ::-1]
    below = np.concatenate([np.zeros_like(rest), blocks], axis=-1).cumsum(axis=-1)
    at = np.searchsorted(nodes, k)
    return -np.log1p(below[..., at] / np.maximum(above[..., at], 1e-300))


def _block_sums(log_mass: Callable[[Floats], Floats], nodes: Floats) -> Floats:
    """The mass from each node up to the next, by three-point Gaussian summation.

    It is exact for up to three terms, and for any number of terms of a quintic.
    """
    terms = np.diff(nodes)
    middles = nodes[:-1] + (terms - 1) / 2
    offsets = np.sqrt(np.maximum(3 * terms**2 - 7, 0) / 20)
    outer = 5 * terms * (terms**2 - 1) / (6 * (3 * terms**2 - 7))
    sides = np.exp(log_mass(middles - offsets)) + np.exp(log_mass(middles + offsets))
    return (terms - 2 * outer) * np.exp(log_mass(middles)) + outer * sides


def _log_rising(x: Floats, count: Floats) -> Floats:
    """log Γ(x + count) − log Γ(x), without the cancellation that large x brings."""
    end = x + count
    rising = (x - 0.5) * np.log1p(count / x) + count * (np.log(end) - 1 - 1 / (12 * x * end))
    small = np.minimum(x, end) < 1e3
    rising[small] = gammaln(end[small]) - gammaln(np.broadcast_to(x, end.shape)[small])
    return rising


def _log_power(x: Floats, scale: Floats, power: Floats) -> Floats:
    return power * (np.log(x) - np.log(scale))


def _softplus(x: Floats) -> Floats:
    return np.maximum(x, 0.0) + np.log1p(np.exp(-np.abs(x)))


def _log_complement(log_chance: Floats) -> Floats:
    return np.where(log_chance > -0.7, np.log(-np.expm1(log_chance)), np.log1p(-np.exp(log_chance)))
