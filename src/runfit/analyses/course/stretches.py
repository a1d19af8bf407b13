"""Every narrow stretch of the course, with the stretches on both sides that it is judged by."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import kl_div

from runfit.analyses.course.hazard import Course
from runfit.arrays import Bools, Floats, Ints

_SIDES = (2, 16)  # the lengths of the two sides, in lengths of the stretch
_FEWEST_DEATHS = 3
_FEWEST_SURVIVORS = 10  # without whom nothing shows that the risk falls again


@dataclass(frozen=True)
class Stretches:
    """A row per stretch. Columns run before, inside, after."""

    cells: Ints  # where each of the three begins, and one past the last
    deaths: Floats
    exposure: Floats
    width: Floats
    bend: Floats  # the distance over which a smooth risk can turn round
    tries: Floats  # Bonferroni's factor: every scale has an equal part of the level

    def __len__(self) -> int:
        return len(self.tries)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Stretches":
        return Stretches(*(getattr(self, column.name)[rows] for column in fields(self)))

    def z(self, ratio: float = 1.0, design_effect: float = 1.0) -> Floats:
        """The signed root of the Poisson deviance, for a risk over `ratio` times either side's."""
        deaths, exposure = self.deaths / design_effect, self.exposure
        # The stretch was drawn tightly round its deaths, so one of them is no evidence.
        inside, beside = np.maximum(deaths[:, 1:2] - 1, 0), deaths[:, ::2]
        share = ratio * exposure[:, 1:2] / (ratio * exposure[:, 1:2] + exposure[:, ::2])
        total = inside + beside
        deviance = 2 * (kl_div(inside, total * share) + kl_div(beside, total * (1 - share)))
        return np.sqrt(np.where(inside > total * share, deviance, 0).min(axis=1).clip(0))

    def apart(self) -> "Stretches":
        """The clearest stretch, then the clearest that does not overlap it, and so on."""
        taken, rows = bytearray(self.cells.max(initial=0)), []
        order = np.argsort(-self.z(), kind="stable")
        for row, (first, stop) in zip(order, self.cells[order, 1:3].tolist(), strict=True):
            if taken.find(1, first, stop) < 0:
                taken[first:stop] = b"\1" * (stop - first)
                rows.append(row)
        return self[np.array(rows, dtype=np.int64)]


def narrow_stretches(course: Course) -> Stretches:
    deadly = np.flatnonzero(np.diff(course.deaths_before))
    sizes = np.unique(np.rint(1.5 ** np.arange(30)).astype(int))
    sizes = sizes[sizes <= max(len(deadly) // 2, 1)]
    starts = [np.arange(0, len(deadly) - size + 1, max(size // 4, 1)) for size in sizes]
    counts = np.array([len(positions) for positions in starts])
    position = np.concatenate(starts)
    first, stop = deadly[position], deadly[position + np.repeat(sizes, counts) - 1] + 1
    tries = np.repeat(counts * len(sizes) * len(_SIDES), counts)
    bend = _bend(course, course.values[first])
    kept = (
        (course.values[stop - 1] - course.values[first] <= bend / 4)
        & (course.deaths_before[stop] - course.deaths_before[first] >= _FEWEST_DEATHS)
        & (course.reached[stop] >= _FEWEST_SURVIVORS)
    )
    first, stop, bend, tries = (
        np.tile(column[kept], len(_SIDES)) for column in (first, stop, bend, tries)
    )
    start, end = course.lower[first], course.upper[stop - 1]
    # Ties among unrounded scores have no width, so they get a small one.
    width = np.where(end > start, end - start, 1e-3 * bend)
    side = np.minimum(width * np.repeat(_SIDES, kept.sum()), np.maximum(bend / 2, width))
    (before, low), (after, high) = course.cut(start - side), course.cut(end + side)
    cells = np.column_stack([np.minimum(before, first), first, stop, np.maximum(after, stop)])
    exposure = np.diff(course.exposure(cells, np.column_stack([low, start, end, high])))
    exposure[:, 1] = np.where(end > start, exposure[:, 1], course.reached[first] * width)
    deaths = np.diff(course.deaths_before[cells]).astype(float)
    return Stretches(cells, deaths, exposure, width, bend, tries)[exposure.min(axis=1) > 0]


def _bend(course: Course, score: Floats) -> Floats:
    """The interquartile range on a log scale, and at most a doubling of the score."""
    ended = -np.diff(course.reached)
    so_far = np.minimum(ended, course.reached[0] / 4).cumsum()  # so that no pile makes it 0
    low, middle, high = course.values[np.searchsorted(so_far, so_far[-1] * np.arange(1, 4) / 4)]
    return score * ((high - low) / middle if high - low < middle else 1.0)
