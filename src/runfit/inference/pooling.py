"""Fay and Herriot's (1979) pooling of noisy estimates, with a Student t population.

The t (Datta and Lahiri, 1995) has 3 degrees of freedom, and is written as a mixture of normals of
fixed widths. Given its centre and scale everything is then in closed form, however narrow the
population or however far a group lies from it. Those two are integrated on a grid.
"""

import numpy as np
from scipy.special import softmax

from runfit.arrays import Floats

# The median of the half-Cauchy prior on the population's scale (Gelman, 2006). The statistics
# that are pooled are logs or normal scores, so it has no unit.
PRIOR_SCALE = 0.5

_FREEDOM = 3
# Variances in units of the squared scale, out to a group 20,000 scales from the centre.
_WIDTHS = np.exp(np.concatenate([np.arange(-2.0, 5.0, 1.25), np.arange(6.25, 21.0, 2.0)]))
_SHARES = softmax(
    -_FREEDOM / 2 * (np.log(_WIDTHS) + 1 / _WIDTHS) + np.log(np.gradient(np.log(_WIDTHS)))
)
_SCALES = 12
_CENTRES = np.linspace(-4.2, 4.2, 7)  # in standard errors, given the scale
_MOST_FITTED = 500  # groups that the population is fitted to, which bounds the time


def pool(
    estimate: Floats, variance: Floats, shared: Floats | float = 0.0, prior: float = PRIOR_SCALE
) -> tuple[Floats, Floats]:
    """Each group's posterior mean and variance, under a flat prior on the population's centre.

    `shared` is the part of `variance` that comes from an error common to all groups. It says
    nothing about how they differ, and does not average out.
    """
    if len(estimate) <= 1:
        return estimate, variance
    variance = variance - shared
    fitted = np.argsort(variance, kind="stable")[:: -(-len(estimate) // _MOST_FITTED)]
    scales, centres, weights = _population(estimate[fitted], variance[fitted], prior)
    weights = np.where(weights > 1e-4, weights, 0)
    shift, square = np.zeros((2, len(estimate)))
    for scale, row, weight in zip(scales, centres, weights / weights.sum(), strict=True):
        held = weight > 0
        chance = _components(estimate, variance, row[held], scale)
        chance *= weight[held, None] / chance.sum(axis=0)
        pull = variance / (variance + scale**2 * _WIDTHS[:, None])
        move = pull[:, None] * (row[held, None] - estimate)
        shift += (chance * move).sum(axis=(0, 1))
        square += (chance * (move**2 + ((1 - pull) * variance)[:, None])).sum(axis=(0, 1))
    return estimate + shift, square - shift**2 + shared


def _components(estimate: Floats, variance: Floats, centres: Floats, scale: Floats) -> Floats:
    """Each width's part in each estimate's density: widths × centres × groups."""
    total = variance + scale**2 * _WIDTHS[:, None, None]
    exponent = np.maximum((estimate - centres[:, None]) ** 2 * (-0.5 / total), -300)
    return np.exp(exponent) * (_SHARES[:, None, None] / np.sqrt(total))


def _population(estimate: Floats, variance: Floats, prior: float) -> tuple[Floats, Floats, Floats]:
    """Scales that span their posterior, a row of centres for each, and the weights of both."""
    low = np.log(min(np.sqrt(variance.min() / len(estimate)), prior) / 100)
    high = np.log(max(np.ptp(estimate), prior) * 30)
    for _ in range(6):
        grid = np.linspace(low, high, _SCALES)
        scales = np.exp(grid)
        centres, errors, log_density = _profile(estimate, variance, scales)
        log_prior = np.log(errors) - np.log(scales / prior + prior / scales)
        held = np.flatnonzero(log_density + log_prior > (log_density + log_prior).max() - 7)
        low, high = grid[max(held[0] - 1, 0)], grid[min(held[-1] + 1, _SCALES - 1)]
        if len(held) > 0.6 * _SCALES:
            break
    centres = centres[:, None] + errors[:, None] * _CENTRES
    parts = _components(estimate, variance, centres.ravel(), scales.repeat(len(_CENTRES))[:, None])
    log_density = np.log(parts.sum(axis=0)).sum(axis=1).reshape(centres.shape)
    return scales, centres, softmax(log_density + log_prior[:, None])


def _profile(estimate: Floats, variance: Floats, scales: Floats) -> tuple[Floats, Floats, Floats]:
    """Per scale, the centre by reweighted least squares, its error and the log likelihood."""
    precision = 1 / (variance + _WIDTHS[:, None, None] * scales[:, None] ** 2)
    centres = np.full(len(scales), np.median(estimate))
    for _ in range(4):
        parts = _components(estimate, variance, centres, scales[:, None])
        density = parts.sum(axis=0)
        weight = (parts * precision).sum(axis=0) / density
        centres = weight @ estimate / weight.sum(axis=1)
    return centres, 1.2 / np.sqrt(weight.sum(axis=1)), np.log(density).sum(axis=1)
