"""One gamma for all scores: the exact posterior of White's first model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammainc, gammaln, zeta

from runfit.arrays import LEVELS, Floats, Interval

# Both parameters of the gamma prior that White gives to every unknown.
VAGUE = 1e-4
QUANTITIES = ("shape", "rate", "mean", "sd")

_NODES = 4001
_MIXTURE_STRIDE = 10
_LOG_LARGEST = 700.0


@dataclass(frozen=True)
class GammaSums:
    """All that a gamma likelihood needs of each group's positive scores."""

    n: Floats
    mean: Floats
    gap: Floats  # the log of the mean less the mean of the logs; 0 for equal scores

    @classmethod
    def of(cls, n: Floats, total: Floats, sum_log: Floats) -> "GammaSums":
        log_mean = np.log(total / n)
        gap = log_mean - sum_log / n
        return cls(n, total / n, np.where(gap > 2e-15 * (1 + np.abs(log_mean)), gap, 0.0))

    def log_likelihood(self, shape: Floats, c: Floats | float, d: Floats | float) -> Floats:
        """Of the shape, with a gamma(c, d) rate integrated out, less c log d − log Γ(c).

        The terms of order n × shape × log(shape) cancel on paper, which keeps it accurate for
        many runs and for nearly equal scores.
        """
        n, total, events = self.n, self.n * self.mean, self.n * shape
        log_shape, by_c, by_d = np.log(shape), np.log1p(c / events), np.log1p(d / total)
        return (
            events * (by_c - by_d - self.gap)
            + (c - 0.5) * (np.log(n) + log_shape + by_c)
            - c * (1 + np.log(total) + by_d)
            + n * (0.5 * log_shape - _stirling_error(shape))
            + _stirling_error(events + c)
        )


def _stirling_error(x: Floats) -> Floats:
    """log Γ(x) less Stirling's approximation, within 1e-10."""
    inverse = 1 / x
    square = inverse * inverse
    error = inverse * (1 / 12 - square * (1 / 360 - square / 1260))
    small = x < 10
    near = x[small]
    error[small] = gammaln(near) - (near - 0.5) * np.log(near) + near - 0.5 * np.log(2 * np.pi)
    return error


def rough_shape(gap: Floats) -> Floats:
    """Minka's approximation to `most_likely_shape`."""
    return (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)


def most_likely_shape(gap: Floats) -> Floats:
    """The root of log(shape) − digamma(shape) = gap, for positive gaps."""
    shape = rough_shape(gap)
    # From a million up, the start is exact to rounding and Newton's steps are noise.
    rough = shape < 1e6
    for _ in range(6):
        at = shape[rough]
        step = (np.log(at) - digamma(at) - gap[rough]) / (at - at**2 * zeta(2, at))
        shape[rough] = 1 / (1 / at + step)
    return shape


@dataclass(frozen=True)
class GammaPosterior:
    intervals: dict[str, Interval]
    means: dict[str, float]  # infinite where the posterior has no mean


def gamma_posterior(sums: GammaSums) -> GammaPosterior:
    """Integrate over the shape, for one group of at least two runs."""
    # Scores far below 1 would otherwise be overruled by the prior, which has a unit.
    prior_rate = VAGUE * min(float(sums.mean[0]), 1.0)
    low, high = -40.0, 40.0
    for _ in range(4):
        grid = np.linspace(low, high, _NODES)
        shape = np.exp(grid)
        log_density = sums.log_likelihood(shape, VAGUE, prior_rate) + VAGUE * (grid - shape)
        density = np.exp(log_density - log_density.max())
        held = np.flatnonzero(density > 1e-12)
        low, high = grid[max(held[0] - 1, 0)], grid[min(held[-1] + 1, _NODES - 1)]
    below = np.cumsum(density) - density / 2
    intervals = {"shape": np.exp(np.interp(LEVELS, below / density.sum(), grid))}

    shape, weight = shape[::_MIXTURE_STRIDE], density[::_MIXTURE_STRIDE]
    weight = weight / weight.sum()
    # Given the shape, rate × total is a standard gamma.
    events, total = sums.n * shape + VAGUE, float(sums.n[0] * sums.mean[0]) + prior_rate
    intervals["rate"] = _mixture_quantiles(weight, events, np.ones_like(shape), LEVELS) / total
    means = {"shape": weight @ shape, "rate": weight @ events / total}
    for quantity, factor in (("mean", shape), ("sd", np.sqrt(shape))):
        with np.errstate(over="ignore"):
            intervals[quantity] = total / _mixture_quantiles(weight, events, factor, 1 - LEVELS)
        means[quantity] = total * weight @ (factor / (events - 1)) if events[0] > 1 else np.inf
    return GammaPosterior(
        {quantity: Interval(*map(float, ends)) for quantity, ends in intervals.items()},
        {quantity: float(mean) for quantity, mean in means.items()},
    )


def _mixture_quantiles(weight: Floats, shape: Floats, rate: Floats, levels: Floats) -> Floats:
    """Quantiles of a mixture of gammas, by bisection on the log scale."""
    at = np.zeros(len(levels))
    for halvings in range(1, 46):
        with np.errstate(over="ignore"):
            below = gammainc(shape, np.outer(np.exp(at), rate)) @ weight
        at += np.where(below < levels, 1, -1) * _LOG_LARGEST / 2**halvings
    return np.exp(at)
