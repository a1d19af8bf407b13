"""Between frames and the arrays of the statistics."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from runfit.arrays import Ints

Row = tuple[Any, ...]

INTERVAL = dict.fromkeys(("estimate", "lower", "upper"), float)


def table_of(schema: Mapping[str, type], rows: Iterable[Row]) -> pl.DataFrame:
    """A number that is not finite becomes null."""
    table = pl.DataFrame(list(rows), schema=dict(schema), orient="row")
    numbers = pl.col(pl.Float64)
    return table.with_columns(pl.when(numbers.is_finite()).then(numbers))


def stack(schema: pl.Schema, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One table with exactly these columns, even if there are no parts."""
    typed = (part.select(schema.names()).cast(schema) for part in parts)
    return pl.concat([schema.to_frame(), *typed], rechunk=True)


def codes(labels: pl.Series, known: pl.Series) -> Ints:
    """Each label's position in `known`; others come after the last."""
    positions = labels.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int64)
    return np.asarray(positions.fill_null(len(known)))
