"""What else makes attempts look streaky: levels, the place in a session, and slow improvement.

Tests that shuffle a session take its attempts to be alike. These score tests say when they are not.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import chdtrc

from runfit.arrays import Floats, Ints, changes, demeaned, distinct
from runfit.errors import InputError
from runfit.tallies.streaks import StreakTallies

_STRETCH = 25  # attempts, within which a slow change is taken to be nil
LEVEL_FOLLOWS = "each result decides which level comes next, or which group, so streaks mirror them"
_CHANGES = "the chance of success changes in the course of play, as with warming up or practice"

_MOST_ATTEMPTS = 1_000_000  # enough to measure a hot hand to a quarter of a point
_RIVAL_LEVEL, _WARY_LEVEL = 0.002, 0.05  # for each test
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
    # A mode or a weapon sets the chance as a level does, so each combination counts as one.
    settings = rows.drop("player", "session", "made").select(pl.all().to_physical())
    level = settings.to_struct().rank("dense").to_numpy() if settings.width else 0 * player
    return Attempts(numbered(player), numbered(player, session), level.astype(int), made * 1.0)


def rival_in(tallies: StreakTallies, *, wary: bool = False) -> str | None:
    """A list of streaks does not show when or where each attempt was made."""
    return find_rival(attempts_of(tallies), wary=wary) if tallies.kind == "attempts" else None


def numbered(*keys: Ints) -> Ints:
    """Numbers from 0 that step up wherever any key changes."""
    return changes(*keys).cumsum() - 1


def rank_within(group: Ints) -> Ints:
    """0, 1, 2, ... within each of ascending groups."""
    sizes = np.bincount(group)
    return np.arange(len(group)) - (sizes.cumsum() - sizes)[group]


def widening_bins(rank: Ints) -> Ints:
    """One bin for each of the first few ranks, and then three for each doubling."""
    return (3 * np.log2(rank + 1)).astype(np.int64)


def _level_follows_result(attempts: Attempts) -> bool:
    """Whether, at a given level, a result bears on leaving it or on the direction of the step."""
    goes_on = np.flatnonzero(np.diff(attempts.session) == 0)
    level, step = attempts.level[goes_on], np.sign(np.diff(attempts.level)[goes_on])
    if not step.any():
        return False
    made = demeaned(attempts.made[goes_on], level)
    moves = (demeaned(each, level) for each in (step, step != 0))
    p_values = (_p_value((made @ x).item() ** 2, made.var() * (x @ x).item()) for x in moves)
    return min(p_values) < _RIVAL_LEVEL


def find_rival(attempts: Attempts, *, wary: bool = False) -> str | None:
    """Why a session's attempts cannot be treated as alike. A hint of drift stops the `wary`."""
    if _level_follows_result(attempts):
        return LEVEL_FOLLOWS
    residual = demeaned(attempts.made, attempts.session)
    size = np.bincount(attempts.session)
    variance = (np.bincount(attempts.session, residual**2) / (size - 1).clip(1))[attempts.session]
    if not variance.any():
        return None

    def between(cell: Ints, least: float = 0) -> float:
        """The p-value of Cochran's Q, for cells of any size."""
        scale = np.bincount(cell, variance)
        weight = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
        pair = distinct(attempts.session * len(scale) + cell)[1]
        free = 1 - np.bincount(pair)[pair] / size[attempts.session]
        statistic = float(np.bincount(cell, residual) ** 2 @ weight)
        return _p_value(statistic, inflation, (variance * free) @ weight[cell], least)

    # A true hot hand makes every sum over neighbours vary more, as in a first-order chain.
    carry = residual[1:] @ (residual[:-1] * (attempts.position[1:] > 0)) / variance.sum()
    carry = np.clip(carry + np.mean(size > 1) / size.mean(), 0, 0.9)
    inflation = (1 + carry) / (1 - carry)
    if between(attempts.level) < _RIVAL_LEVEL:
        return "levels or groups of unequal difficulty are mixed within sessions"

    time = demeaned(attempts.position, attempts.session)
    trend, spread = (np.bincount(attempts.player, x) for x in (time * residual, time**2 * variance))
    own, least = trend[spread > 0] ** 2 / spread[spread > 0], _SLIGHT * len(residual)
    p_value = min(
        between(attempts.phase),
        _p_value(trend.sum() ** 2, inflation * spread.sum()),
        _p_value(own.sum(), inflation, len(own), least),
        _p_value(own.max(), inflation) * len(own),
    )
    drifts = between(attempts.stretch, least) < (_WARY_LEVEL if wary else _RIVAL_LEVEL)
    return _CHANGES if drifts or p_value < _RIVAL_LEVEL else None


def _p_value(statistic: float, scale: float, freedom: float = 1, least: float = 0) -> float:
    """Of a scaled chi-square; 1 unless it is at least `least` above its mean."""
    if min(scale, freedom) < 1e-9 or statistic / scale - freedom <= least:
        return 1.0
    return float(chdtrc(max(freedom, 1), statistic / scale))
