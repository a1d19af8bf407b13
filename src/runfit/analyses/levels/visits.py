"""A visit is all of one player's tries at one level."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from runfit.labels import MISSING

_CELLS_AT_ONCE = 500_000


def whole_players(cells: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """The cells that have a level, which is now its number, a batch of whole players at a time."""
    sizes = cells.group_by("player").len().sort("player").collect(engine="streaming")
    ends = sizes["len"].cum_sum().to_numpy()
    cuts = ends[np.flatnonzero(np.diff(ends // _CELLS_AT_ONCE))]
    for start, end in pairwise([0, *cuts.tolist(), int(ends[-1])]):
        batch = cells.slice(start, end - start).collect().filter(pl.col("level") != MISSING)
        if batch.height:
            yield batch.with_columns(pl.col("level").to_physical().cast(pl.Int32))


def visits_of(cells: pl.DataFrame) -> pl.DataFrame:
    """With times, `day` and `first_*` are of arrival, and `ended` of the first pass or `last`."""
    columns = [pl.col("made", "tries", "to_pass").sum()]
    if cells.width == len(("player", "level", "made", "tries", "to_pass")):
        return cells
    if "day" in cells:
        columns += [pl.col("day").first(), pl.col("made", "tries").first().name.prefix("first_")]
        ended = pl.when(pl.col("to_pass") > 0).then("day").max()
        columns += [ended.alias("ended"), pl.col("day").max().alias("last")]
    return cells.group_by("player", "level", maintain_order=True).agg(columns)
