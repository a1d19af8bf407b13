"""Counts per score and group, binned where there are too many distinct scores.

Bins come from dropping the low bits of a double, which spaces them evenly on a log scale within
each doubling, and lets fine bins nest exactly in coarse ones.
"""

import numpy as np
import polars as pl

from runfit.arrays import Floats
from runfit.labels import ALL
from runfit.ordering import natural_order
from runfit.tallies.merging import LABEL_BITS, merge

MOST_SCORES = 10_000
MOST_EXACT_ROWS = 2_000_000

_MANTISSA_BITS = 52
# Past MOST_EXACT_ROWS, scores that share this many bits are counted together at their midrange.
# That moves a score by under 2^-16 of itself, and no whole number below 65,536.
_STREAMING_BITS = 15
# A bin is at most 2^-10, or 0.1%, of its scores wide.
_FEWEST_BITS = 10

FLAGS = ("censored", "won")
COUNTS = ("runs", *FLAGS)


def flags_in(rows: pl.LazyFrame) -> list[str]:
    return [flag for flag in FLAGS if flag in rows.collect_schema()]


def with_counts(counted: pl.DataFrame) -> pl.DataFrame:
    """With all of COUNTS, and labels as strings."""
    absent = [pl.lit(0).alias(flag) for flag in FLAGS if flag not in counted]
    counts, group = pl.col(COUNTS).cast(pl.Int64), pl.col("group").cast(pl.String)
    return counted.with_columns(absent).with_columns(counts, group)


def count_cells(rows: pl.LazyFrame, label: pl.Expr, n: int, old: pl.DataFrame) -> pl.LazyFrame:
    """Add rows to `old` cells: group, cell, runs, flags and the range of scores counted.

    `n` counts all runs so far, and sets how fine the cells are.
    """
    score, flags = pl.col("score").abs(), flags_in(rows)  # so that −0 is 0
    dropped = _MANTISSA_BITS - _STREAMING_BITS if n > MOST_EXACT_ROWS else 0
    cell = (pl.col("low").reinterpret(dtype=pl.UInt64) // 2**dropped).alias("cell")
    new = rows.select(*flags, group=label, low=score, high=score).with_columns(cell)
    old = old.with_columns(cell) if old.height else old
    keys = {"cell": 63 - dropped, "group": LABEL_BITS}
    return merge(old, new, keys, flags, lows=["low"], highs=["high"])


def stack(cells: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """The groupings' cells in one frame, with those of `all` added up from any of them."""
    cells = {grouping: with_counts(frame) for grouping, frame in cells.items()}
    overall = (
        next(iter(cells.values()))
        .group_by("cell")
        .agg(pl.col(COUNTS).sum(), pl.col("low").min(), pl.col("high").max())
        .with_columns(group=pl.lit(ALL))
    )
    frames = [
        _in_order(frame).with_columns(grouping=pl.lit(grouping))
        for grouping, frame in {ALL: overall, **cells}.items()
    ]
    score = pl.col("low") + (pl.col("high") - pl.col("low")) / 2
    return pl.concat(frames, how="diagonal", rechunk=True).with_columns(score=score)


def _in_order(cells: pl.DataFrame) -> pl.DataFrame:
    # Numbers sort several times faster than text.
    return cells.sort(pl.col("group").cast(pl.Enum(natural_order(cells["group"].unique()))), "cell")


def moments(cells: pl.DataFrame) -> pl.DataFrame:
    """Each group's sums, added in a fixed order so that they do not depend on the core count."""
    starts = np.flatnonzero(
        cells.select(pl.struct("grouping", "group").rle_id().diff().fill_null(1)).to_series()
    )
    score, runs = cells["score"].to_numpy(), cells["runs"].to_numpy()
    sizes = np.diff(starts, append=len(score))
    n = np.add.reduceat(runs, starts)
    # Measuring from the lowest score gives equal scores exactly their value and no variance.
    above = score - np.repeat(score[starts], sizes)
    mean_above = np.add.reduceat(runs * above, starts) / n
    squares = runs * (above - np.repeat(mean_above, sizes)) ** 2
    return cells[starts].select(
        "grouping",
        "group",
        n=n,
        zeros=np.add.reduceat(runs * (score == 0), starts),
        censored=np.add.reduceat(cells["censored"].to_numpy(), starts),
        won=np.add.reduceat(cells["won"].to_numpy(), starts),
        mean=score[starts] + mean_above,
        variance=np.add.reduceat(squares, starts) / n,
        sum_log=np.add.reduceat(runs * np.log(np.where(score > 0, score, 1.0)), starts),
        lowest="low",
        highest=cells["high"].to_numpy()[starts + sizes - 1],
    )


def score_grid(overall: pl.DataFrame, step: float, resolution: float) -> tuple[pl.DataFrame, bool]:
    """The value and interval that stand for each cell, and whether any cells share a bin.

    Scores are multiples of `step`, and were rounded to `resolution`.
    """
    score, runs = overall["score"].to_numpy(), overall["runs"].to_numpy()
    bits = score.view(np.int64)
    merged = bool((overall["low"] < overall["high"]).any())
    binned = merged or (overall["runs"] > overall["censored"]).sum() > MOST_SCORES
    low = high = score
    if binned:
        dropped = _MANTISSA_BITS - _STREAMING_BITS if merged else 0
        while (
            dropped < _MANTISSA_BITS - _FEWEST_BITS
            and np.count_nonzero(np.diff(bits >> dropped)) >= MOST_SCORES
        ):
            dropped += 1
        bins, index = np.unique(bits >> dropped, return_inverse=True)
        score = (np.bincount(index, runs * score) / np.bincount(index, runs))[index]
        low, high = (((bins + end) << dropped).view(np.float64)[index] for end in (0, 1))
        if step:
            low, high = _first_step_from(low, step), _first_step_from(high, step) - step
    lower, upper = np.maximum(low - resolution / 2, 0.0), high + resolution / 2
    return overall.select("cell", score=score, lower=lower, upper=upper), binned


def _first_step_from(edges: Floats, step: float) -> Floats:
    return np.ceil(edges / step * (1 - 1e-14)) * step


def on_grid(cells: pl.DataFrame, grid: pl.DataFrame) -> pl.DataFrame:
    """grouping, group, score, lower, upper, runs, censored, won, in the order of `cells`."""
    return (
        cells.select("grouping", "group", "cell", *COUNTS)
        .join(grid, on="cell", maintain_order="left")
        .group_by("grouping", "group", "score", maintain_order=True)
        .agg(pl.col("lower", "upper").first(), pl.col(COUNTS).sum())
    )
