"""The layout of the table `groups`, which both models of groups write to."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from runfit.analyses.declaration import INTERVAL
from runfit.analyses.groups import GROUPS
from runfit.arrays import Floats


def group_rows(
    model: str,
    groups: pl.DataFrame,
    intervals: Mapping[str, Floats],
    status: Mapping[str, ArrayLike],
) -> pl.DataFrame:
    """A row per quantity and row of `groups`: grouping, group, n and effective_draws."""
    ends = np.stack(list(intervals.values()), axis=1).reshape(-1, 3)
    rows = groups[np.arange(groups.height).repeat(len(intervals))].with_columns(
        **dict(zip(INTERVAL, ends.T, strict=True)),
        model=pl.lit(model),
        quantity=pl.Series(list(intervals) * groups.height),
        status=np.stack([status[quantity] for quantity in intervals], axis=1).ravel(),
    )
    return GROUPS.from_frames([rows])
