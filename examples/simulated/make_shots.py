"""Write shots.csv: simulated attempts by invented players. No real person took them.

The truths to find: abilities differ around 50%, and only player 07 has a hot hand.

Usage: python make_shots.py [OUTPUT]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from runfit.analyses.streaks.simulate import simulate_attempts
from runfit.arrays import stream

SEED = 2011
PLAYERS, SESSIONS = 30, 4
HOT_PLAYER, HOT_HAND = 7, 0.4


def make_shots() -> pl.DataFrame:
    rng = stream(SEED, "shots")
    abilities = rng.beta(15, 15, PLAYERS)
    attempts = rng.choice([10, 25, 50, 60], size=(PLAYERS, 1), p=[0.15, 0.2, 0.35, 0.3])
    attempts[HOT_PLAYER - 1] = 60
    hot_hand = np.where(np.arange(1, PLAYERS + 1) == HOT_PLAYER, HOT_HAND, 0)
    shots = simulate_attempts(abilities, attempts, sessions=SESSIONS, hot_hand=hot_hand, seed=SEED)
    return shots.with_columns(pl.col("made").cast(pl.Int8))


if __name__ == "__main__":
    make_shots().write_csv(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("shots.csv"))
