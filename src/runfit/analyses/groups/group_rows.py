"""The layout of the table `groups`, which both models of groups write to."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from runfit.analyses.groups import GROUPS
from runfit.arrays import Floats


def interval_columns(ends: Floats, prefix: str = "") -> list[pl.Series]:
    """`estimate`, `lower` and `upper` from the last axis, with null for what is not finite."""
    flat = np.where(np.isfinite(ends), ends, np.nan).reshape(-1, 3)
    names = ("estimate", "lower", "upper")
    return [pl.Series(prefix + name, flat[:, i], nan_to_null=True) for i, name in enumerate(names)]


def group_rows(
    model: str,
    groups: pl.DataFrame,
    intervals: Mapping[str, Floats],
    status: Mapping[str, ArrayLike],
) -> pl.DataFrame:
    """A row per quantity and row of `groups`: grouping, group, n and effective_draws."""
    rows = groups[np.arange(groups.height).repeat(len(intervals))].with_columns(
        *interval_columns(np.stack(list(intervals.values()), axis=1)),
        model=pl.lit(model),
        quantity=pl.Series(list(intervals) * groups.height),
        status=np.stack([status[quantity] for quantity in intervals], axis=1).ravel(),
    )
    return GROUPS.from_frames([rows])
