"""Adaptive importance sampling in a few dimensions, from mixtures of Student's t."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.special import softmax

from runfit.arrays import Floats, Ints

_FREEDOM = 4
_WIDEST = 3.0  # the scale given to a direction in which the peak is flat
_STEP = 0.01  # of finite differences
_NEGLIGIBLE = 1e-6  # a peak's share of the mass
_LEAST_SHARE = 0.03  # of the draws, for a peak that is not negligible


class Coordinates(Protocol):
    """A change of variables. Both maps take a row per point."""

    def forward(self, point: Floats, /) -> Floats:
        """From these coordinates to the target's."""

    def backward(self, value: Floats, /) -> tuple[Floats, Floats]:
        """The inverse of `forward`, and the log Jacobian of `forward` there."""


@dataclass(frozen=True)
class Student:
    coordinates: Coordinates
    centre: Floats
    root: Floats  # the Cholesky factor of the scale matrix

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        normal = rng.standard_normal((count, len(self.centre)))
        scale = np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (count, 1)))
        return self.coordinates.forward(self.centre + scale * normal @ self.root.T)

    def log_density(self, value: Floats) -> Floats:
        """Up to a constant that depends on the dimension alone."""
        point, log_jacobian = self.coordinates.backward(value)
        distance = np.sum((np.linalg.inv(self.root) @ (point - self.centre).T) ** 2, axis=0)
        kernel = -(_FREEDOM + len(self.centre)) / 2 * np.log1p(distance / _FREEDOM)
        return kernel - np.log(np.diag(self.root)).sum() - log_jacobian

    def adapted(self, value: Floats, weight: Floats) -> "Student":
        """Move towards the moments of weighted draws, as far as their number allows."""
        held = weight > 0
        if not held.any():
            return self
        point, weight = self.coordinates.backward(value[held])[0], weight[held] / weight.sum()
        trust = 1 / (1 + 5 / effective_draws(weight))
        centre = self.centre + trust * (weight @ point - self.centre)
        spread = (point - centre).T * weight @ (point - centre)
        # A t is wider than its scale matrix, but should stay wider than its target.
        scale = trust * 0.85 * spread + (1 - trust) * self.root @ self.root.T
        return replace(self, centre=centre, root=np.linalg.cholesky(scale))


@dataclass(frozen=True)
class Mixture:
    parts: Sequence[Student]
    shares: Floats

    @classmethod
    def of(cls, parts: Sequence[Student], log_masses: Sequence[float] | Floats) -> "Mixture":
        masses = np.nan_to_num(softmax(log_masses), nan=1.0)
        kept = np.flatnonzero(masses > _NEGLIGIBLE)
        shares = np.maximum(masses[kept], _LEAST_SHARE)
        return cls([parts[int(index)] for index in kept], shares / shares.sum())

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        counts = rng.multinomial(count, self.shares)
        return np.concatenate([p.sample(rng, n) for p, n in zip(self.parts, counts, strict=True)])

    def log_density(self, value: Floats) -> Floats:
        return np.logaddexp.reduce(self._log_parts(value))

    def adapted(self, value: Floats, log_weight: Floats) -> "Mixture":
        """One step of expectation-maximisation on weighted draws."""
        weights = np.nan_to_num(softmax(self._log_parts(value), axis=0) * softmax(log_weight))
        parts = [part.adapted(value, w) for part, w in zip(self.parts, weights, strict=True)]
        return Mixture.of(parts, np.log(weights.sum(axis=1)))

    def _log_parts(self, value: Floats) -> Floats:
        return np.log(self.shares)[:, None] + [part.log_density(value) for part in self.parts]


def laplace(
    log_density: Callable[[Floats], Floats], coordinates: Coordinates, start: Floats
) -> tuple[Student, float]:
    """Climb to the nearest peak by Newton's method; a t that matches it, and its log mass."""

    def height(points: Floats) -> Floats:
        value = coordinates.forward(points)
        return np.nan_to_num(log_density(value) + coordinates.backward(value)[1], nan=-1e300)

    point = start
    lengths = np.array([2, 1, 0.4, 0.1, 0.01])[:, None]
    for _ in range(40):
        level, slope, curvature = _derivatives(height, point)
        bends, axes = np.linalg.eigh(-curvature)
        scale = axes / np.maximum(np.abs(bends), _WIDEST**-2) @ axes.T
        step = scale @ slope
        trials = point + lengths * step / max(np.abs(step[::2]).max() / 2, 1.0)
        heights = height(trials)
        if heights.max() < level + 0.02:
            break
        point = trials[heights.argmax()]
    root = np.linalg.cholesky(scale + 1e-12 * np.trace(scale) * np.eye(len(start)))
    return Student(coordinates, point, root), level + float(np.log(np.diag(root)).sum())


def _derivatives(height: Callable[[Floats], Floats], point: Floats) -> tuple[float, Floats, Floats]:
    """The value, gradient and Hessian, from one batch of evaluations."""
    size = len(point)
    moves = _STEP * np.eye(size)
    first, second = np.triu_indices(size, 1)
    diagonal = moves[first] + moves[second]
    heights = height(point + np.vstack([np.zeros(size), moves, -moves, diagonal, -diagonal]))
    rises = np.clip(heights[1:] - heights[0], -1e100, 1e100)
    ahead, behind = rises[: 2 * size].reshape(2, -1)
    bend = ahead + behind
    curvature = np.diag(bend)
    across = (rises[2 * size :].reshape(2, -1).sum(axis=0) - bend[first] - bend[second]) / 2
    curvature[first, second] = curvature[second, first] = across
    return float(heights[0]), (ahead - behind) / (2 * _STEP), curvature / _STEP**2


def effective_draws(weights: Floats) -> Floats:
    """Kish's effective sample size, for weights that add up to 1 along the last axis."""
    return 1 / np.sum(weights**2, axis=-1)


def resample(weights: Floats, count: int) -> Ints:
    """Indices in proportion to weights that add up to 1, evenly spaced and in order."""
    reached = np.rint(np.cumsum(weights) * count).astype(np.int64)
    return np.repeat(np.arange(len(weights)), np.diff(reached, prepend=0))
