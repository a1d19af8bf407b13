"""Scores as counts per distinct value, so that costs follow values and not rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from runfit.arrays import Floats, Ints

# Past this many steps, a double cannot show that a score is a whole number of them.
_MOST_STEPS = 1e12
_FEW_VALUES = 60


@dataclass(frozen=True)
class Tally:
    """Runs per score, in rising order.

    Each value stands for the scores from `lower` to `upper`: its rounding interval, or its bin
    where `binned`. For unrounded scores that are not binned, all three are equal.
    """

    values: Floats
    lower: Floats
    upper: Floats
    counts: Ints  # every run, whatever its ending
    censored: Ints  # of those, runs that ended with the player alive and would have gone on
    won: Ints  # of those, runs that finished the game: final scores, but not deaths
    resolution: float  # the step between scores; 0 when they are unrounded
    min_score: float = 0.0  # lower scores were never recorded
    binned: bool = False

    @cached_property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def has_few_values(self) -> bool:
        """As floors, guesses and stars have: a short range of steps, or a few much-used values."""
        if len(self.values) <= min(_FEW_VALUES, self.n / 10):
            return True
        return bool(self.values[-1] - self.values[0] < _FEW_VALUES * self.resolution)

    def quantile(self, share: float) -> float:
        """The lowest value at or below which this share of the runs lie."""
        return float(self.values[self.counts.cumsum().searchsorted(share * self.n)])

    def without(self, *, censored: Ints | int = 0, won: Ints | int = 0) -> "Tally":
        """Less this many of the censored and won runs at each value."""
        counts = self.counts - censored - won
        if counts.sum() == self.n:
            return self
        kept = counts > 0
        return replace(
            self,
            values=self.values[kept],
            lower=self.lower[kept],
            upper=self.upper[kept],
            counts=counts[kept],
            censored=(self.censored - censored)[kept],
            won=(self.won - won)[kept],
        )

    @classmethod
    def of(
        cls,
        scores: ArrayLike,
        *,
        censored: ArrayLike = False,
        won: ArrayLike = False,
        resolution: float | None = None,
        min_score: float = 0.0,
    ) -> "Tally":
        """Count an array of scores, without binning."""
        values, index, counts = np.unique(
            np.asarray(scores, dtype=float), return_inverse=True, return_counts=True
        )
        step = common_step(values) if resolution is None else resolution

        def count(flags: ArrayLike) -> Ints:
            chosen = np.broadcast_to(np.asarray(flags, dtype=bool), index.shape)
            return np.bincount(index[chosen], minlength=len(values))

        lower, upper = np.maximum(values - step / 2, 0.0), values + step / 2
        return cls(values, lower, upper, counts, count(censored), count(won), step, min_score)


def common_step(values: Floats) -> float:
    """The greatest decimal step that divides all these distinct scores, or 0 if none does."""
    highest = float(values.max(initial=0.0))
    for decimals in range(23):
        if highest * 10.0**decimals > _MOST_STEPS:
            break
        scaled = values * 10.0**decimals
        whole = np.rint(scaled)
        if np.all(np.abs(scaled - whole) <= 1e-15 * scaled):
            # One positive value divides itself, which says nothing about the step.
            divisor = np.gcd.reduce(whole.astype(np.int64)) if np.count_nonzero(whole) > 1 else 1
            return float(divisor / 10.0**decimals)
    return 0.0
