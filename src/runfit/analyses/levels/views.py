"""The rows that the findings, the figure and the section all show."""

import polars as pl

from runfit.analyses.levels import Quantity
from runfit.results import Results


def quantity(results: Results, name: Quantity) -> pl.DataFrame:
    return results.tables["levels"].filter(quantity=name.value)


def rates(results: Results) -> tuple[pl.DataFrame, bool]:
    """The pass rates to go by, and whether they are the median player's."""
    modelled = quantity(results, Quantity.MEDIAN_PLAYER)
    return (modelled, True) if modelled.height else (quantity(results, Quantity.PASS_RATE), False)


def hardest(results: Results) -> pl.DataFrame:
    """By the most that the rate can be, so that a level with few attempts does not lead."""
    return rates(results)[0].sort("upper", "estimate", nulls_last=True, maintain_order=True)


def walls(results: Results) -> pl.DataFrame:
    """The highest first."""
    counts = quantity(results, Quantity.PASS_RATE).select(
        "level", "count", "attempts", recorded="estimate"
    )
    found = results.tables["level_walls"].filter("wall").join(counts, on="level")
    return found.sort("estimate", "level", descending=True)


def losses(results: Results) -> pl.DataFrame:
    """By the least share that surely leaves, so that a level with few players does not lead."""
    left = quantity(results, Quantity.LEFT)
    wall = pl.col("level").is_in(walls(results)["level"].to_list())
    return left.with_columns(wall=wall).sort(
        "lower", descending=True, nulls_last=True, maintain_order=True
    )


def changes(results: Results) -> pl.DataFrame:
    return results.tables["level_changes"].with_columns(
        before=pl.col("passes_before") / pl.col("attempts_before"),
        after=pl.col("passes_after") / pl.col("attempts_after"),
    )
