"""Adding rows to earlier counts."""

from collections.abc import Sequence

import polars as pl


def merge(
    old: pl.DataFrame,
    rows: pl.LazyFrame,
    keys: Sequence[str | pl.Expr],
    sums: Sequence[str] = (),
    lows: Sequence[str] = (),
    highs: Sequence[str] = (),
) -> pl.LazyFrame:
    """Per key: the count, as `runs`, and the named columns' sums and extremes.

    `old` is an earlier result, or empty. Sums must be of integers, which any order adds up alike.
    """
    combined = (pl.col(sums).sum(), pl.col(lows).min(), pl.col(highs).max())
    total = rows.group_by(keys).agg(pl.len().cast(pl.Int64).alias("runs"), *combined)
    if not old.height:
        return total
    both = pl.concat([old.lazy().select(total.collect_schema().names()), total])
    return both.group_by(keys).agg(pl.col("runs").sum(), *combined)
