"""The hot hand as a dynamic panel: a linear model of an attempt's chance, given those before it.

Each short stretch of a session has its own chance, which absorbs ability, good days and slow
improvement. Levels, the place in the session and the player's experience have effects in common.
Least squares would be biased (Nickell, 1981). So the model is taken in forward deviations, with
backward deviations as instruments (Hayakawa, 2009), which is consistent for short stretches.
"""

from dataclasses import dataclass

import numpy as np

from runfit.analyses.streaks.rivals import Attempts, numbered, rank_within, widening_bins
from runfit.arrays import Floats, Ints, demeaned

_FEWEST = 10  # attempts after k hits, and after k misses
_SWEEPS = 2  # of alternating projections; the instruments start all but free of the common effects
_PER_BIN = 100  # attempts, for a bin of time to have an effect of its own


@dataclass(frozen=True)
class PanelFit:
    estimate: float
    influence: Floats  # each attempt's share of the estimate's error
    player: Ints


def fit_panel(attempts: Attempts, k: int) -> PanelFit | str:
    """The chance of a hit after k hits less that after k misses, or why it cannot be measured."""
    rows = np.flatnonzero(attempts.position >= k)
    block = attempts.stretch
    # Where players stay on a level for a while, it may suit one more than another.
    if by_level := np.mean(np.diff(attempts.level, prepend=-1) != 0) < 1 / 4:
        block = numbered(block, attempts.level)
    rows = rows[np.bincount(block[rows], minlength=len(block))[block[rows]] > 2]
    if not len(rows):
        return "sessions are too short to tell a hot hand from a good day"
    block, made = numbered(block[rows]), attempts.made[rows]

    # The last result, then whether it ended a run of 2 hits, of 2 misses, of 3 hits, ...
    hits = np.cumsum([attempts.made[rows - lag] for lag in range(1, k + 1)], axis=0)
    runs = [hits[lag - 1] == end for lag in range(2, k + 1) for end in (lag, 0)]
    history = np.array([hits[0], *runs])
    contrast = np.array([1.0, *[1, -1] * (k - 1)])
    earlier = rank_within(block)
    instruments = [_instrument(each, block, earlier) for each in history]

    level, experience = attempts.level[rows], widening_bins(rank_within(attempts.player))
    # A level's effect, fitted to few attempts that lie side by side, would take a hot hand with it.
    beside = (np.diff(level) == 0) & (np.diff(block) == 0) & (not by_level)
    if beside @ (1 / np.bincount(level)[level[1:]]) > np.sqrt(len(rows)) / 4 + 1:
        return "the levels are played too seldom to allow for their difficulty"
    bins = (attempts.phase[rows], experience[rows])
    factors = [level, *(np.where(np.bincount(at)[at] < _PER_BIN, 0, at + 1) for at in bins), block]
    for factor in [each for each in factors if np.ptp(each)] * _SWEEPS:
        instruments = [demeaned(each, factor) for each in instruments]

    moments = np.array([history @ each for each in instruments])
    rarest = min(np.count_nonzero(hits[-1] == end) for end in (0, k))
    if rarest < _FEWEST or np.linalg.svd(moments, compute_uv=False)[-1] < 1:
        return "too few attempts follow both hits and misses"
    slopes = np.linalg.solve(moments, [each @ made for each in instruments])
    weight = sum(map(np.multiply, np.linalg.solve(moments.T, contrast), instruments))
    size = np.bincount(block)[block]
    residual = demeaned(made - slopes @ history, block) * np.sqrt(size / (size - 1))
    return PanelFit(float(contrast @ slopes), weight * residual, attempts.player[rows])


def _instrument(values: Floats, block: Ints, earlier: Ints) -> Floats:
    """Weights that multiply a series' forward deviations by the backward deviations of `values`.

    Each weight depends only on the past, and they add up to nothing within a block.
    """
    later = np.bincount(block)[block] - 1 - earlier
    first = np.arange(len(block)) - earlier

    def sum_before(terms: Floats) -> Floats:
        running = np.cumsum(terms) - terms
        return running - running[first]

    backward = (earlier * values - sum_before(values)) / (earlier + 1)
    share = backward * (later > 0) / (later + 1)
    return share * later - sum_before(share)
