"""The risk of dying per unit of score.

Every run is exposed up to its score, whatever ended it. Only deaths count: not quits, nor wins.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from runfit.arrays import LEVELS, Floats, Ints
from runfit.families.likelihood import floor_of
from runfit.inference.panel import Panel
from runfit.inference.survival import at_risk
from runfit.inference.tally import Tally

_MOST_BINS = 12
_FEWEST_DEATHS = 10
_MOST_HALVINGS = 6


@dataclass(frozen=True)
class Course:
    """Deaths and exposure along the scores, in cells that do not overlap."""

    lower: Floats
    upper: Floats
    values: Floats
    start: float  # where exposure begins
    # These have an entry before each cell, and one after the last.
    deaths_before: Ints
    reached: Ints
    total_before: Floats  # the exposure of the runs that have ended

    @classmethod
    def of(cls, tally: Tally) -> "Course":
        start = min(floor_of(tally), float(tally.lower[0]))
        return cls(
            tally.lower,
            tally.upper,
            tally.values,
            start,
            np.append(0, np.cumsum(tally.counts - tally.censored - tally.won)),
            np.append(at_risk(tally.counts), 0),
            np.append(0.0, np.cumsum(tally.counts * (tally.values - start))),
        )

    def exposure(self, cell: Ints, score: Floats) -> Floats:
        """The distance that all runs cover up to a score which lies just before `cell`."""
        return self.total_before[cell] + self.reached[cell] * (score - self.start)

    def cut(self, score: Floats) -> tuple[Ints, Floats]:
        """The first cell past each score, and the score, moved out of any cell it falls in."""
        cell = np.searchsorted(self.values, score)
        low, high = np.append(self.start, self.upper), np.append(self.lower, self.upper[-1])
        return cell, np.clip(score, low[cell], high[cell])


@dataclass(frozen=True)
class Hazard:
    """Deaths per unit of score in consecutive stretches, with pointwise 95% intervals."""

    start: Floats
    end: Floats
    deaths: Ints
    estimate: Floats
    lower: Floats
    upper: Floats


def estimate_hazard(
    course: Course, panel: Panel | None = None, apart: list[tuple[int, int]] | None = None
) -> Hazard:
    """Stretches hold about equal deaths, and fewer at both ends.

    Each range of cells in `apart` (first and one past the last) is a stretch of its own.
    """
    cells = _bin_ends(course)
    edges = np.append(course.start, course.upper[cells - 1])
    cells = np.append(0, cells)
    for first, stop in apart or []:
        kept = (cells < first) | (cells > stop) | (edges <= course.start)
        cells = np.append(cells[kept], [first, stop])
        edges = np.append(edges[kept], [course.lower[first], course.upper[stop - 1]])
    order = np.lexsort((edges, cells))
    cells, edges = cells[order], edges[order]
    # Deaths at one exact score have no exposure of their own, and join a neighbouring stretch.
    exposure = course.exposure(cells, edges)
    kept = np.append(True, np.diff(exposure) > 1e-12 * exposure[-1])
    last = np.flatnonzero(kept)[-1]
    cells[last] = cells[-1]
    cells, edges, exposure = cells[kept], edges[kept], np.diff(exposure[kept])
    deaths = np.diff(course.deaths_before[cells])
    effect = _design_effects(panel, course.values[cells[1:-1]], edges)
    lower, upper = (gammaincinv(deaths / effect + 0.5, level) * effect for level in LEVELS[1:])
    bounds = (deaths, np.minimum(lower, deaths), upper)
    return Hazard(edges[:-1], edges[1:], deaths, *(bound / exposure for bound in bounds))


def _bin_ends(course: Course) -> Ints:
    total = course.deaths_before[-1]
    bins = int(np.clip(np.sqrt(total) / 2, 1, _MOST_BINS))
    small = total / bins / 2.0 ** np.arange(1, _MOST_HALVINGS + 1)
    small = small[small >= _FEWEST_DEATHS]
    targets = np.concatenate([small[:2], total * np.arange(1, bins + 1) / bins, total - small])
    ends = np.append(np.searchsorted(course.deaths_before, targets), len(course.values))
    return np.unique(ends[ends > 0])


def _design_effects(panel: Panel | None, firsts: Floats, edges: Floats) -> Floats:
    """`firsts` holds the lowest score of each stretch but the first."""
    bins = len(edges) - 1
    if panel is None or not bins or not len(panel.score):
        return np.ones(bins)
    # With binned scores, a stretch's edge is below the value that stands for its first cell.
    last = np.maximum(
        np.searchsorted(firsts, panel.score, side="right"),
        np.searchsorted(edges[1:-1], panel.score),
    )
    died = np.flatnonzero(~(panel.censored | panel.won))
    influence = np.clip(panel.score[:, None] - edges[:-1], 0, np.diff(edges))
    exposure = influence.sum(axis=0)
    influence *= -np.bincount(last[died], minlength=bins) / np.where(exposure > 0, exposure, 1)
    influence[died, last[died]] += 1
    return panel.design_effect(influence)
