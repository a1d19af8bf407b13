"""Stretches where the risk of dying is well above that on both sides.

A risk that only rises, or only falls, has no such stretch, however many runs there are.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtr

from runfit.analyses.course.hazard import Course
from runfit.arrays import LEVELS, Z_95, Floats, Interval, Ints
from runfit.inference.differences import deviance
from runfit.inference.panel import Panel

MOST_SPIKES = 20
# The gentle top of a smooth curve is no spike: risk must be surely this many times either side's.
_LEAST_RATIO = 1.5
_FLANKS = (2, 16)  # the lengths of the two sides, in lengths of the stretch
# Smooth risks bend on a log scale, so a stretch, and the side after it, at most double the score.
_REACH = 2
_FEWEST_DEATHS = 3


@dataclass(frozen=True)
class Spike:
    # Cells of the course: where the side before begins, the stretch's first, one past its last,
    # and one past the side after.
    cells: tuple[int, int, int, int]
    reached: int
    deaths: int
    exposure_ratio: float  # the stretch's exposure over that of the two sides
    expected: float  # deaths at the risk of the two sides
    ratio: Interval
    p_value: float  # allows for every stretch that was tried


@dataclass(frozen=True)
class _Candidates:
    """Each row is a stretch with its two sides; columns run before, inside, after."""

    cells: Ints
    deaths: Floats
    exposure: Floats
    tries: Floats  # Bonferroni's factor: every scale has an equal part of the level

    def z(self, rows: Ints, ratio: float = 1.0, effect: float = 1.0) -> Floats:
        """The evidence, as a normal deviate, that risk is over `ratio` times that of both sides."""
        deaths, exposure = self.deaths[rows] / effect, self.exposure[rows]
        # The stretch was drawn tightly round its deaths, so one of them is no evidence.
        inside, beside = np.maximum(deaths[:, 1:2] - 1, 0), deaths[:, ::2]
        share = ratio * exposure[:, 1:2] / (ratio * exposure[:, 1:2] + exposure[:, ::2])
        expected = (inside + beside) * share
        statistic = deviance(inside, expected) + deviance(beside, inside + beside - expected)
        return np.sqrt(np.where(inside > expected, statistic, 0).min(axis=1))


def find_spikes(course: Course, level: float, panel: Panel | None = None) -> list[Spike]:
    """The clearest spikes, in order of score. `level` bounds the chance of any false one."""
    found = _candidates(course)
    rows = np.arange(len(found.tries))
    z = found.z(rows)
    rows = rows[ndtr(-z) * found.tries <= level]
    rows = rows[found.z(rows, _LEAST_RATIO) >= Z_95]
    rows = rows[np.argsort(-z[rows], kind="stable")]
    spikes: list[Spike] = []
    # A spike that is a few players' habit takes a turn too, so turns are limited.
    for _ in range(2 * MOST_SPIKES):
        if not len(rows) or len(spikes) == MOST_SPIKES:
            break
        best, cells = rows[:1], found.cells[rows[0]]
        rows = rows[(found.cells[rows, 2] <= cells[1]) | (found.cells[rows, 1] >= cells[2])]
        effect = _design_effect(panel, course, found, best[0])
        p_value = (ndtr(-found.z(best, effect=effect)) * found.tries[best]).item()
        if p_value <= level and found.z(best, _LEAST_RATIO, effect) >= Z_95:
            spikes.append(_describe(course, found, best[0], effect, p_value))
    return sorted(spikes, key=lambda spike: spike.cells[1])


def _candidates(course: Course) -> _Candidates:
    deadly = np.flatnonzero(np.diff(course.deaths_before))
    sizes = np.unique(np.rint(1.5 ** np.arange(30)).astype(int))
    sizes = sizes[sizes <= max(len(deadly) // 2, 1)]
    starts = [np.arange(0, len(deadly) - size + 1, max(size // 4, 1)) for size in sizes]
    counts = np.array([len(positions) for positions in starts])
    position = np.concatenate(starts)
    first, stop = deadly[position], deadly[position + np.repeat(sizes, counts) - 1] + 1
    tries = np.repeat(counts * len(sizes) * len(_FLANKS), counts)
    start, end = course.lower[first], course.upper[stop - 1]
    kept = (course.lower[stop - 1] <= _REACH * start) & (
        course.deaths_before[stop] - course.deaths_before[first] >= _FEWEST_DEATHS
    )
    first, stop, start, end, tries = (
        np.tile(column[kept], len(_FLANKS)) for column in (first, stop, start, end, tries)
    )
    # Ties among unrounded scores have no width, so they get a small one.
    least = 1e-3 * np.minimum(end, course.upper[-1] - course.lower[0])
    width = np.where(end > start, end - start, least)
    flank = width * np.repeat(_FLANKS, kept.sum())
    before, low = course.cut(start - flank)
    after, high = course.cut(np.minimum(end + flank, _REACH * end))
    cells = np.column_stack([np.minimum(before, first), first, stop, np.maximum(after, stop)])
    exposure = np.diff(course.exposure(cells, np.column_stack([low, start, end, high])))
    exposure[:, 1] = np.where(end > start, exposure[:, 1], course.reached[first] * width)
    kept = (exposure > 0).all(axis=1)
    deaths = np.diff(course.deaths_before[cells]).astype(float)
    return _Candidates(cells[kept], deaths[kept], exposure[kept], tries[kept].astype(float))


def _design_effect(panel: Panel | None, course: Course, found: _Candidates, row: int) -> float:
    """That of the deaths in the stretch, less those which the risk on both sides would give."""
    if panel is None:
        return 1.0
    cells, exposure = found.cells[row], found.exposure[row]
    low, start = course.lower[cells[:2]]
    end, high = course.upper[cells[2:] - 1]
    died = ~(panel.censored | panel.won)
    near, inside = (
        died & (panel.score >= first) & (panel.score <= last)
        for first, last in ((min(low, start), max(high, end)), (start, end))
    )
    # Taking the sample's own share instead would hide a player who supplies all these deaths.
    return float(panel.design_effect(inside - near * exposure[1] / exposure.sum()))


def _describe(course: Course, found: _Candidates, row: int, effect: float, p_value: float) -> Spike:
    deaths, exposure = found.deaths[row], found.exposure[row]
    beside, exposure_ratio = deaths[::2].sum(), exposure[1] / exposure[::2].sum()
    # Jeffreys' prior keeps the ratio finite when no run died on either side.
    share = betaincinv(beside / effect + 0.5, deaths[1] / effect + 0.5, 1 - LEVELS)
    return Spike(
        cells=tuple(found.cells[row].tolist()),
        reached=int(course.reached[found.cells[row, 1]]),
        deaths=int(deaths[1]),
        exposure_ratio=float(exposure_ratio),
        expected=float(beside * exposure_ratio),
        ratio=Interval(*((1 / share - 1) / exposure_ratio).tolist()),
        p_value=p_value,
    )
