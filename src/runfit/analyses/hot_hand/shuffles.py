"""Random shuffles of attempts within sessions, at a cost that does not grow with their length.

Only the counts of what follows k hits or k misses are drawn. They depend on how many runs reach
each length, and each of those numbers is hypergeometric given the one before.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runfit.arrays import Bools, Floats, Ints
from runfit.inference.compositions import distinct_pairs, log_falling
from runfit.tallies.streaks import DEPTHS

Counts = NDArray[np.int32 | np.int64]

_DEEPEST = max(DEPTHS)
# Sessions with the same counts draw from one pool of shuffles, with this many for each of them.
_POOL_PER_SESSION, _LARGEST_POOL = 10, 50_000
_BATCH = 50_000  # shuffles at a time, few enough to stay in cache


@dataclass(frozen=True)
class Sessions:
    player: Ints  # ascending from 0, without gaps
    hits: Ints
    misses: Ints

    @property
    def starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.player, prepend=-1))

    def of(self, chosen: Bools) -> "Sessions":
        """The sessions of some players, renumbered."""
        kept = chosen[self.player]
        return Sessions(
            np.cumsum(chosen)[self.player[kept]] - 1, self.hits[kept], self.misses[kept]
        )

    def expected_transitions(self) -> Floats:
        """Exact means under shuffling: players × k × transition."""
        hits, misses, kind = distinct_pairs(self.hits, self.misses)
        n = hits + misses
        means = np.empty((len(n), _DEEPEST, 4))
        for k in range(1, _DEEPEST + 1):
            patterns = ((k + 1, 0), (k, 1), (1, k), (0, k + 1))
            ways = np.exp([log_falling(hits, a) + log_falling(misses, b) for a, b in patterns])
            means[:, k - 1] = (ways * np.exp(-log_falling(n, np.minimum(k, n)))).T
        return np.add.reduceat(means[kind], self.starts)


def differences(transitions: Counts) -> Floats:
    """The share of hits when hot less that when cold; NaN where either has no attempts."""
    hot_hits, hot_misses, cold_hits, cold_misses = np.moveaxis(transitions, -1, 0)
    with np.errstate(invalid="ignore"):
        return hot_hits / (hot_hits + hot_misses) - cold_hits / (cold_hits + cold_misses)


def draw_transitions(hits: Ints, misses: Ints, rng: np.random.Generator) -> Counts:
    """The counts in one shuffle of each session: sessions × k × transition."""
    samples = len(hits)

    def occupied(slots: Ints, attempts: Ints) -> Ints:
        return rng.hypergeometric(slots, np.maximum(attempts - 1, 0), attempts)

    ends_hot = rng.random(samples) * (hits + misses) < hits
    # The side that ends the session offers the other a slot before each of its attempts.
    closing, other = np.where(ends_hot, hits, misses), np.where(ends_hot, misses, hits)
    other_runs = occupied(closing, other)
    closing_runs = other_runs + (rng.random(samples) * closing >= other_runs)

    counts = np.empty((samples, _DEEPEST, 4), np.int32)
    for total, final, carried, broken in ((hits, ends_hot, 0, 1), (misses, ~ends_hot, 3, 2)):
        long = np.where(final, closing_runs, other_runs)
        left = total - long
        for depth in range(_DEEPEST):
            if depth:
                longer = occupied(long, left)
                final = final & (rng.random(samples) * long < longer)
                long, left = longer, left - longer
            counts[:, depth, carried], counts[:, depth, broken] = left, long - final
    return counts


def shuffled_differences(
    sessions: Sessions, samples: int, rng: np.random.Generator
) -> Iterator[Floats]:
    """Batches of players, in order, each players × samples × k."""
    hits, misses, kind = distinct_pairs(sessions.hits, sessions.misses)
    sizes = np.maximum(samples, np.minimum(_POOL_PER_SESSION * np.bincount(kind), _LARGEST_POOL))
    member = np.repeat(np.arange(len(sizes)), sizes)
    parts = np.array_split(member, len(member) // _BATCH + 1)
    drawn = np.concatenate([draw_transitions(hits[at], misses[at], rng) for at in parts])
    pools = np.split(drawn, np.cumsum(sizes)[:-1])
    offsets = rng.integers(sizes[kind])
    expected = sessions.expected_transitions()
    bounds = np.append(sessions.starts, len(kind))

    step = max(_BATCH // samples, 1)
    for first in range(0, len(expected), step):
        means = expected[first : first + step]
        totals = np.zeros((len(means), samples, _DEEPEST, 4), np.int32)
        at = slice(bounds[first], bounds[first + len(means)])
        owners = (sessions.player[at] - first).tolist()
        for owner, own, offset in zip(owners, kind[at].tolist(), offsets[at].tolist(), strict=True):
            window = pools[own][offset : offset + samples]
            totals[owner, : len(window)] += window
            if len(window) < samples:
                totals[owner, len(window) :] += pools[own][: samples - len(window)]
        # A pool's own error adds up over a player's many sessions; the exact means remove it.
        for owner in np.flatnonzero(np.diff(bounds[first : first + step + 1]) > samples / 50):
            drift = np.rint(totals[owner].mean(axis=0) - means[owner]).astype(np.int32)
            totals[owner] = np.maximum(totals[owner] - drift, 0)
        yield differences(totals)
