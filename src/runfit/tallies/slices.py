"""Aggregation in bounded memory."""

import polars as pl

# A streaming group_by holds the rows of rare keys until the end, so it gets a slice at a time.
SLICE_ROWS = 20_000_000


def aggregate(
    rows: pl.LazyFrame, n: int, keys: list[str], sums: list[str], lows: list[str], highs: list[str]
) -> pl.DataFrame:
    """Per key among `n` rows: the count, as `runs`, and the named columns' sums and extremes."""
    combined = (pl.col(sums).sum(), pl.col(lows).min(), pl.col(highs).max())
    total = pl.DataFrame()
    for start in range(0, n, SLICE_ROWS):
        part = rows.slice(start, SLICE_ROWS).group_by(keys).agg(pl.len().alias("runs"), *combined)
        found = part.collect(engine="streaming")
        if start:
            found = pl.concat([total, found]).group_by(keys).agg(pl.col("runs").sum(), *combined)
        total = found
    return total
