"""Many runs counted once, in an array by score and all labels, which is faster than hashing."""

import math
from typing import Any

import numpy as np
import polars as pl

from runfit.tallies.dealing import in_batches

_LARGEST_TABLE = 4_000_000  # cells times combinations of labels


def cross_tabulate(
    rows: pl.LazyFrame, dropped: int, labels: list[str], flags: list[str]
) -> pl.DataFrame | None:
    """cell, the labels, runs, the flags' sums, low and high; None if the array would be too large.

    A cell is a score without its last `dropped` bits.
    """
    kinds: Any = rows.collect_schema()
    cell = pl.col("score").reinterpret(dtype=pl.Int64) // 2**dropped
    found = rows.select(cell.unique().sort()).collect(engine="streaming").to_series().to_numpy()
    shape = (len(found), *(len(kinds[name].categories) for name in labels))
    if (size := math.prod(shape)) > _LARGEST_TABLE:
        return None
    place = np.zeros(found[-1] + 1, np.int32)  # the pages that stay untouched take no memory
    place[found] = np.arange(len(found))
    counts = {name: np.zeros(size, np.int64) for name in ("runs", "inside", *flags)}
    low, high = np.full(size, np.inf), np.zeros(size)

    def add(batch: pl.DataFrame) -> None:
        score = batch["score"].to_numpy()
        at = place.take(score.view(int) >> dropped)
        for name, span in zip(labels, shape[1:], strict=True):
            at = at * span + batch[name].to_physical().to_numpy()
        np.add.at(counts["runs"], at, 1)
        for name in flags:
            np.add.at(counts[name], at[batch[name].to_numpy()], 1)
        # Most whole scores lie at their cell's edge, and need no further look.
        inside = np.flatnonzero(score.view(int) & (2**dropped - 1))
        np.add.at(counts["inside"], at[inside], 1)
        np.minimum.at(low, at[inside], score[inside])
        np.maximum.at(high, at[inside], score[inside])

    in_batches(rows.select("score", *flags, *labels), add)
    filled = np.flatnonzero(counts["runs"])
    table = {name: each[filled] for name, each in counts.items()}
    cells, *codes = np.unravel_index(filled, shape)
    edge = (found[cells] << dropped).view(float)
    named = (pl.Series(name, kinds[name].categories, kinds[name]) for name in labels)
    return pl.DataFrame(table).with_columns(
        *map(pl.Series.gather, named, codes),
        cell=found[cells],
        low=np.where(table["runs"] > table["inside"], edge, low[filled]),
        high=np.maximum(edge, high[filled]),
    )
