"""Counts of rows by a few keys, in bounded memory."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import polars as pl

# A streaming group_by holds the rows of rare keys until the end, so it gets a slice at a time.
SLICE_ROWS = 20_000_000


def count_by(
    rows: pl.LazyFrame,
    n: int,
    keys: dict[str, int],
    sums: Sequence[str] = (),
    lows: Sequence[str] = (),
    highs: Sequence[str] = (),
) -> pl.DataFrame:
    """Per key: the count of these `n` rows, as `runs`, and the named columns' sums and extremes.

    `keys` are Enums, or integers from 0 up, with the bits that each needs. Sums must be of
    integers, which add up alike in any order. Rows that are counts already have `runs` too.
    """
    schema = rows.collect_schema()
    runs = pl.col("runs").sum() if "runs" in schema else pl.len().cast(pl.Int64).alias("runs")
    combined = (pl.col(sums).sum(), pl.col(lows).min(), pl.col(highs).max())
    key, restored = _packed(keys, schema)
    total = pl.DataFrame()
    for start in range(0, max(n, 1), SLICE_ROWS):
        part = rows.slice(start, SLICE_ROWS).group_by(key).agg(runs, *combined)
        if start:
            names = [each.meta.output_name() for each in key]
            both = pl.concat([total.lazy(), part]).group_by(names)
            part = both.agg(pl.col("runs").sum(), *combined)
        total = part.collect(engine="streaming")
    return total.select(*restored, "runs", *sums, *lows, *highs)


def label_bits(rows: pl.LazyFrame, *labels: str) -> dict[str, int]:
    """These columns of Enums as `keys`."""
    kinds: Any = rows.collect_schema()
    return {name: len(kinds[name].categories).bit_length() for name in labels}


def _packed(keys: dict[str, int], schema: pl.Schema) -> tuple[list[pl.Expr], list[pl.Expr]]:
    """What to group by, and how to get the keys back. One number groups faster than several."""
    if len(keys) == 1 or sum(keys.values()) > 64:
        return [*map(pl.col, keys)], [*map(pl.col, keys)]
    packed, restored = pl.lit(0, pl.UInt64), []
    for (name, bits), shift in zip(keys.items(), accumulate([0, *keys.values()]), strict=False):
        packed += pl.col(name).to_physical().cast(pl.UInt64, strict=False) * 2**shift
        code, kind = (pl.col("key") // 2**shift % 2**bits).alias(name), schema[name]
        code = code.cast(pl.Series(dtype=kind).to_physical().dtype)
        restored.append(code.cat.to(kind) if kind == pl.Enum else code)
    return [packed.alias("key")], restored
