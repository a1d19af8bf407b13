"""Each player's difference in shares, set against shuffles within their sessions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincc

from runfit.analyses.hot_hand import exact
from runfit.analyses.hot_hand.shuffles import Sessions, shuffled_differences
from runfit.arrays import Bools, Floats, Ints
from runfit.inference.compositions import distinct_pairs

# Work is planned in nominal seconds, from the data's size alone, so that results are repeatable.
_EXACT_WORK, _SHUFFLE_WORK, _LUXURY_WORK = 0.8, 0.8, 0.08
_DRAW_COST, _SESSION_COST, _PLAYER_COST = 7e-7, 6e-9, 5e-8  # of one sample
_LEAST_SAMPLES, _USUAL_SAMPLES, _MOST_SAMPLES = 199, 999, 9_999
_TAIL_COUNT = 10  # the expected count of every transition, for a fitted tail to be trusted


@dataclass(frozen=True)
class PermutationTests:
    """Arrays of players × k, NaN where the difference does not exist."""

    bias: Floats
    p_value: Floats
    samples: Ints  # shuffles that have a difference; 0 for an exact test
    from_tail: Bools

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "PermutationTests":
        bias, p_value = np.full((2, *shape), np.nan)
        return cls(bias, p_value, np.zeros(shape, np.int64), np.zeros(shape, np.bool_))


def compare_with_shuffles(
    raw: Floats, sessions: Sessions, rng: np.random.Generator
) -> PermutationTests:
    """Test exactly where a player has one short session, and by random shuffles elsewhere."""
    tests, exists = PermutationTests.none(raw.shape), ~np.isnan(raw)
    hits, misses = (
        np.add.reduceat(each, sessions.starts) for each in (sessions.hits, sessions.misses)
    )
    attempts, pending = hits + misses, exists.sum(axis=1) > 0
    short = (np.bincount(sessions.player) == 1) & (attempts <= exact.MOST_ATTEMPTS)

    for players in _affordable(np.flatnonzero(short & pending), hits, misses):
        pending[players] = False
        counts = int(hits[players[0]]), int(misses[players[0]])
        for depth in np.flatnonzero(exists[players].any(axis=0)).tolist():
            at = players[exists[players, depth]], depth
            tests.p_value[at] = exact.exact_test(*counts, depth + 1, raw[at])

    if pending.any():
        shuffled = sessions.of(pending)
        sums = _power_sums(raw[pending], shuffled, rng)
        smooth = shuffled.expected_transitions().min(axis=-1) >= _TAIL_COUNT
        tests.bias[pending], tests.p_value[pending], tests.from_tail[pending] = _summarise(
            sums, raw[pending], smooth
        )
        tests.samples[pending] = sums[1] * exists[pending]

    for n in np.unique(attempts[short]).tolist():
        for depth in range(raw.shape[1]):
            if (own := short & (attempts == n) & exists[:, depth]).any():
                distinct, kind = np.unique(hits[own], return_inverse=True)
                tests.bias[own, depth] = exact.difference_bias(n, depth + 1, distinct / n)[kind]
    return tests


def _affordable(players: Ints, hits: Ints, misses: Ints) -> list[Ints]:
    """Groups of players with equal counts, for as many exact tests as the budget allows."""
    if not len(players):
        return []
    own_hits, own_misses, kind = distinct_pairs(hits[players], misses[players])
    sizes = np.bincount(kind)
    groups = np.split(players[np.argsort(kind, kind="stable")], np.cumsum(sizes)[:-1])
    cost = 1e-3 + 4e-8 * (own_hits**3.0 + own_misses**3.0) / 2
    order = np.argsort(cost / sizes, kind="stable")
    if cost.sum() > 3 * _EXACT_WORK:
        return []  # Most players would need shuffles all the same.
    return [groups[at] for at in order[np.cumsum(cost[order]) <= _EXACT_WORK]]


def _affordable_draws(sessions: Sessions) -> int:
    kinds, players = len(distinct_pairs(sessions.hits, sessions.misses)[0]), len(sessions.starts)
    cost = kinds * _DRAW_COST + len(sessions.player) * _SESSION_COST + players * _PLAYER_COST
    usual = np.clip(_SHUFFLE_WORK / cost, _LEAST_SAMPLES, _USUAL_SAMPLES)
    return int(np.clip(_LUXURY_WORK / cost, usual, _MOST_SAMPLES))


def _power_sums(raw: Floats, sessions: Sessions, rng: np.random.Generator) -> Floats:
    """The exceedances, then the sums of powers 0 to 3 of shuffle less raw: 5 × players × k."""
    batches, first = [], 0
    for shuffled in shuffled_differences(sessions, _affordable_draws(sessions), rng):
        gaps = (
            np.ascontiguousarray(shuffled.swapaxes(1, 2))
            - raw[first : first + len(shuffled), :, None]
        )
        first += len(shuffled)
        exceedances, missing = (gaps >= -exact.TIE).sum(axis=-1), np.isnan(gaps)
        gaps[missing] = 0
        squares = gaps * gaps
        powers = (each.sum(axis=-1) for each in (~missing, gaps, squares, squares * gaps))
        batches.append(np.array([exceedances, *powers]))
    return np.concatenate(batches, axis=1)


def _summarise(sums: Floats, raw: Floats, smooth: Bools) -> tuple[Floats, Floats, Bools]:
    """The null mean, the p-value, and whether it comes from a fitted tail."""
    exceedances, count = sums[:2]
    first, second, third = sums[2:] / np.maximum(count, 1)
    variance = np.maximum(second - first**2, 0)
    p_value = np.where(np.isnan(raw), np.nan, (1 + exceedances) / (1 + count))

    # Beyond all the shuffles, a gamma with their moments carries the tail on. Its skewness is
    # positive and three standard errors high, so that it errs toward large p-values.
    beyond = (exceedances == 0) & smooth & (variance > 0)
    sd = np.sqrt(variance[beyond])
    skewness = (third - 3 * first * second + 2 * first**3)[beyond] / sd**3
    shape = 4 / (np.maximum(skewness, 0) + 3 * np.sqrt(6 / count[beyond])) ** 2
    tail = gammaincc(shape, shape - np.sqrt(shape) * first[beyond] / sd)
    from_tail = np.zeros_like(beyond)
    from_tail[beyond] = tail < p_value[beyond]
    p_value[beyond] = np.minimum(p_value[beyond], tail)
    return raw + first, p_value, from_tail
