"""Seeded samples that stand in for the runs of a large data set, and for each player's runs.

Runs are drawn by their positions among the kept rows, so that blank lines, titles and the split
into files change nothing, and a new day's runs leave most of the draw as it was.
"""

import numpy as np
import polars as pl

SAMPLE_RUNS = 100_000
# A player with more runs than this is more likely to be sampled, and has their runs thinned.
_RUNS_PER_PLAYER = 16


def draw_runs(
    runs: pl.DataFrame, roster: pl.DataFrame | None, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """About SAMPLE_RUNS runs, each equally likely, and one of each player who has none there."""
    share = min(SAMPLE_RUNS / runs.height, 1.0)
    lucky = pl.col("ticket") / 2.0**64 * pl.col("pair_weight") <= 1
    if roster is None:
        ticketed = runs.lazy().with_columns(pair_weight=1.0, ticket=pl.col("player").hash(seed + 1))
        return ticketed.filter(pl.col("ticket") / 2.0**64 <= share).collect(), runs.clear()

    keys, played = (each.to_numpy() for each in roster.drop_nulls().select("key", "played"))
    starts = played.cumsum() - played
    chance = np.minimum(share * np.maximum(played / _RUNS_PER_PLAYER, 1), 1)
    chosen = np.arange(0.5, len(played)) < chance * len(played)
    drawn = runs.filter(chosen.repeat(played))
    weight = chance[drawn["player"].to_numpy()] / share
    sample = drawn.with_columns(pair_weight=weight, ticket=pl.col("row").hash(seed + 1))
    sample = sample.filter(lucky).sort("row").drop("row")
    return sample, runs.drop("row")[np.delete(starts + keys % played, sample["player"])]


def one_per_player(sample: pl.DataFrame, *within: str) -> pl.DataFrame:
    """Each player's run with the lowest ticket, in each group of these label columns."""
    return sample.filter(pl.col("ticket") == pl.col("ticket").min().over("player", *within))
