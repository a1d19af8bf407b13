"""Sums of scores per day and cause.

Sums of doubles depend on how threads and files split the rows; sums of integers do not. So scores
are added as integers, apart for each band of 16 doublings, where a huge one cannot swamp the rest.
"""

import numpy as np
import polars as pl

from runfit.tallies.merging import LABEL_BITS, merge

_UNIT = 2**52  # the lowest bit of a double's exponent
_BAND_DOUBLINGS = 16
_BIAS = 1023
_DAY = 86_400 * 10**6
_DAYS_BEFORE_1970 = 2**23  # added, since keys cannot be negative
_SUMS = ("total", "total_squares")
_SCHEMA = {"day": pl.Date, "cause": pl.String, "runs": pl.Int64} | dict.fromkeys(_SUMS, pl.Float64)


def add_days(old: pl.DataFrame, rows: pl.LazyFrame, cause: pl.Expr) -> pl.LazyFrame:
    bits, width = pl.col("score").abs().reinterpret(dtype=pl.UInt64), _BAND_DOUBLINGS * _UNIT
    within = ((bits & (width - 1)) + _BIAS * _UNIT).reinterpret(dtype=pl.Float64)
    new = rows.select(
        day=pl.col("time").dt.epoch("us") // _DAY + _DAYS_BEFORE_1970,
        cause=cause,
        band=bits // width,
        total=(within * _UNIT).cast(pl.Int128),
        total_squares=(within * within * _UNIT).cast(pl.Int128),
    )
    return merge(old, new, {"day": 24, "band": 7, "cause": LABEL_BITS}, _SUMS).drop_nulls("day")


def day_totals(bands: pl.DataFrame) -> pl.DataFrame:
    """day, cause, runs, total, total_squares, from the result of `add_days`."""
    if not bands.height:
        return pl.DataFrame(schema=_SCHEMA)
    bands = bands.with_columns(pl.col("day") - _DAYS_BEFORE_1970).cast(pl.Schema(_SCHEMA))
    bands = bands.sort("day", "cause", "band")
    starts = bands.select(pl.struct("day", "cause").is_first_distinct().arg_true()).to_series()
    band = bands["band"].to_numpy().astype(int)
    # Zeros are the lowest band.
    scale = np.ldexp(np.sign(band).astype(float), band * _BAND_DOUBLINGS - _BIAS)
    columns = {
        "runs": bands["runs"].to_numpy(),
        "total": bands["total"].to_numpy() / _UNIT * scale,
        "total_squares": bands["total_squares"].to_numpy() / _UNIT * scale * scale,
    }
    added = {name: np.add.reduceat(values, starts.to_numpy()) for name, values in columns.items()}
    return bands[starts].select("day", "cause", **added)
