"""Shares as the report gives them: the recorded one, with the range of the true one."""

import polars as pl

from runfit.report.listing import ranged
from runfit.results import Results

LEADING = 3  # causes shown for each group


def with_share(rows: pl.DataFrame, count: str, total: pl.Expr) -> pl.DataFrame:
    share = pl.col(count) / total
    lower, upper = pl.min_horizontal("lower", share), pl.max_horizontal("upper", share)
    lower = pl.when(lower > share / 100).then(lower).otherwise(0.0)  # as good as nothing
    rows = rows.with_columns(estimate=share, lower=lower, upper=upper)
    return rows.with_columns(share=ranged())


def cause_shares(results: Results) -> pl.DataFrame:
    return with_share(results.tables["causes"], "n", pl.col("n").sum())


def win_rates(results: Results, grouping: str) -> pl.DataFrame:
    """The largest group first."""
    rows = with_share(results.tables["wins"].filter(grouping=grouping), "won", pl.col("n"))
    return rows.sort("n", descending=True, maintain_order=True)


def group_shares(results: Results, grouping: str) -> pl.DataFrame:
    """The largest group first, and each group's causes by their `place` in it, from 0."""
    rows = results.tables["causes_by_group"].filter(grouping=grouping)
    rows = rows.sort("runs", "group", "n", descending=[True, False, True], maintain_order=True)
    rows = rows.with_columns(place=pl.int_range(pl.len()).over("group"))
    return with_share(rows, "n", pl.col("runs"))


def among(results: Results) -> str:
    """What the shares of causes are shares of."""
    return "runs that were not won" if results.tables["wins"].height else "runs"
