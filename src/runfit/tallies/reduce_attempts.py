"""Attempts as counts per player, level, day and group."""

import io

import polars as pl

from runfit.labels import MISSING, group_column
from runfit.ordering import natural_order
from runfit.tallies.play import label
from runfit.tallies.streaks import GROUP_SIZES


def with_labels(rows: pl.LazyFrame, groups: list[str]) -> tuple[pl.LazyFrame, pl.DataFrame]:
    """The columns that are tallied, with labels as Enums; and the attempts in each group."""
    present = rows.collect_schema()
    size = (pl.col("tries").sum() if "tries" in present else pl.len()).cast(pl.Int64)
    labels, sizes = {}, [GROUP_SIZES.to_frame()]
    for name in groups:
        column = group_column(name, "attempts")
        counts = rows.group_by(column).agg(n=size).collect(engine="streaming")
        counts = counts.select(grouping=pl.lit(name), group=label(column), n="n")
        order = pl.Enum(natural_order(counts["group"]))
        labels[f"by:{name}"] = label(column).cast(order)
        sizes.append(counts.sort(pl.col("group").cast(order)))
    if "level" in present:
        levels = rows.select("level").unique().select(label("level")).collect(engine="streaming")
        named = natural_order(set(levels["level"]) - {MISSING})
        labels["level"] = label("level").cast(pl.Enum([*named, MISSING]))
    roles = ("player", "made", "tries", "session", "order", "time")
    return rows.select(*(name for name in roles if name in present), **labels), pl.concat(sizes)


def count_cells(rows: pl.DataFrame, *, has_players: bool) -> pl.DataFrame:
    """`StreakTallies.cells` of a batch in order of play."""
    made, place = pl.col("made"), pl.int_range(pl.len(), dtype=pl.UInt32)
    keys = ["player", *(["level"] if "level" in rows else [])]
    cells = rows.lazy().with_columns(
        made.cast(pl.Int64), tries=pl.col("tries") if "tries" in rows else pl.lit(1, pl.Int64)
    )
    counts = ["made", "tries"]
    if "level" in rows:
        counts.append("to_pass")
        passed = pl.when(made > 0).then("place").min().over(keys)
        # A count does not say which of its tries passed, so several passes share them equally.
        own = (pl.col("tries") + made - 1) // made
        to_pass = pl.when(pl.col("place") > pl.col("passed")).then(0).when(made > 0).then(own)
        cells = cells.with_columns(place=place).with_columns(passed=passed)
        cells = cells.with_columns(to_pass=to_pass.otherwise("tries"))
    if "time" in rows:
        keys.append("day")
        cells = cells.with_columns(day=pl.col("time").dt.date())
    keys += [name for name in rows.columns if name.startswith("by:")]
    if not has_players:
        return cells.with_columns(player=place).select(*keys, *counts).collect()
    return cells.group_by(keys, maintain_order=True).agg(pl.col(counts).sum()).collect()


def packed(cells: pl.DataFrame) -> pl.LazyFrame:
    """The same rows in a tenth of the memory."""
    cells.write_parquet(buffer := io.BytesIO(), compression_level=1, statistics=False)
    return pl.scan_parquet(buffer.getvalue())
