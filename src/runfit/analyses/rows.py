"""Typed tables from rows of plain values."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

Row = tuple[Any, ...]

INTERVAL = dict.fromkeys(("estimate", "lower", "upper"), float)


def table_of(schema: Mapping[str, type], rows: Iterable[Row]) -> pl.DataFrame:
    """A number that is not finite becomes null."""
    table = pl.DataFrame(list(rows), schema=dict(schema), orient="row")
    numbers = pl.col(pl.Float64)
    return table.with_columns(pl.when(numbers.is_finite()).then(numbers))
