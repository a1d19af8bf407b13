"""Between frames and the arrays of the statistics."""

import numpy as np
import polars as pl

from runfit.arrays import Ints


def codes(labels: pl.Series, known: pl.Series) -> Ints:
    """Each label's position in `known`; others come after the last."""
    positions = labels.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int64)
    return np.asarray(positions.fill_null(len(known)))
