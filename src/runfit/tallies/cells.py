"""Counts per score and group, binned where there are too many distinct scores.

Bins come from dropping the low bits of a double, which spaces them evenly on a log scale within
each doubling, and lets fine bins nest exactly in coarse ones.
"""

import numpy as np
import polars as pl

from runfit.arrays import Floats, Ints, changes
from runfit.labels import ALL
from runfit.tallies.counting import count_by, label_bits
from runfit.tallies.crosstab import cross_tabulate

MOST_SCORES = 10_000
MOST_EXACT_ROWS = 2_000_000
MOST_HASHED = 100_000  # distinct scores; sorting more takes a quarter of the memory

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


def count_cells(rows: pl.LazyFrame, n: int, label: str | None) -> pl.DataFrame:
    """group, cell, the COUNTS and the range of scores counted, in order; `n` sets how fine."""
    score, group = pl.col("score"), pl.col(label) if label else pl.lit(ALL, pl.Enum([ALL]))
    if _are_sorted_to_count(rows, n):
        each = rows.select(score, *flags_in(rows), group=group).collect()
        cells = _in_order(each.with_columns(runs=1))
        cells = _add_up(cells, _starts(cells["group"], cells["score"]))
        return with_counts(cells.with_columns(cell=_cell(n), low=score, high=score))
    cells = with_counts(_count(rows, n, [label] if label else []).with_columns(group=group))
    return _in_order(cells.with_columns(score=pl.col("low") + (pl.col("high") - pl.col("low")) / 2))


def condensed(rows: pl.LazyFrame, n: int, labels: list[str]) -> pl.LazyFrame:
    """The runs in the form that is quickest to count again for each label."""
    if n <= MOST_EXACT_ROWS:
        return rows.sort("score").collect().lazy() if _are_sorted_to_count(rows, n) else rows
    table = cross_tabulate(rows, _dropped_bits(n), labels, flags_in(rows))
    return rows if table is None else table.lazy()


def _count(rows: pl.LazyFrame, n: int, labels: list[str]) -> pl.DataFrame:
    if "cell" not in rows.collect_schema():
        rows = rows.with_columns(cell=_cell(n), low="score", high="score")
    keys = {"cell": 63 - _dropped_bits(n)} | label_bits(rows, *labels)
    return count_by(rows, n, keys, flags_in(rows), lows=["low"], highs=["high"])


def _dropped_bits(n: int) -> int:
    return 0 if n <= MOST_EXACT_ROWS else _MANTISSA_BITS - _STREAMING_BITS


def _cell(n: int) -> pl.Expr:
    return pl.col("score").reinterpret(dtype=pl.UInt64) // 2 ** _dropped_bits(n)


def _are_sorted_to_count(rows: pl.LazyFrame, n: int) -> bool:
    distinct = rows.head(2 * MOST_HASHED).select(pl.col("score").approx_n_unique())
    return MOST_HASHED < n <= MOST_EXACT_ROWS and distinct.collect().item() > MOST_HASHED


def _in_order(cells: pl.DataFrame) -> pl.DataFrame:
    order = cells["score"].arg_sort().to_numpy()
    return cells[order[cells["group"].to_physical().to_numpy()[order].argsort(kind="stable")]]


def _starts(*keys: pl.Series) -> Ints:
    """The rows at which any of these columns changes."""
    return np.flatnonzero(changes(*(key.to_physical().to_numpy() for key in keys)))


def _add_up(cells: pl.DataFrame, starts: Ints) -> pl.DataFrame:
    """The first row of each stretch, with the COUNTS of all its rows."""
    counts = {name: cells[name].to_numpy() for name in COUNTS if name in cells}
    sums = {name: np.add.reduceat(each, starts, dtype=np.int64) for name, each in counts.items()}
    return cells.drop(counts)[starts].with_columns(**sums)


def with_counts(counted: pl.DataFrame) -> pl.DataFrame:
    absent = [pl.lit(0).alias(flag) for flag in FLAGS if flag not in counted]
    return counted.with_columns(absent).cast(dict.fromkeys(COUNTS, pl.Int64))


def moments(cells: pl.DataFrame) -> pl.DataFrame:
    """Each group's sums, added in a fixed order so that they do not depend on the core count."""
    starts = _starts(cells["grouping"], cells["group"])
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
    place = grid["cell"].to_numpy().searchsorted(cells["cell"].to_numpy())
    starts = _starts(cells["group"], grid["score"].gather(place))
    merged = _add_up(cells.select("grouping", "group", *COUNTS), starts)
    labels = pl.col("grouping", "group").cast(pl.Categorical)
    return merged.select(labels, *grid.drop("cell")[place[starts]], *COUNTS)
