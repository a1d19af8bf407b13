"""A bounded Newton ascent for a few parameters, which asks for all its probes in one call."""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from runfit.arrays import Floats

# Given points (probes × parameters), their values.
Objective = Callable[[Floats], Floats]

# Parameters are scaled so that a change of 1 is large and one of this size is small.
PROBE = 1e-3
_LONGEST_STEP = 4.0
_NEGLIGIBLE = 0.05


class Maximum(NamedTuple):
    point: Floats
    value: float
    curvature: Floats  # minus the Hessian: for a log-likelihood, the observed information
    converged: bool


def maximise(
    objective: Objective,
    start: Floats,
    bound: float,
    *,
    tolerance: float = 1e-7,
    most_steps: int = 80,
) -> Maximum:
    """Climb from `start`, within ±`bound`, until a further step promises under `tolerance`.

    That last step is taken on trust if it is short, so `point` is closer than `value` suggests.
    Where the objective is not finite the search turns back.
    """
    point, reach = start, 1.0
    value, slope, curvature = probe(objective, point)
    for _ in range(most_steps if value > -np.inf else 0):
        free = (np.abs(point) < bound) | (slope * point < 0)
        bends, axes = np.linalg.eigh(curvature * free * free[:, None])
        along = (slope * free) @ axes
        newton = along / np.maximum(np.abs(bends), 1e-12)
        step, promise = axes @ newton.clip(-reach, reach), along @ newton.clip(-1, 1) / 2
        trial, length = (point + step).clip(-bound, bound), float(np.abs(step).max())
        # Rounding in a large sum hides gains below a fixed share of it.
        if promise < tolerance + 1e-13 * abs(value):
            return Maximum(trial if length < reach / 4 else point, value, curvature, True)
        # Where the probes are too coarse to find a last small gain, the steps shrink instead.
        if length < PROBE**2:
            return Maximum(point, value, curvature, bool(promise < _NEGLIGIBLE + 1e-9 * abs(value)))
        found = probe(objective, trial)
        if found[0] > value:
            point, (value, slope, curvature) = trial, found
            reach = min(max(2 * length, reach), _LONGEST_STEP)
        else:
            reach = length / 4
    return Maximum(point, value, curvature, False)


@np.errstate(all="ignore")
def probe(objective: Objective, point: Floats) -> tuple[float, Floats, Floats]:
    """Value, slope and curvature, by central differences."""
    offsets, to_slope, to_curvature = _stencil(len(point))
    values = objective(point + offsets)
    changes = values - values[0]
    value = float(values[0]) if np.isfinite(changes).all() else -np.inf
    return value, to_slope @ changes, to_curvature @ changes


@cache
def _stencil(size: int) -> tuple[Floats, Floats, Floats]:
    """The centre and a probe either way along each axis and diagonal, with their weights."""
    axes, pairs = np.eye(size), list(combinations(range(size), 2))
    directions = np.array([*axes, *(axes[i] + axes[j] for i, j in pairs)])
    ahead, behind = np.split(np.eye(2 * len(directions), 2 * len(directions) + 1, 1), 2)
    bends = -(ahead + behind) / PROBE**2
    curvature = axes[:, :, None] * bends[:size]
    for (i, j), diagonal in zip(pairs, bends[size:], strict=True):
        curvature[i, j] = curvature[j, i] = (diagonal - bends[i] - bends[j]) / 2
    offsets = PROBE * np.vstack([np.zeros(size), directions, -directions])
    return offsets, (ahead - behind)[:size] / (2 * PROBE), curvature
