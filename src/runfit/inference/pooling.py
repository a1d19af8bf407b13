"""Partial pooling of noisy estimates that come from one Student t population.

Each estimate has a normal likelihood. The t, with 3 degrees of freedom, is written as a mixture of
normals of fixed widths. Given the population's centre and scale, everything is then in closed
form, however narrow the population or however far a group lies from it. Those two are integrated
on a grid, so the draws are independent.
"""

import numpy as np
from scipy.special import ndtri, softmax

from runfit.arrays import Floats, Ints
from runfit.inference.importance import resample

_FREEDOM = 3
# Variances in units of the squared scale, out to a group 20,000 scales from the centre.
_WIDTHS = np.exp(np.concatenate([np.arange(-2.0, 5.0, 1.25), np.arange(6.25, 21.0, 2.0)]))
_SHARES = softmax(
    -_FREEDOM / 2 * (np.log(_WIDTHS) + 1 / _WIDTHS) + np.log(np.gradient(np.log(_WIDTHS)))
)
_SCALES = 16
_CENTRES = np.linspace(-4.2, 4.2, 13)  # in standard errors, given the scale


def pool(
    estimate: Floats,
    variance: Floats,
    certain: float,
    prior_scale: float,
    noise: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Posterior draws, groups × draws, from standard normal `noise` of that shape.

    The population's centre has a flat prior, and its scale a half-Cauchy one with median
    `prior_scale`. The scale comes from the scatter that the variances leave unexplained, so
    slightly overstated ones would hide real differences among many small groups. Only their
    `certain` share counts for that.
    """
    if len(estimate) <= 1:
        return estimate[:, None] + np.sqrt(variance)[:, None] * noise
    scales, centres, errors = _place_grid(estimate, certain * variance, prior_scale)
    centres = centres[:, None] + errors[:, None] * _CENTRES
    log_density = [
        np.log(_components(estimate, certain * variance, row, scale).sum(axis=0)).sum(axis=1)
        for row, scale in zip(centres, scales, strict=True)
    ]
    weight = softmax(log_density + (_log_prior(scales, prior_scale) + np.log(errors))[:, None])
    rows, columns = np.divmod(resample(weight.ravel(), noise.shape[1]), len(_CENTRES))

    draws = np.empty_like(noise)
    for row in map(int, np.unique(rows)):
        at = slice(*np.searchsorted(rows, [row, row + 1]))
        components = _components(estimate, variance, centres[row], scales[row])
        spread = scales[row] ** 2 * _WIDTHS[_choose(components, columns[at], rng)]
        cell = (centres[row, 1] - centres[row, 0]) * rng.uniform(-0.5, 0.5, len(columns[at]))
        pull = variance[:, None] / (variance[:, None] + spread)
        middle = estimate[:, None] + pull * (centres[row, columns[at]] + cell - estimate[:, None])
        draws[:, at] = middle + np.sqrt(pull * spread) * noise[:, at]
    return draws


def even_noise(groups: int, draws: int, rng: np.random.Generator) -> Floats:
    """Normal quantiles, shuffled for each group: their percentiles carry no simulation error."""
    quantiles = ndtri((np.arange(draws) + 0.5) / draws)
    return rng.permuted(np.broadcast_to(quantiles, (groups, draws)), axis=1)


def _components(estimate: Floats, variance: Floats, centres: Floats, scale: float) -> Floats:
    """Each width's part in each estimate's density: widths × centres × groups."""
    total = (variance + scale**2 * _WIDTHS[:, None])[:, None, :]
    exponent = np.maximum((estimate - centres[:, None]) ** 2 * (-0.5 / total), -300)
    return np.exp(exponent) * (_SHARES[:, None, None] / np.sqrt(total))


def _choose(components: Floats, columns: Ints, rng: np.random.Generator) -> Ints:
    """A width for each group and draw, where `columns` gives each draw's centre."""
    reached = np.cumsum(components, axis=0)
    ticket = rng.random((len(columns), components.shape[2])) * reached[-1, columns]
    chosen = np.zeros(ticket.shape, dtype=np.int8)
    for bar in reached[:-1]:
        chosen += ticket > bar[columns]
    return chosen.T.astype(np.int64)


def _log_prior(scales: Floats, prior_scale: float) -> Floats:
    """The half-Cauchy density of the log scale."""
    return -np.log(scales / prior_scale + prior_scale / scales)


def _place_grid(
    estimate: Floats, variance: Floats, prior_scale: float
) -> tuple[Floats, Floats, Floats]:
    """Scales that span their posterior, each with the best centre and its standard error."""
    low = np.log(min(np.sqrt(variance.min() / len(estimate)), prior_scale) / 100)
    high = np.log(max(np.ptp(estimate), prior_scale) * 30)
    for _ in range(6):
        grid = np.linspace(low, high, _SCALES)
        scales = np.exp(grid)
        centres, errors, log_density = _profile(estimate, variance, scales)
        log_density += np.log(errors) + _log_prior(scales, prior_scale)
        held = np.flatnonzero(log_density > log_density.max() - 7)
        low, high = grid[max(held[0] - 1, 0)], grid[min(held[-1] + 1, _SCALES - 1)]
        if len(held) > 0.6 * _SCALES:
            break
    return scales, centres, errors


def _profile(estimate: Floats, variance: Floats, scales: Floats) -> tuple[Floats, Floats, Floats]:
    """Per scale, the centre by reweighted least squares, its error and the log likelihood."""
    precision = 1 / (variance + _WIDTHS[:, None, None] * scales[:, None] ** 2)
    peak = _SHARES[:, None, None] * np.sqrt(precision)
    centres = np.full(len(scales), np.median(estimate))
    for _ in range(5):
        exponent = -0.5 * (estimate - centres[:, None]) ** 2 * precision
        parts = peak * np.exp(np.maximum(exponent, -300))
        density = parts.sum(axis=0)
        weight = (parts * precision).sum(axis=0) / density
        centres = weight @ estimate / weight.sum(axis=1)
    return centres, 1.2 / np.sqrt(weight.sum(axis=1)), np.log(density).sum(axis=1)
