"""Counts per score and group, binned where there are too many distinct scores.

Bins come from dropping the low bits of a double, which spaces them evenly on a log scale within
each doubling, and lets fine bins nest exactly in coarse ones.
"""

import numpy as np
import polars as pl

from runfit.arrays import Floats
from runfit.labels import ALL
from runfit.ordering import natural_order
from runfit.tallies.counting import LABEL_BITS, count_by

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


def count_cells(rows: pl.LazyFrame, n: int, label: str | None) -> pl.DataFrame:
    """group, cell, the COUNTS and the range of scores counted, in order; `n` sets how fine."""
    score = pl.col("score")
    dropped = _MANTISSA_BITS - _STREAMING_BITS if n > MOST_EXACT_ROWS else 0
    cell = score.reinterpret(dtype=pl.UInt64) // 2**dropped
    flags = [flag for flag in FLAGS if flag in rows.collect_schema()]
    group = {"group": pl.col(label)} if label else {}
    rows = rows.select(*flags, cell=cell, low=score, high=score, **group)
    keys = {"cell": 63 - dropped} | dict.fromkeys(group, LABEL_BITS)
    cells = with_counts(count_by(rows, n, keys, flags, lows=["low"], highs=["high"]))
    labels = (
        cells["group"] if label else pl.repeat(ALL, cells.height, dtype=pl.Categorical, eager=True)
    )
    middle = pl.col("low") + (pl.col("high") - pl.col("low")) / 2
    return cells.with_columns(group=in_natural_order(labels), score=middle).sort("group", "cell")


def with_counts(counted: pl.DataFrame) -> pl.DataFrame:
    absent = [pl.lit(0).alias(flag) for flag in FLAGS if flag not in counted]
    return counted.with_columns(absent).cast(dict.fromkeys(COUNTS, pl.Int64))


def in_natural_order(labels: pl.Series) -> pl.Series:
    return as_enum(labels, pl.Series(natural_order(labels.unique()), dtype=pl.String))


def as_enum(labels: pl.Series, order: pl.Series) -> pl.Series:
    """Categorical labels, recoded by their codes. A cast would look each one up as text."""
    kind, codes = pl.Enum(order), order.cast(labels.dtype).to_physical().to_numpy()
    places = np.zeros(codes.max(initial=0) + 1, np.uint32)
    places[codes] = np.arange(len(codes))
    recoded = pl.Series(labels.name, places).cast(pl.Series(dtype=kind).to_physical().dtype)
    return recoded.gather(labels.to_physical()).cat.to(kind)


def moments(cells: pl.DataFrame) -> pl.DataFrame:
    """Each group's sums, added in a fixed order so that they do not depend on the core count."""
    starts = np.flatnonzero(
        cells.select(
            pl.any_horizontal(pl.col("grouping", "group").rle_id().diff().fill_null(1))
        ).to_series()
    )
    score, runs = cells["score"].to_numpy(), cells["runs"].to_numpy()
    sizes = np.diff(starts, append=len(score))
    n = np.add.reduceat(runs, starts)
    # Measuring from the lowest score gives equal scores exactly their value and no variance.
    above = score - np.repeat(score[starts], sizes)
    mean_above = np.add.reduceat(runs * above, starts) / n
    squares = runs * (above - np.repeat(mean_above, sizes)) ** 2
    return cells[starts].select(
        pl.col("grouping", "group").cast(pl.String),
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
        .cast(dict.fromkeys(("grouping", "group"), pl.String))
    )
