"""Calibration of cause shares, and of the tests of whether causes differ between groups."""

import numpy as np
import polars as pl

from benchmarks.calibration.populations import (
    busy_players,
    covered,
    draw_categories,
    summarise,
)
from benchmarks.calibration.reports import claims, results_of, tally_of
from runfit.arrays import stream
from runfit.verdicts import CLAIM_LEVEL

REPLICATES = 2_000

RUNS = 1200
DEVICES = np.array([0.55, 0.25, 0.15, 0.04, 0.01])
SHARES = 1 / np.arange(1, 15) ** 1.7 / np.sum(1 / np.arange(1, 15) ** 1.7)
TARGETS = {
    "coverage of the 6 leading shares": (0.92, 0.98),
    "coverage of those shares per group": (0.92, 0.99),
    "test rejects at 5%": (0.03, 0.07),
    "false claims": (0, CLAIM_LEVEL),
    "power": (0.8, 1),
}
# Players, the correlation of a player's causes, whether each keeps to one device, and the
# factor on the second cause on the second device.
CASES = {
    "independent runs": (None, 0, False, 1),
    "300 players with one device each": (300, 0.2, True, 1),
    "40 players with one device each": (40, 0.2, True, 1),
    "40 players who switch devices": (40, 0.2, False, 1),
    "8 players with one device each": (8, 0.2, True, 1),
    "independent runs, one cause 2.5 times as likely": (None, 0, False, 2.5),
    "100 players who switch, one cause 4 times as likely": (100, 0.05, False, 4),
}


def replicate(rng, players, correlation, loyal, factor):
    device = rng.choice(len(DEVICES), RUNS, p=DEVICES)
    player, chances = None, np.tile(SHARES, (RUNS, 1))
    if players:
        player = busy_players(rng, RUNS, players)
        chances = rng.dirichlet(SHARES * (1 / correlation - 1), players)[player]
        device = device[player] if loyal else device
    chances[device == 1, 1] *= factor
    cause = draw_categories(rng, chances / chances.sum(axis=1, keepdims=True))
    tallies = tally_of(np.ones(RUNS), cause=cause, device=device, player=player)
    results = results_of(tallies, "causes", seed=int(rng.integers(2**31)))
    tables, claimed = results.tables, claims(results).height > 0
    if factor != 1:
        return {"power": claimed}

    def coverage(table):
        rows = tables[table].with_columns(pl.col("cause").cast(int)).filter(pl.col("cause") < 6)
        return covered(rows, SHARES[rows["cause"]])

    if players and players < 10:  # too few for any interval to hold under so skewed a habit
        return {"false claims": claimed}
    return {
        "coverage of the 6 leading shares": coverage("causes"),
        "coverage of those shares per group": coverage("causes_by_group"),
        "test rejects at 5%": tables["cause_tests"]["p_value"].fill_null(1).item() <= 0.05,
        "false claims": claimed,
    }


def study(replicates: int, seed: int) -> list[dict]:
    rows = []
    for case, settings in CASES.items():
        rng = stream(seed, "causes", case)
        rows += summarise(case, [replicate(rng, *settings) for _ in range(replicates)], TARGETS)
    return rows
