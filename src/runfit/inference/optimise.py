"""A bounded Newton ascent that solves many small problems at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from runfit.arrays import Bools, Floats, Ints

# Given points (probes, problems, parameters) and which problems they belong to, their values
# (probes, problems). The first call has one row of points, which all the problems share.
Objective = Callable[[Floats, Ints], Floats]

# Parameters are scaled so that a change of 1 is large and one of this size is small.
PROBE = 1e-3
_LONGEST_STEP = 4.0
_NEGLIGIBLE = 0.05


@dataclass(frozen=True)
class Maxima:
    """A row per problem."""

    point: Floats
    value: Floats
    curvature: Floats  # minus the Hessian: for a log-likelihood, the observed information
    converged: Bools


def maximise(
    objective: Objective,
    start: Floats,
    bound: float,
    *,
    problems: int = 1,
    tolerance: float = 1e-7,
    most_steps: int = 80,
) -> Maxima:
    """Climb from `start`, within ±`bound`, until a further step promises under `tolerance`.

    That last step is taken on trust if it is short, so `point` is closer than `value` suggests.
    Where the objective is not finite the search turns back.
    """
    active = np.arange(problems)
    value, slope, curvature = _probe(objective, start[None], active)
    point = np.tile(start, (problems, 1))
    reach = np.ones(problems)
    converged = np.zeros(problems, dtype=bool)
    active = active[np.isfinite(value)]
    for _ in range(most_steps):
        step, promise = _newton_step(
            point[active], slope[active], curvature[active], bound, reach[active]
        )
        trial = np.clip(point[active] + step, -bound, bound)
        length = np.abs(step).max(axis=1)
        # Rounding in a large sum hides gains below a fixed share of it.
        done = promise < tolerance + 1e-13 * np.abs(value[active])
        trusted = done & (length < reach[active] / 4)
        point[active[trusted]] = trial[trusted]
        # Where the probes are too coarse to find a last small gain, the steps shrink instead.
        stalled = length < PROBE**2
        negligible = promise < _NEGLIGIBLE + 1e-9 * np.abs(value[active])
        converged[active[done | (stalled & negligible)]] = True
        going = ~(done | stalled)
        active, trial, length = active[going], trial[going], length[going]
        if not len(active):
            break
        found = _probe(objective, trial, active)
        better = found[0] > value[active]
        for kept, new in zip((point, value, slope, curvature), (trial, *found), strict=True):
            kept[active[better]] = new[better]
        wider = np.clip(2 * length, reach[active], _LONGEST_STEP)
        reach[active] = np.where(better, wider, length / 4)
    return Maxima(point, value, curvature, converged)


def _newton_step(
    point: Floats, slope: Floats, curvature: Floats, bound: float, reach: Floats
) -> tuple[Floats, Floats]:
    """An uphill step within `reach` along each principal axis, and the gain of a unit one."""
    free = (np.abs(point) < bound) | (slope * point < 0)
    bends, axes = np.linalg.eigh(curvature * free[:, :, None] * free[:, None, :])
    along = np.einsum("pij,pi->pj", axes, slope * free)
    newton = along / np.maximum(np.abs(bends), 1e-12)
    step = np.einsum("pij,pj->pi", axes, np.clip(newton, -reach[:, None], reach[:, None]))
    return step, (along * np.clip(newton, -1, 1)).sum(axis=1) / 2


def _probe(objective: Objective, points: Floats, problems: Ints) -> tuple[Floats, Floats, Floats]:
    """Value, slope and curvature, by central differences."""
    size = points.shape[1]
    offsets, pairs = _stencil(size)
    with np.errstate(all="ignore"):
        values = objective(points + offsets[:, None], problems)
    finite = np.isfinite(values).all(axis=0)
    values = np.where(finite, values, 0.0)
    ahead, behind = values[1::2] - values[0], values[2::2] - values[0]
    bends = -(ahead + behind) / PROBE**2
    curvature = bends[:size].T[:, :, None] * np.eye(size)
    for (i, j), diagonal in zip(pairs, bends[size:], strict=True):
        curvature[:, i, j] = curvature[:, j, i] = (diagonal - bends[i] - bends[j]) / 2
    return np.where(finite, values[0], -np.inf), (ahead - behind)[:size].T / (2 * PROBE), curvature


@cache
def _stencil(size: int) -> tuple[Floats, list[tuple[int, int]]]:
    """The centre, then a probe either way along each axis and each diagonal."""
    axes, pairs = np.eye(size), list(combinations(range(size), 2))
    directions = [*axes, *(axes[i] + axes[j] for i, j in pairs)]
    both_ways = [sign * direction for direction in directions for sign in (PROBE, -PROBE)]
    return np.array([np.zeros(size), *both_ways]), pairs
