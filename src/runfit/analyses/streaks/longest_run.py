"""Exact distributions of the longest streak, by inclusion and exclusion."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlog1py, xlogy

from runfit.arrays import LEVELS, Floats, Ints
from runfit.inference.compositions import distinct_pairs, log_choose, log_reach

# Where more streaks than this are expected, the sum's terms are too large to cancel, and the
# chance of none is below exp(−13), so it is taken as 0.
_CERTAIN = 13.0


def _any_of(log_term: Callable[[Ints, Ints], Floats], size: int) -> Floats:
    """The chance of any event, from the log of the expected number of sets of j events."""
    first = np.exp(log_term(np.array([1]), np.arange(size)))
    total = np.where(first > _CERTAIN, 1.0, first)
    active, j = np.flatnonzero((first > 0) & (first <= _CERTAIN)), np.arange(2, 6)
    while len(active):
        terms = np.exp(log_term(j[:, None], active))
        total[active] -= (-1.0) ** j @ terms
        active, j = active[terms[-1] > 1e-14 * first[active]], j + len(j)
    return total.clip(0, 1)


def chance_of_streak(length: ArrayLike, attempts: int, chance: ArrayLike) -> Floats:
    """The chance of `length` hits in a row, at least 1, among independent attempts (de Moivre)."""
    shape = np.broadcast_shapes(np.shape(length), np.shape(chance))
    lengths, chances = (np.broadcast_to(each, shape).ravel() for each in (length, chance))

    def log_term(j: Ints, at: Ints) -> Floats:
        hit, others = chances[at], attempts - j * lengths[at]
        # Each streak follows a miss, unless it opens the sequence.
        opening = log_choose(others, j - 1) + xlog1py(j - 1, -hit)
        later = log_choose(others, j) + xlog1py(j, -hit)
        return xlogy(j * lengths[at], hit) + np.logaddexp(opening, later)

    return _any_of(log_term, len(lengths)).reshape(shape)


def longest_possible(attempts: int, chance: float, rarity: float) -> int:
    """A length beyond which streaks are rarer than `rarity`."""
    decay = -np.log(np.clip(chance, 1e-300, 1 - 1e-16))
    return int(min(attempts, np.log(attempts / rarity) / decay + 1))


@dataclass(frozen=True)
class Records:
    """The longest excess of each owner of sessions, given every session's streaks and excess."""

    owner: Ints  # numbered from 0
    streaks: Ints
    excess: Ints

    @cached_property
    def _grouped(self) -> tuple[Ints, Ints, Ints, Ints, Ints]:
        streaks, excess, kind = distinct_pairs(self.streaks, self.excess)
        owner, kind, group = distinct_pairs(self.owner, kind)
        return streaks, excess, owner, kind, np.bincount(group)

    def reach(self, level: Ints) -> Floats:
        """Each owner's chance of a streak that reaches that owner's level."""
        streaks, excess, owner, kind, sessions = self._grouped
        kind, level, case = distinct_pairs(kind, level[owner])
        streaks, excess = streaks[kind], excess[kind]

        def log_term(j: Ints, at: Ints) -> Floats:
            return log_choose(streaks[at], j) + log_reach(streaks[at], excess[at], j * level[at])

        each = np.where(level * streaks < excess + streaks, 1.0, _any_of(log_term, len(kind)))
        return 0.0 - np.expm1(np.bincount(owner, xlog1py(sessions, -each[case])))

    def quantiles(self, levels: Floats = LEVELS) -> Ints:
        """Of each owner's longest excess: levels × owners."""
        most = np.zeros(self.owner.max() + 1, np.int64)
        np.maximum.at(most, self.owner, self.excess)
        found = []
        for share in levels:
            low, high = np.zeros_like(most), most
            while (low < high).any():
                middle = (low + high + 1) // 2
                reached = self.reach(middle) > 1 - share + 1e-12
                low, high = np.where(reached, middle, low), np.where(reached, high, middle - 1)
            found.append(low)
        return np.array(found)
