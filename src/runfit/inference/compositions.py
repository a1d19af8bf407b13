"""Streak lengths given their number and their sum.

Under a constant chance every way to split the sum among the streaks is equally likely, whatever
that chance is. Conditioning on both therefore removes ability from a test.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from runfit.arrays import Floats, Ints

_STIRLING_FROM = 1_000


def log_falling(top: ArrayLike, count: ArrayLike) -> Floats:
    """log of top × (top − 1) × ... with `count` factors; −∞ where they would reach zero."""
    high, factors = np.add(top, 1.0), np.asarray(count)
    possible = high > factors
    high, factors = np.where(possible, high, 1), np.where(possible, factors, 0)
    low = high - factors
    result = np.asarray(gammaln(high) - gammaln(low))
    # A difference of two large log-gammas has too few digits for the sums that use it.
    if (large := low > _STIRLING_FROM).any():
        high, low, factors = high[large], low[large], factors[large]
        series = (1 / high - 1 / low) / 12 - (high**-3 - low**-3) / 360
        logs = factors * np.log(high) - (low - 0.5) * np.log1p(-factors / high)
        result[large] = logs - factors + series
    return np.where(possible, result, -np.inf)


def log_choose(top: ArrayLike, count: ArrayLike) -> Floats:
    return log_falling(top, count) - gammaln(np.add(count, 1))


def log_reach(streaks: Ints, excess: Ints, level: Ints | int) -> Floats:
    """log of the chance that one given streak has an excess of at least `level`."""
    return log_falling(excess, level) - log_falling(excess + streaks - 1, np.minimum(level, excess))


def distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Each distinct pair's two members, and the pair at each position."""
    firsts, row = np.unique(first, return_inverse=True)
    seconds, column = np.unique(second, return_inverse=True)
    keys, inverse = np.unique(row * len(seconds) + column, return_inverse=True)
    return firsts[keys // len(seconds)], seconds[keys % len(seconds)], inverse


@dataclass(frozen=True)
class Blocks:
    """Independent sets of streaks, each with its count and its total excess."""

    streaks: Ints
    excess: Ints

    @cached_property
    def kinds(self) -> tuple[Ints, Ints, Ints]:
        """The distinct counts and totals, and how many blocks have each."""
        streaks, excess, kind = distinct_pairs(self.streaks, self.excess)
        return streaks, excess, np.bincount(kind)

    def expected_reach(self, levels: Ints) -> Floats:
        """The expected number of streaks that reach each level."""
        streaks, excess, blocks = self.kinds
        return np.exp(log_reach(streaks, excess, levels[:, None])) @ (streaks * blocks)

    def reach_moments(self, levels: Ints) -> tuple[Floats, Floats]:
        """The exact mean and covariance of the numbers of streaks that reach each level."""
        streaks, excess, blocks = self.kinds
        each = np.exp(log_reach(streaks, excess, levels[:, None])) * streaks
        mean = self.expected_reach(levels)
        # Two given streaks reach a and b as often as one reaches a + b.
        sums, at = np.unique(np.add.outer(levels, levels), return_inverse=True)
        pairs = np.exp(log_reach(streaks, excess, sums[:, None])) @ (
            streaks * (streaks - 1.0) * blocks
        )
        return mean, np.minimum.outer(mean, mean) + pairs[at] - np.dot(each * blocks, each.T)

    def draw(self, samples: int, rng: np.random.Generator) -> Ints:
        """Excesses split at random: samples × streaks."""
        drawn = [
            rng.multinomial(excess, rng.dirichlet(np.ones(streaks), (samples, blocks)))
            for streaks, excess, blocks in zip(*self.kinds, strict=True)
        ]
        return np.hstack([each.reshape(samples, -1) for each in drawn])
