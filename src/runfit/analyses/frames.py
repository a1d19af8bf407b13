"""Between frames and the arrays of the statistics."""

from collections.abc import Iterable
from dataclasses import fields

import numpy as np
import polars as pl

from runfit.arrays import Ints
from runfit.scores.repeats import Panel


def stack(schema: pl.Schema, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One table with exactly these columns, even if there are no parts."""
    typed = (part.select(schema.names()).cast(schema) for part in parts)
    return pl.concat([schema.to_frame(), *typed], rechunk=True)


def codes(labels: pl.Series, known: pl.Series) -> Ints:
    """Each label's position in `known`; others come after the last."""
    positions = labels.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int64)
    return np.asarray(positions.fill_null(len(known)))


def panel_of(sample: pl.DataFrame) -> Panel:
    """The panel of some rows of `ScoreTallies.sample`."""
    return Panel(*(sample[field.name].to_numpy() for field in fields(Panel)))
