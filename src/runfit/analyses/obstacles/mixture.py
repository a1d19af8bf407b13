"""Chances of scores, as sums over the number of obstacles met.

Count a score in whole steps, and let T be gamma with shape m. The Poisson chance that g gaps add
up to m − 1 is the density of T at g × spacing, and floor(T / spacing) obstacles lie below m. So
each sum has a narrow band of terms whose weights depend on the spacing but not on the risk, and
the number of terms is bounded whatever the score.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc, gammaln, ndtr

from runfit.arrays import Floats, Ints

# The square root of T has a standard deviation of 1/2, so this is six of them.
_BAND = 3.0
# From this shape on, a band is a smooth bump that may be sampled once per standard deviation.
_STRIDED_SHAPE = 50
# From this shape, and this multiple of spacing², ripples are under 3e-7 and three terms suffice.
_SMOOTH_SHAPE, _SMOOTH_RATIO = 1_000, 0.8


@dataclass(frozen=True)
class Mixture:
    """A weighted sum over numbers of obstacles, for each of several scores in rising order."""

    obstacles: Floats  # the numbers that the banded sums use
    term: Ints  # each banded term's place in `obstacles`
    log_weight: Floats
    sizes: Ints  # terms per banded sum
    smooth_obstacles: Floats  # 3 × the remaining sums
    smooth_log_weight: Floats

    def log_sums(self, log_chance: Callable[[Floats], Floats]) -> Floats:
        """`log_chance` may add leading axes, one row per set of parameters."""
        terms = log_chance(self.obstacles).take(self.term, axis=-1) + self.log_weight
        if self.sizes.size:
            starts = np.cumsum(self.sizes) - self.sizes
            top = np.maximum.reduceat(terms, starts, axis=-1)
            terms -= top.repeat(self.sizes, axis=-1)
            terms = top + np.log(np.add.reduceat(np.exp(terms), starts, axis=-1))
        if not self.smooth_obstacles.size:
            return terms
        smooth = log_chance(self.smooth_obstacles.ravel())
        smooth = smooth.reshape(*smooth.shape[:-1], 3, -1) + self.smooth_log_weight
        top = smooth.max(axis=-2)
        smooth = top + np.log(np.exp(smooth - top[..., None, :]).sum(axis=-2))
        return np.concatenate([terms, smooth], axis=-1)


def ending_at(scores: Floats, spacing: float) -> Mixture:
    """Sums that turn the chance of dying at obstacle g into the chance of each exact score."""
    shape, smooth = _split(scores + 1, spacing)
    obstacles, sizes, stride = _bands(shape, spacing, lowest=1)
    # Written about the centre of T, which keeps its digits for scores in the billions.
    centre = np.where(
        shape < 1e5,
        (shape - 1) * np.log(shape) - shape - gammaln(shape),
        -0.5 * np.log(2 * np.pi * shape) - 1 / (12 * shape),
    )
    shapes = shape.repeat(sizes)
    excess = obstacles * spacing - shapes
    log_weight = (shapes - 1) * np.log1p(excess / shapes) - excess
    log_weight += (centre + np.log(stride)).repeat(sizes)
    nodes, weights = _three_points(smooth, spacing, floored=False)
    return Mixture(*_table(obstacles), log_weight, sizes, nodes, np.log(weights / spacing))


def reaching(scores: Floats, spacing: float) -> Mixture:
    """Sums that turn the chance of passing g obstacles into that of scoring at least so much."""
    shape, smooth = _split(scores, spacing)
    obstacles, sizes, _ = _bands(shape, spacing, lowest=0)
    shapes = shape.repeat(sizes)
    below, above = (_gamma_cdf(shapes, (obstacles + end) * spacing) for end in (0, 1))
    # A score of 0 is reached before any obstacle.
    weight = np.where(shapes > 0, np.maximum(above - below, 1e-300), 1.0)
    weight /= np.bincount(np.arange(len(sizes)).repeat(sizes), weight).repeat(sizes)
    nodes, weights = _three_points(smooth, spacing, floored=True)
    return Mixture(*_table(obstacles), np.log(weight), sizes, nodes, np.log(weights))


def _split(shape: Floats, spacing: float) -> list[Floats]:
    threshold = max(_SMOOTH_SHAPE, _SMOOTH_RATIO * spacing**2)
    at = np.searchsorted(shape, threshold)
    return [shape[:at], shape[at:]]


def _bands(shape: Floats, spacing: float, lowest: int) -> tuple[Floats, Ints, Floats]:
    """The numbers of obstacles in each band, how many there are, and the stride between them."""
    root = np.sqrt(shape)
    first = np.maximum(np.floor(np.maximum(root - _BAND, 0) ** 2 / spacing), lowest)
    last = np.where(shape > 0, np.floor((root + _BAND) ** 2 / spacing) + lowest, 0)
    stride = np.where(shape < _STRIDED_SHAPE, 1.0, np.maximum(np.floor(root / spacing), 1))
    sizes = np.ceil((last - first) / stride).astype(np.int64) + 1
    offset = first - stride * (np.cumsum(sizes) - sizes)
    return offset.repeat(sizes) + stride.repeat(sizes) * np.arange(sizes.sum()), sizes, stride


def _table(obstacles: Floats) -> tuple[Floats, Ints]:
    """Bands overlap, so the risk is usually needed at far fewer numbers than there are terms."""
    if obstacles.size and obstacles.max() < obstacles.size:
        first = obstacles.min()
        return np.arange(first, obstacles.max() + 1), (obstacles - first).astype(np.int64)
    return obstacles, np.arange(obstacles.size)


def _three_points(shape: Floats, spacing: float, floored: bool) -> tuple[Floats, Floats]:
    """Points and weights with the first four moments of T / spacing, or of its floor."""
    variance = shape / spacing**2 + floored / 12
    lean = shape / spacing**3 / variance
    fourth = 6 * shape / spacing**4 - floored / 120 + 3 * variance**2
    reach = np.sqrt(fourth / variance - 3 * lean**2)
    down, up = lean - reach, lean + reach
    low, high = -variance / (2 * reach * down), variance / (2 * reach * up)
    mean = shape / spacing - floored / 2
    return np.array([mean + down, mean, mean + up]), np.array([low, 1 - low - high, high])


def _gamma_cdf(shape: Floats, at: Floats) -> Floats:
    """Exact for the leading small shapes; then Wilson and Hilferty's form, good to 3e-6."""
    split = np.searchsorted(shape, 2_000)
    large = shape[split:]
    cube_root = np.cbrt(at[split:] / large) - 1 + 1 / (9 * large)
    exact = gammainc(np.maximum(shape[:split], 1), at[:split])
    return np.concatenate([exact, ndtr(3 * np.sqrt(large) * cube_root)])
