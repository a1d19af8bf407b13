"""Seeded samples that stand in for the runs of a large data set, and for each player's runs.

Runs are drawn by their positions among the kept rows, so that blank lines, titles and the split
into files change nothing, and a new day's runs leave most of the draw as it was.
"""

import numpy as np
import polars as pl

from runfit.tallies.runs import Roster

SAMPLE_RUNS = 100_000
# A player with more runs than this is more likely to be sampled, and has their runs thinned.
_RUNS_PER_PLAYER = 16


def draw_runs(
    runs: pl.DataFrame, roster: Roster | None, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """About SAMPLE_RUNS runs, each equally likely, and one of each player who has none there."""
    share = min(SAMPLE_RUNS / runs.height, 1.0)
    lucky = pl.col("ticket") / 2.0**64 * pl.col("pair_weight") <= 1
    if roster is None:
        ticketed = runs.lazy().with_columns(pair_weight=1.0, ticket=pl.col("player").hash(seed + 1))
        return ticketed.filter(pl.col("ticket") / 2.0**64 <= share).collect(), runs.clear()

    played = roster.played
    chance = np.minimum(share * np.maximum(played / _RUNS_PER_PLAYER, 1), 1)
    chosen = np.arange(0.5, len(played)) < chance * len(played)
    rows = np.sort(roster.order[np.repeat(chosen, played)])
    weight = chance[runs["player"].to_numpy()[rows]] / share
    ticket = pl.Series(rows).hash(seed + 1)
    sample = runs[rows].with_columns(pair_weight=weight, ticket=ticket).filter(lucky)
    stand_ins = roster.order[roster.starts + (roster.keys % played).astype(np.uint32)]
    return sample, runs[np.delete(stand_ins, sample["player"])]


def one_per_player(sample: pl.DataFrame, *within: str) -> pl.DataFrame:
    """Each player's run with the lowest ticket, in each group of these label columns."""
    return sample.filter(pl.col("ticket") == pl.col("ticket").min().over("player", *within))
