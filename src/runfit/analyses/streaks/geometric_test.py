"""Whether streak lengths follow the geometric law, given each block's count and sum."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc

from runfit.arrays import Bools, Floats, Ints
from runfit.inference.compositions import Blocks

MOST_CELLS = 12
SAMPLES = 1_999
# Beyond this many streaks, in cells that expect `_LARGE_CELL` each, chi-square replaces sampling.
MOST_SAMPLED = 1_000
_LARGE_CELL, _SMALL_CELL = 20.0, 5.0
_HAZARD_EDGES = (1, 2, 4, 2**62)


@dataclass(frozen=True)
class GeometricCheck:
    """Counts in cells that start at `edges`; the last cell is open."""

    edges: Ints
    observed: Ints
    expected: Floats
    sd: Floats
    statistic: float | None = None
    degrees: int | None = None
    p_value: float | None = None
    samples: int = 0


def check_lengths(
    blocks: Blocks, excess: Ints, counts: Ints, rng: np.random.Generator
) -> GeometricCheck:
    """Test a histogram of excesses by its Mahalanobis distance from the exact expectation."""
    # A lone streak, or a block without excess, can be split in only one way.
    movable = (blocks.streaks > 1) & (blocks.excess > 0)
    free = Blocks(blocks.streaks[movable], blocks.excess[movable])
    sampled = free.streaks.sum() <= MOST_SAMPLED
    least = float(np.clip(free.streaks.sum() / 8, 0.3, _SMALL_CELL)) if sampled else _LARGE_CELL
    edges = _edges(free if movable.any() else blocks, least)

    reached = (excess >= edges[:, None]) @ counts
    mean = blocks.expected_reach(edges)
    free_mean, covariance = free.reach_moments(edges)
    to_cells = np.eye(len(edges), dtype=np.int64) - np.eye(len(edges), k=1, dtype=np.int64)
    variance = np.diag(to_cells @ covariance @ to_cells.T)
    cells = (edges, to_cells @ reached, to_cells @ mean, np.sqrt(variance.clip(0)))

    spread, axes = np.linalg.eigh(covariance[1:, 1:])
    varies = spread > max(1e-9, 1e-12 * float(free_mean[0]))
    if not varies.any():
        return GeometricCheck(*cells)
    whiten = axes[:, varies] / np.sqrt(spread[varies])
    statistic, degrees = float((((reached - mean)[1:] @ whiten) ** 2).sum()), int(varies.sum())
    if not sampled:
        return GeometricCheck(*cells, statistic, degrees, float(chdtrc(degrees, statistic)))

    drawn = free.draw(SAMPLES, rng)
    gaps = np.column_stack([(drawn >= edge).sum(axis=1) for edge in edges[1:]]) - free_mean[1:]
    exceedances = (((gaps @ whiten) ** 2).sum(axis=1) >= statistic * (1 - 1e-9) - 1e-9).sum()
    return GeometricCheck(*cells, statistic, degrees, (1 + exceedances) / (1 + SAMPLES), SAMPLES)


def check_hazards(player: Ints, excess: Ints, unfinished: Bools, counts: Ints) -> float:
    """A p-value for many players, whose streaks are cut short at limits unrelated to their luck.

    The rate at which a streak ends later on is compared with that at which the player's other
    streaks end at once. Each player's gaps have mean zero, and their spread gives the variance.
    """

    def total(values: Ints | Bools) -> Floats:
        return np.bincount(player, values * counts).astype(np.float64)

    attempts = excess + ~unfinished
    others = total(attempts > 0) - 1
    rate = total((excess == 0) & ~unfinished) / np.maximum(others, 1)
    gaps = np.array(
        [
            total(~unfinished & (excess >= low) & (excess < high))
            - rate * total(attempts.clip(low, high) - low)
            for low, high in pairwise(_HAZARD_EDGES)
        ]
    )[:, others > 0]
    weights, _, degrees, _ = np.linalg.lstsq(gaps.T, np.ones(gaps.shape[1]))
    return float(chdtrc(degrees, max(weights @ gaps.sum(axis=1), 0))) if degrees else 1.0


def _edges(blocks: Blocks, least: float) -> Ints:
    """Cells that each expect at least `least` streaks, and widen along a long tail."""
    top, beyond = 0, int(blocks.excess.max(initial=0)) + 1
    while beyond - top > 1:
        middle = (top + beyond) // 2
        enough = blocks.expected_reach(np.array([middle]))[0] >= least
        top, beyond = (middle, beyond) if enough else (top, middle)
    candidates = np.arange(min(top + 1, MOST_CELLS))
    if top >= MOST_CELLS:
        candidates = np.unique(np.geomspace(1, top + 1, MOST_CELLS).round().astype(np.int64)) - 1
    reach = blocks.expected_reach(candidates)
    kept = [0]
    for at in range(1, len(candidates)):
        if reach[kept[-1]] - reach[at] >= least:
            kept.append(at)
    return candidates[kept]
