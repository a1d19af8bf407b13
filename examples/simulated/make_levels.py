"""Write levels.csv: a simulated game of levels, played by invented players.

The truths to find: levels 7 and 16 are walls, level 7 was made easier on 2026-02-01, level 11 loses
players without being hard, and the variant `hints` makes every level a little easier.

Usage: python make_levels.py [OUTPUT]
"""

import sys
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from runfit.arrays import stream

SEED = 2011
PLAYERS, LEVELS, DAYS = 600, 20, 60
START, PATCH = date(2026, 1, 1), date(2026, 2, 1)
WALLS = {7: 2.6, 16: 2.0}  # added to the difficulty, in log odds
EASED_LEVEL, EASED_BY = 7, 1.2
DULL_LEVEL, DULL_QUITS = 11, 0.2
HINTS, QUITS, DAY_ENDS = 0.4, 0.03, 0.1


def play(rng: np.random.Generator, hints: bool) -> Iterator[tuple[date, int, bool]]:
    skill, level = rng.normal(HINTS * hints, 0.7), 1
    day = START + timedelta(int(rng.integers(DAYS)))
    while level <= LEVELS and (day - START).days < DAYS:
        difficulty = level / 10 - 1.5 + WALLS.get(level, 0)
        difficulty -= EASED_BY * (level == EASED_LEVEL and day >= PATCH)
        passed = rng.random() < expit(skill - difficulty)
        yield day, level, passed
        if rng.random() < (DULL_QUITS * (level == DULL_LEVEL) if passed else QUITS):
            return
        level += passed
        day += timedelta(int(rng.random() < DAY_ENDS))


def make_levels() -> pl.DataFrame:
    rng, keys = stream(SEED, "levels"), ["player", "variant", "day", "level"]
    attempts = [
        (player, "hints" if player % 2 else "control", *attempt)
        for player in range(1, PLAYERS + 1)
        for attempt in play(rng, player % 2 == 1)
    ]
    rows = pl.DataFrame(attempts, [*keys, "passed"], orient="row")
    counts = rows.group_by(keys, maintain_order=True)
    return counts.agg(attempts=pl.len(), passes=pl.col("passed").sum())


if __name__ == "__main__":
    make_levels().write_csv(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("levels.csv"))
