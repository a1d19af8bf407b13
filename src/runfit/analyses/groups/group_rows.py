"""The layout of the table `groups`, which both models of groups write to."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from runfit.arrays import Floats


def interval_columns(ends: Floats, prefix: str = "") -> list[pl.Series]:
    """`estimate`, `lower` and `upper` from the last axis, with null for what is not finite."""
    flat = np.where(np.isfinite(ends), ends, np.nan).reshape(-1, 3)
    names = ("estimate", "lower", "upper")
    return [pl.Series(prefix + name, flat[:, i], nan_to_null=True) for i, name in enumerate(names)]


def group_rows(
    model: str,
    moments: pl.DataFrame,
    n: ArrayLike,
    intervals: Mapping[str, Floats],
    status: Mapping[str, ArrayLike],
    effective_draws: ArrayLike,
) -> pl.DataFrame:
    """A row per group of `moments` and quantity. `n` counts the runs that the model used."""
    groups, quantities = moments.height, len(intervals)

    def per_row(values: ArrayLike) -> Floats:
        return np.repeat(np.broadcast_to(values, groups), quantities)

    statuses = [np.broadcast_to(status[quantity], groups) for quantity in intervals]
    return moments[np.repeat(np.arange(groups), quantities)].select(
        pl.lit(model).alias("model"),
        "grouping",
        "group",
        pl.Series("n", per_row(n), pl.Int64),
        pl.Series("quantity", list(intervals) * groups),
        *interval_columns(np.stack(list(intervals.values()), axis=1)),
        pl.Series("status", np.stack(statuses, axis=1).ravel()),
        pl.Series("effective_draws", per_row(effective_draws)).cast(pl.Int64),
    )
