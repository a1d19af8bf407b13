"""What else makes attempts look streaky: levels, the place in a session, and slow improvement.

Tests that shuffle a session take its attempts to be alike. These score tests say when they are not.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import chdtrc

from runfit.arrays import Bools, Floats, Ints
from runfit.errors import InputError
from runfit.tallies.streaks import StreakTallies

_STRETCH = 25  # attempts, within which a slow change is taken to be nil
LEVEL_FOLLOWS = "each result decides which level comes next, so streaks mirror the levels"

_MOST_ATTEMPTS = 1_000_000  # enough to measure a hot hand to a quarter of a point
_RIVAL_LEVEL = 0.002  # for each of the seven tests
_SLIGHT = 0.005  # drift with this share of the variance passes for a hot hand of half a point


@dataclass(frozen=True)
class Attempts:
    """Single attempts in order of play. Players and sessions are numbered from 0."""

    player: Ints
    session: Ints
    level: Ints
    made: Floats

    @cached_property
    def position(self) -> Ints:
        return rank_within(self.session)

    @cached_property
    def phase(self) -> Ints:
        """The position in bins, and the last attempt apart: its result may be why it was last."""
        return np.where(np.roll(self.position, -1) == 0, 0, widening_bins(self.position) + 1)

    @cached_property
    def stretch(self) -> Ints:
        """Each session, cut evenly into the fewest parts that are no longer than `_STRETCH`."""
        length = np.bincount(self.session)[self.session]
        return numbered(self.session, self.position * -(-length // _STRETCH) // length)


def attempts_of(tallies: StreakTallies) -> Attempts:
    """Every attempt or, in a large log, those of evenly spaced players."""
    if tallies.has_counts:
        raise InputError(
            "Streaks cannot be analysed: with `tries`, the rows have no order of play."
        )
    rows = tallies.attempts.collect()
    every = -(-rows.height // _MOST_ATTEMPTS)
    rows = rows.filter(pl.col("player").rle_id() % every == 0).head(_MOST_ATTEMPTS)
    player, session, made = (rows[name].to_numpy() for name in ("player", "session", "made"))
    level = rows["level"].to_physical().to_numpy() if "level" in rows else np.zeros(rows.height)
    return Attempts(numbered(player), numbered(player, session), level.astype(int), made * 1.0)


def rival_in(tallies: StreakTallies) -> str | None:
    """A list of streaks does not show when or where each attempt was made."""
    return find_rival(attempts_of(tallies)) if tallies.kind == "attempts" else None


def numbered(*keys: Ints) -> Ints:
    """Numbers from 0 that step up wherever any key changes."""
    changes = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.append(0, changes).cumsum()


def rank_within(group: Ints) -> Ints:
    """0, 1, 2, ... within each of ascending groups."""
    sizes = np.bincount(group)
    return np.arange(len(group)) - (sizes.cumsum() - sizes)[group]


def widening_bins(rank: Ints) -> Ints:
    """One bin for each of the first few ranks, and then three for each doubling."""
    return (3 * np.log2(rank + 1)).astype(np.int64)


def demeaned(values: Floats | Bools | Ints, group: Ints) -> Floats:
    return values - (np.bincount(group, values) / np.bincount(group).clip(1))[group]


def _level_follows_result(attempts: Attempts) -> bool:
    """Whether, at a given level, a result bears on leaving it or on the direction of the step."""
    goes_on = np.flatnonzero(np.diff(attempts.session) == 0)
    level, step = attempts.level[goes_on], np.sign(np.diff(attempts.level)[goes_on])
    if not step.any():
        return False
    made = demeaned(attempts.made[goes_on], level)
    moves = (demeaned(each, level) for each in (step, step != 0))
    return any(_exceeds((made @ x).item() ** 2, made.var() * (x @ x).item()) for x in moves)


def find_rival(attempts: Attempts) -> str | None:
    """Why a session's attempts cannot be treated as alike, if they cannot."""
    if _level_follows_result(attempts):
        return LEVEL_FOLLOWS
    residual = demeaned(attempts.made, attempts.session)
    size = np.bincount(attempts.session)
    variance = (np.bincount(attempts.session, residual**2) / (size - 1).clip(1))[attempts.session]
    if not variance.any():
        return None

    def differs(cell: Ints, inflation: float = 1, least: float = 0) -> bool:
        """Cochran's Q, for cells of any size."""
        scale = np.bincount(cell, variance)
        weight = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
        pair = np.unique(attempts.session * len(scale) + cell, return_inverse=True)[1]
        free = 1 - np.bincount(pair)[pair] / size[attempts.session]
        statistic = float(np.bincount(cell, residual) ** 2 @ weight)
        return _exceeds(statistic, inflation, (variance * free) @ weight[cell], least)

    # A true hot hand makes every sum over neighbours vary more, as in a first-order chain.
    carry = residual[1:] @ (residual[:-1] * (attempts.position[1:] > 0)) / variance.sum()
    carry = np.clip(carry + np.mean(size > 1) / size.mean(), 0, 0.9)
    inflation = (1 + carry) / (1 - carry)
    if differs(attempts.level, inflation):
        return "levels of unequal difficulty are mixed within sessions"

    time = demeaned(attempts.position, attempts.session)
    trend, spread = (np.bincount(attempts.player, x) for x in (time * residual, time**2 * variance))
    own, least = trend[spread > 0] ** 2 / spread[spread > 0], _SLIGHT * len(residual)
    if (
        _exceeds(trend.sum() ** 2, inflation * spread.sum())
        or differs(attempts.phase, inflation)
        or _exceeds(own.sum(), inflation, len(own), least)
        or chdtrc(1, own.max() / inflation) * len(own) < _RIVAL_LEVEL
        or differs(attempts.stretch, inflation, least)
    ):
        return "the chance of success changes in the course of play, as with warming up or practice"
    return None


def _exceeds(statistic: float, scale: float, freedom: float = 1, least: float = 0) -> bool:
    """Whether a scaled chi-square is too large for chance, and at least `least` above its mean."""
    if min(scale, freedom) < 1e-9:
        return False
    chi_square = statistic / scale
    return chi_square - freedom > least and chdtrc(max(freedom, 1), chi_square) < _RIVAL_LEVEL
