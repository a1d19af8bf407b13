"""Adding rows to earlier counts."""

from collections.abc import Sequence
from itertools import accumulate

import polars as pl

LABEL_BITS = 32  # of a Categorical's code


def merge(
    old: pl.DataFrame,
    rows: pl.LazyFrame,
    keys: dict[str, int],
    sums: Sequence[str] = (),
    lows: Sequence[str] = (),
    highs: Sequence[str] = (),
) -> pl.LazyFrame:
    """Per key: the count, as `runs`, and the named columns' sums and extremes.

    `keys` are labels, or integers from 0 up, with the bits that each needs. `old` is an earlier
    result, or empty. Sums must be of integers, which any order adds up alike.
    """
    combined = (pl.col(sums).sum(), pl.col(lows).min(), pl.col(highs).max())
    by, restored = _packed(keys, rows.collect_schema())
    total = rows.group_by(by).agg(pl.len().cast(pl.Int64).alias("runs"), *combined)
    if old.height:
        earlier = old.lazy().select(*by, "runs", *sums, *lows, *highs)
        names = [key.meta.output_name() for key in by]
        total = pl.concat([earlier, total]).group_by(names).agg(pl.col("runs").sum(), *combined)
    return total.select(*restored, "runs", *sums, *lows, *highs)


def _packed(keys: dict[str, int], schema: pl.Schema) -> tuple[list[pl.Expr], list[pl.Expr]]:
    """What to group by, and how to get the keys back. One number groups faster than several."""
    if len(keys) == 1 or sum(keys.values()) > 64:
        return [*map(pl.col, keys)], [*map(pl.col, keys)]
    packed, restored = pl.lit(0, pl.UInt64), []
    for (name, bits), shift in zip(keys.items(), accumulate([0, *keys.values()]), strict=False):
        packed += pl.col(name).to_physical().cast(pl.UInt64, strict=False) * 2**shift
        code, kind = (pl.col("key") // 2**shift % 2**bits).alias(name), schema[name]
        restored.append(
            code.cast(pl.UInt32).cat.to(kind) if kind == pl.Categorical else code.cast(kind)
        )
    return [packed.alias("key")], restored
