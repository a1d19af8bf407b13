"""Whether streaks end as a constant chance would end them."""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy.special import chdtrc

from runfit.analyses.streaks import GEOMETRIC_TEST, STREAK_LENGTHS, TESTS
from runfit.analyses.streaks.rivals import rival_in
from runfit.arrays import Bools, Floats, Ints, stream
from runfit.inference.compositions import Blocks
from runfit.results import Tables
from runfit.tallies.streaks import StreakTallies
from runfit.verdicts import CLAIM_LEVEL

MOST_CELLS = 12
SAMPLES = 1_999
# Beyond this many streaks, in cells that expect `_LARGE_CELL` each, chi-square replaces sampling.
MOST_SAMPLED = 1_000
_LARGE_CELL, _SMALL_CELL = 20.0, 5.0
_HAZARD_EDGES = (1, 2, 4, 2**62)
# Limits on length leave a small error in each player's joined streaks, which adds up as players²
# over streaks. These are the values at which it shows, for one fixed limit and for varied ones.
_FIXED_LIMIT_SHOWS, _VARIED_LIMITS_SHOW = 5, 100
_MANY_PLAYERS = 30
_UNTESTABLE = "too few streaks, or too few successes, to arrange in different ways"


def check_geometric(tallies: StreakTallies, *, seed: int = 2011) -> Tables:
    """`streak_lengths`, and `geometric_test` of their Mahalanobis distance from the expected."""
    test: dict[str, Any] = {
        "streaks": tallies.lengths["streaks"].sum(),
        "reason": rival_in(tallies),
    }
    streaks, totals = tallies.blocks["streaks"].to_numpy(), tallies.blocks["excess"].to_numpy()
    # A lone streak, or a block without excess, can be split in only one way.
    movable = (streaks > 1) & (totals > 0)
    blocks, free = Blocks(streaks, totals), Blocks(streaks[movable], totals[movable])
    sampled = free.streaks.sum() <= MOST_SAMPLED
    least = float(np.clip(free.streaks.sum() / 8, 0.3, _SMALL_CELL)) if sampled else _LARGE_CELL
    edges = _edges(free if movable.any() else blocks, least)

    excess, counts = tallies.lengths["excess"].to_numpy(), tallies.lengths["streaks"].to_numpy()
    reached, mean = (excess >= edges[:, None]) @ counts, blocks.expected_reach(edges)
    free_mean, covariance = free.reach_moments(edges)
    to_cells = np.eye(len(edges), dtype=np.int64) - np.eye(len(edges), k=1, dtype=np.int64)
    lengths = pl.DataFrame({"length": edges + tallies.shortest}).with_columns(
        up_to=pl.col("length").shift(-1) - 1,
        observed=to_cells @ reached,
        expected=to_cells @ mean,
        sd=np.sqrt(np.diag(to_cells @ covariance @ to_cells.T).clip(0)),
    )

    spread, axes = np.linalg.eigh(covariance[1:, 1:])
    varies = spread > max(1e-9, 1e-12 * float(free_mean[0]))
    if not varies.any():
        test["reason"] = test["reason"] or _UNTESTABLE
    elif not test["reason"]:
        whiten = axes[:, varies] / np.sqrt(spread[varies])
        statistic = (((reached - mean)[1:] @ whiten) ** 2).sum()
        p_value, method = chdtrc(varies.sum(), statistic), "chi-square"
        if sampled:
            drawn = free.draw(SAMPLES, stream(seed, "geometric"))
            gaps = np.column_stack([(drawn >= at).sum(axis=1) for at in edges[1:]]) - free_mean[1:]
            beyond = ((gaps @ whiten) ** 2).sum(axis=1) >= statistic * (1 - 1e-9) - 1e-9
            p_value, method = (1 + beyond.sum()) / (1 + SAMPLES), "shuffles"
        p_value, method = _allow_for_limits(tallies, p_value, method)
        # Drift that is too faint to be sure of can still tip this test.
        test["reason"] = rival_in(tallies, wary=True) if TESTS * p_value <= CLAIM_LEVEL else None
        if not test["reason"]:
            test |= {"statistic": statistic, "degrees_of_freedom": varies.sum(), "method": method}
            test |= {"p_value": p_value, "p_adjusted": min(TESTS * p_value, 1)}
            test["samples"] = SAMPLES if method == "shuffles" else None
    return {
        "streak_lengths": STREAK_LENGTHS.from_frames([lengths]),
        "geometric_test": GEOMETRIC_TEST.from_rows([list(map(test.get, GEOMETRIC_TEST.columns))]),
    }


def _allow_for_limits(tallies: StreakTallies, p_value: float, method: str) -> tuple[float, str]:
    if tallies.interrupted < _MANY_PLAYERS:
        return p_value, method
    player, excess, unfinished, counts = (column.to_numpy() for column in tallies.unjoined)
    error = tallies.interrupted**2 / counts[~unfinished].sum()
    by_hazards = _check_hazards(player, excess, unfinished, counts), "hazards"
    at_limit = counts[unfinished & (excess == excess.max())].sum() > counts[unfinished].sum() / 2
    if at_limit and error > _FIXED_LIMIT_SHOWS:
        return by_hazards
    # Varied limits look like the ends of sessions, so a misfit must hold either way.
    return max((p_value, method), by_hazards) if error > _VARIED_LIMITS_SHOW else (p_value, method)


def _check_hazards(player: Ints, excess: Ints, unfinished: Bools, counts: Ints) -> float:
    """A p-value for many players, whose streaks are cut short at limits unrelated to their luck.

    The rate at which a streak ends later on is compared with that at which the player's other
    streaks end at once. Each player's gaps have mean zero, and their spread gives the variance.
    """

    def total(values: Ints | Bools) -> Floats:
        return np.bincount(player, values * counts).astype(np.float64)

    attempts = excess + ~unfinished
    others = total(attempts > 0) - 1
    rate = total((excess == 0) & ~unfinished) / np.maximum(others, 1)
    gaps = np.array(
        [
            total(~unfinished & (excess >= low) & (excess < high))
            - rate * total(attempts.clip(low, high) - low)
            for low, high in pairwise(_HAZARD_EDGES)
        ]
    )[:, others > 0]
    weights, _, degrees, _ = np.linalg.lstsq(gaps.T, np.ones(gaps.shape[1]))
    return float(chdtrc(degrees, max(weights @ gaps.sum(axis=1), 0))) if degrees else 1.0


def _edges(blocks: Blocks, least: float) -> Ints:
    """Cells that each expect at least `least` streaks, and widen along a long tail."""
    top, beyond = 0, int(blocks.excess.max(initial=0)) + 1
    while beyond - top > 1:
        middle = (top + beyond) // 2
        enough = blocks.expected_reach(np.array([middle]))[0] >= least
        top, beyond = (middle, beyond) if enough else (top, middle)
    candidates = np.arange(min(top + 1, MOST_CELLS))
    if top >= MOST_CELLS:
        candidates = np.unique(np.geomspace(1, top + 1, MOST_CELLS).round().astype(np.int64)) - 1
    reach = blocks.expected_reach(candidates)
    kept = [0]
    for at in range(1, len(candidates)):
        if reach[kept[-1]] - reach[at] >= least:
            kept.append(at)
    return candidates[kept]
