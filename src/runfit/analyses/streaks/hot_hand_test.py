"""The hot hand: each player's difference in shares, set against shuffles within sessions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincc, ndtr, stdtrit

from runfit.analyses.streaks import sequels
from runfit.analyses.streaks.shuffles import DEEPEST, Sessions, pool_sizes, shuffled_differences
from runfit.arrays import Z_95, Bools, Floats, Ints
from runfit.inference.compositions import distinct_pairs

# Work is planned in nominal seconds, from the data's size alone, so that results are repeatable.
_EXACT_WORK, _SHUFFLE_WORK, _LUXURY_WORK, _REFINE_WORK = 0.8, 0.8, 0.08, 0.3
_DRAW_COST, _SESSION_COST, _PLAYER_COST = 7e-7, 6e-9, 5e-8  # of one sample
_LEAST_SAMPLES, _USUAL_SAMPLES, _MOST_SAMPLES, _REFINED_SAMPLES = 199, 999, 9_999, 20_000
_FEW_EXCEEDANCES = 10
TAIL_COUNT = 10  # the expected count of every sequel, for a fitted tail to be trusted
_MANY_PLAYERS = 10


@dataclass(frozen=True)
class HotHand:
    """Arrays of players × k, NaN where the difference does not exist."""

    raw: Floats
    bias: Floats
    null_mean: Floats
    null_variance: Floats
    p_value: Floats
    samples: Ints  # shuffles that have a difference; 0 for an exact test
    from_tail: Bools
    # Shuffles estimate the null means with this share of the null variance, over all players.
    sampling_share: float


@dataclass(frozen=True)
class Pooled:
    players: int
    raw: float
    adjusted: float
    estimate: float
    standard_error: float
    lower: float
    upper: float
    p_value: float


def compare_with_shuffles(raw: Floats, sessions: Sessions, rng: np.random.Generator) -> HotHand:
    """Test exactly where a player has one short session, and by random shuffles elsewhere."""
    bias, mean, variance, p_value = np.full((4, *raw.shape), np.nan)
    samples, from_tail = np.zeros(raw.shape, np.int64), np.zeros(raw.shape, np.bool_)
    hits, misses = (
        np.add.reduceat(each, sessions.starts) for each in (sessions.hits, sessions.misses)
    )
    exists = ~np.isnan(raw)
    short = (np.bincount(sessions.player) == 1) & (hits + misses <= sequels.MOST_ATTEMPTS)
    pending = exists.sum(axis=1) > 0

    for players in _affordable(np.flatnonzero(short & pending), hits, misses):
        pending[players] = False
        for depth in np.flatnonzero(exists[players].any(axis=0)).tolist():
            at = players[exists[players, depth]], depth
            counts = int(hits[players[0]]), int(misses[players[0]])
            test = sequels.exact_test(*counts, depth + 1, raw[at])
            mean[at], variance[at], p_value[at] = test.mean, test.variance, test.p_values

    sampling_share = 0.0
    if pending.any():
        shuffled = sessions.of(pending)
        draws, sampling_share = _plan(shuffled)
        sums = _power_sums(raw[pending], shuffled, draws, rng)
        _refine(sums, raw[pending], shuffled, rng)
        smooth = shuffled.expected_sequels().min(axis=-1) >= TAIL_COUNT
        mean[pending], variance[pending], p_value[pending], from_tail[pending] = _summarise(
            sums, raw[pending], smooth
        )
        samples[pending] = sums[1] * exists[pending]

    bias[:] = mean
    attempts = hits + misses
    for n in np.unique(attempts[short]).tolist():
        for depth in range(DEEPEST):
            if (own := short & (attempts == n) & exists[:, depth]).any():
                distinct, kind = np.unique(hits[own], return_inverse=True)
                bias[own, depth] = sequels.difference_bias(n, depth + 1, distinct / n)[kind]
    return HotHand(raw, bias, mean, variance, p_value, samples, from_tail, sampling_share)


def pool_players(result: HotHand, depth: int) -> Pooled | None:
    """The mean over the players who have a difference, each counting once."""
    own = ~np.isnan(result.raw[:, depth])
    if not (players := int(own.sum())):
        return None
    raw = result.raw[own, depth]
    adjusted, centred = raw - result.bias[own, depth], raw - result.null_mean[own, depth]
    sampling = result.null_variance[own, depth].sum() * result.sampling_share / players**2
    error = null_error = np.sqrt(result.null_variance[own, depth].sum() / players**2 + sampling)
    reach = Z_95
    if players >= _MANY_PLAYERS:
        error = np.sqrt(adjusted.var() / players + sampling)
        reach = stdtrit(players - 1, 0.975) * np.sqrt(players / (players - 1))
    # Taking the bias at each player's observed rate leaves a trace of it, which thousands of
    # players would make visible. The mean of the shuffles leaves none.
    estimate = adjusted.mean()
    if abs(estimate - centred.mean()) > error / 10:
        estimate = centred.mean()
    p_value = ndtr(-centred.mean() / null_error) if null_error > 1e-6 else 1.0
    if players == 1:
        p_value = result.p_value[own, depth][0]
    # A difference of two chances lies between −1 and 1.
    estimate, *bounds = np.clip(estimate + reach * error * np.array([0, -1, 1]), -1, 1)
    return Pooled(
        players, *map(float, (raw.mean(), adjusted.mean(), estimate, error, *bounds, p_value))
    )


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


def _plan(sessions: Sessions) -> tuple[int, float]:
    """The number of shuffles, and the sampling share that results."""
    alike = np.bincount(distinct_pairs(sessions.hits, sessions.misses)[2])
    players = len(sessions.starts)
    cost = len(alike) * _DRAW_COST + alike.sum() * _SESSION_COST + players * _PLAYER_COST
    usual, luxury = (
        min(_SHUFFLE_WORK / cost, _USUAL_SAMPLES),
        min(_LUXURY_WORK / cost, _MOST_SAMPLES),
    )
    draws = int(max(_LEAST_SAMPLES, usual, luxury))
    # Players who share a pool share its error.
    shared = np.minimum(alike, players) / pool_sizes(alike, draws) @ alike / alike.sum()
    return draws, float(1 / draws + shared)


def _power_sums(raw: Floats, sessions: Sessions, draws: int, rng: np.random.Generator) -> Floats:
    """The exceedances, then the sums of powers 0 to 3 of shuffle less raw: 5 × players × k."""
    batches, first = [], 0
    for shuffled in shuffled_differences(sessions, draws, rng):
        gaps = (
            np.ascontiguousarray(shuffled.swapaxes(1, 2))
            - raw[first : first + len(shuffled), :, None]
        )
        first += len(shuffled)
        exceedances, missing = (gaps >= -sequels.TIE).sum(axis=-1), np.isnan(gaps)
        gaps[missing] = 0
        squares = gaps * gaps
        powers = (each.sum(axis=-1) for each in (~missing, gaps, squares, squares * gaps))
        batches.append(np.array([exceedances, *powers]))
    return np.concatenate(batches, axis=1)


def _refine(sums: Floats, raw: Floats, sessions: Sessions, rng: np.random.Generator) -> None:
    """Add shuffles for the most extreme players, whose p-values are the least well resolved."""
    exceedances, count, gap, square, _ = sums
    unresolved = (exceedances < _FEW_EXCEEDANCES) & ~np.isnan(raw)
    extremity = np.where(unresolved, -gap / np.sqrt(np.maximum(count * square, 1e-300)), -np.inf)
    order = np.argsort(-extremity.max(axis=1), kind="stable")[: unresolved.any(axis=1).sum()]
    cost = _REFINED_SAMPLES * (np.bincount(sessions.player)[order] * _DRAW_COST + _PLAYER_COST)
    chosen = np.zeros(len(raw), np.bool_)
    chosen[order[np.cumsum(cost) <= _REFINE_WORK]] = True
    if chosen.any():
        sums[:, chosen] += _power_sums(raw[chosen], sessions.of(chosen), _REFINED_SAMPLES, rng)


def _summarise(sums: Floats, raw: Floats, smooth: Bools) -> tuple[Floats, Floats, Floats, Bools]:
    """The null mean and variance, the p-value, and whether it comes from a fitted tail."""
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
    return raw + first, variance, p_value, from_tail
