"""Dates on which runs changed, found by splitting the days again and again."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import ndtr, owens_t

from runfit.arrays import Floats, Ints
from runfit.inference.differences import Splits, bundle_players, jackknife_z, modelled_z

MOST_SHIFTS = 12
FEWEST_RUNS = 10  # on each side of a shift
_MOST_SPLITS = 60
# A change that was soon undone shows best in a short window. Each row: the window's share of the
# days, how many overlapping windows cover them, and their part of the level.
_WINDOWS = ((1, 1, 0.6), (1 / 2, 3, 0.2), (1 / 4, 7, 0.2))
_FEWEST_DAYS_FOR_NOISE = 8
# The mean of the lower 90% of a squared normal deviate.
_TRIMMED_MEAN = 0.6230


@dataclass(frozen=True)
class Shift:
    """Days from `first` up to `day` differ from those from `day` up to `stop`."""

    first: int
    day: int
    stop: int
    p_values: Floats  # per quantity, allowing for all the quantities and dates that were tried


class Timeline:
    """Runs by day and by bundle of players. Each quantity of a run lies between 0 and 1."""

    def __init__(self, day: Ints, player: Ints, quantities: Floats, correlation: Floats) -> None:
        """`day` numbers the days that have runs, and `correlation` is that within a player.

        `quantities` has a row for each, with NaN for runs that it does not apply to. The first
        applies to all.
        """
        bundle = bundle_players(player)
        self.days, self.correlation = int(day.max()) + 1, correlation
        cell, size = bundle * (self.days + 1) + day + 1, (bundle.max() + 1) * (self.days + 1)

        def so_far(rows: Floats) -> Floats:
            sums = np.column_stack([np.bincount(cell, row, size) for row in rows])
            return sums.reshape(-1, self.days + 1, len(rows)).cumsum(axis=1)

        applies = ~np.isnan(quantities)
        values = np.where(applies, quantities, 0)
        self.runs = so_far(applies[: 1 if applies.all() else None].astype(float))
        self.sums = so_far(values)
        self.totals = [part.sum(axis=0) for part in (self.runs, self.sums, so_far(values**2))]
        self.noise = self._daily_noise()

    def _daily_noise(self) -> Floats:
        """How much more than chance neighbouring days differ, as weekends do from weekdays."""
        if self.days < _FEWEST_DAYS_FOR_NOISE:
            return np.ones_like(self.correlation)
        runs = np.maximum(np.diff(self.totals[0], axis=0), 1e-9)
        means = np.diff(self.totals[1], axis=0) / runs
        variance = np.maximum(self._moments(0, self.days)[1], 1e-12)
        steps = np.diff(means, axis=0) ** 2 / (1 / runs[1:] + 1 / runs[:-1]) / variance
        # The largest steps may be the shifts themselves.
        usual = np.sort(steps, axis=0)[: min(int(0.9 * len(steps)), len(steps) - 2)]
        return np.maximum(usual.mean(axis=0) / _TRIMMED_MEAN, 1.0)

    def _moments(self, first: int, stop: int) -> tuple[Floats, Floats]:
        n, total, squares = (part[stop] - part[first] for part in self.totals)
        mean = total / np.maximum(n, 1)
        return mean, squares / np.maximum(n, 1) - mean**2

    def _splits(self, first: int, days: Ints, stop: int) -> Splits:
        parts = (self.runs, self.sums)
        return Splits(
            *(part[:, days] - part[:, [first]] for part in parts),
            *(part[:, [stop]] - part[:, [first]] for part in parts),
        )

    def _z(self, splits: Splits, first: int, stop: int) -> tuple[Floats, Floats]:
        """The modelled deviates, and those that the jackknife also bears out."""
        mean, variance = self._moments(first, stop)
        varies = variance > 1e-9
        dispersion = np.where(varies, variance, 1) / np.where(varies, mean * (1 - mean), 1)
        modelled = modelled_z(splits, self.correlation, dispersion, self.noise) * varies
        return modelled, np.minimum(modelled, jackknife_z(splits, self.correlation))

    def scan(self, first: int, stop: int, weights: Floats) -> Shift | None:
        """The clearest shift in these days, whose p-values allow for this window alone."""
        runs = self.totals[0][first : stop + 1, 0] - self.totals[0][first, 0]
        days = first + np.flatnonzero(np.minimum(runs, runs[-1] - runs) >= FEWEST_RUNS)
        if not len(days):
            return None
        # Evenly in the log odds of the days before, which tries every day near either end.
        odds = np.exp(np.linspace(-1, 1, _MOST_SPLITS) * np.log(len(days)))
        picks = np.unique(np.rint((len(days) + 1) * odds / (1 + odds)).astype(int) - 1)
        picks = picks if len(days) > _MOST_SPLITS else np.arange(len(days))
        modelled, z = self._z(self._splits(first, days[picks], stop), first, stop)
        before = runs[days[picks] - first] / runs[-1]
        p_values = _largest_p(z.max(axis=0), before) / weights
        # The jackknife is too noisy to date a shift, but it rules out dates made by one player.
        lead = int(np.argmax(z.max(axis=0) ** 2 / 2 + np.log(weights)))
        best = int(np.argmax(modelled[:, lead] * (z[:, lead] >= 0.7 * z[:, lead].max())))
        near = days[picks[max(best - 1, 0)] : picks[min(best + 1, len(picks) - 1)] + 1]
        modelled, z = self._z(self._splits(first, near, stop), first, stop)
        best = int(np.argmax(modelled[:, lead]))
        # Other quantities have to have moved on that very date.
        at_date = _largest_p(z[best], before) / weights
        at_date[lead] = 0
        return Shift(first, int(near[best]), stop, np.maximum(p_values, at_date))


def _largest_p(z: Floats, before: Floats) -> Floats:
    """Hunter and Worsley's bound on the chance that any split reaches `z`, in either direction.

    `before` is the share of the runs before each split, which sets how alike neighbours are.
    """
    odds = before / (1 - before)
    likeness = np.sqrt(odds[:-1] / odds[1:])
    crossings = owens_t(z, np.sqrt((1 - likeness) / (1 + likeness))[:, None]).sum(axis=0)
    return 2 * ndtr(-z) + 4 * crossings


def find_shifts(timeline: Timeline, weights: Floats, level: float) -> list[Shift]:
    """Shifts in order of date. Each quantity has its `weights` part of the false-alarm `level`."""

    def allowed(first: int, stop: int, window: tuple[int, int], part: float) -> Shift | None:
        shift = timeline.scan(*window, weights * part * (stop - first) / timeline.days)
        return shift if shift and shift.p_values.min() <= level else None

    cuts, unsearched = [0, timeline.days], [(0, timeline.days)]
    while unsearched and len(cuts) - 2 < MOST_SHIFTS:
        first, stop = unsearched.pop(0)
        tries = (allowed(first, stop, *window) for window in _windows(first, stop))
        if shift := next(filter(None, tries), None):
            cuts = sorted([*cuts, shift.day])
            unsearched += [(first, shift.day), (shift.day, stop)]

    # A date found in a window with other shifts can be a little off, and leave a sliver that looks
    # like one more. So each is found again between its neighbours, and dropped if it is not there.
    shifts: list[Shift] = []
    while len(shifts) < len(cuts) - 2:
        first, _, stop = cuts[len(shifts) : len(shifts) + 3]
        if shift := allowed(first, stop, (first, stop), _WINDOWS[0][2]):
            shifts.append(shift)
            cuts[len(shifts)] = shift.day
        else:
            del cuts[len(shifts) + 1]
            del shifts[-1:]
    return [
        Shift(first, day, stop, np.minimum(shift.p_values, 1.0))
        for shift, ((first, day), (_, stop)) in zip(shifts, pairwise(pairwise(cuts)), strict=True)
    ]


def _windows(first: int, stop: int) -> list[tuple[tuple[int, int], float]]:
    windows = []
    for share, count, part in _WINDOWS:
        length = round(share * (stop - first))
        starts = np.rint(np.linspace(first, stop - length, count)).astype(int).tolist()
        windows += [((start, start + length), part / count) for start in starts]
    return windows
