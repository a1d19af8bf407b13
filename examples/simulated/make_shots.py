"""Write shots.csv: simulated attempts by invented players. No real person took them.

The truths to find: abilities differ around 50%, and only player 07 has a hot hand.

Usage: python make_shots.py [OUTPUT]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from runfit.arrays import stream

SEED = 2011
PLAYERS, SESSIONS = 30, 4
HOT_PLAYER, HOT_HAND = 7, 0.4


def simulate_attempts(
    abilities: ArrayLike,
    attempts: ArrayLike,
    *,
    sessions: int = 1,
    hot_hand: ArrayLike = 0.0,
    seed: int,
) -> pl.DataFrame:
    """Columns `player`, `session` and `made`, for one player per ability.

    `attempts` is the length of a session: one number, or an array that broadcasts to players ×
    sessions. `hot_hand`, for all or per player, is how much likelier a hit is after a hit than
    after a miss; it leaves the player's overall rate at the ability.
    """
    ability = np.atleast_1d(np.asarray(abilities, np.float64))
    lengths = np.broadcast_to(attempts, (len(ability), sessions)).ravel()
    carry = np.broadcast_to(np.asarray(hot_hand, np.float64), ability.shape)
    if not ((ability >= 0) & (ability <= 1) & (carry >= 0) & (carry <= 1)).all():
        raise ValueError("abilities and hot_hand must lie between 0 and 1")
    if not len(lengths) or lengths.min() < 1:
        raise ValueError("there must be at least one player, session and attempt")
    rng = stream(seed, "attempts")
    player, session = np.divmod(np.repeat(np.arange(len(lengths)), lengths), sessions)
    fresh = rng.random(len(player)) < ability[player]
    # An attempt either repeats the one before it or is drawn afresh.
    repeats = rng.random(len(player)) < carry[player]
    repeats[np.cumsum(lengths) - lengths] = False
    source = np.maximum.accumulate(np.where(repeats, 0, np.arange(len(player))))
    digits = len(str(len(ability)))
    names = pl.Series([f"player {at + 1:0{digits}}" for at in range(len(ability))])
    return pl.DataFrame(
        {
            "player": names.gather(player),
            "session": pl.Series(session + 1).cast(pl.String),
            "made": fresh[source],
        }
    )


def list_streaks(attempts: pl.DataFrame, *, zeros_recorded: bool = False) -> pl.DataFrame:
    """Columns `player`, `length` and `unfinished`, from the rows of `simulate_attempts`."""
    made = pl.col("made")
    session = pl.struct("player", "session").rle_id()
    opens = (session != session.shift()) | ~made.shift()
    return (
        attempts.group_by(streak=opens.fill_null(True).cum_sum(), maintain_order=True)
        .agg(pl.col("player").first(), length=made.sum().cast(pl.Int64), unfinished=made.last())
        .filter(pl.col("length") >= (0 if zeros_recorded else 1))
        .drop("streak")
    )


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
