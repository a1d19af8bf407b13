"""The hot hand after each length of run."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.figure import Figure

from runfit.formatting import POINTS
from runfit.report import style
from runfit.results import Results


def charts(results: Results) -> Iterator[style.Chart]:
    pooled = results.tables["hot_hand_pooled"].drop_nulls("estimate")
    if pooled.height:
        yield style.Chart(
            "hot_hand",
            "hot_hand",
            "Success after hits, less success after misses",
            "Right of the line is a hot hand. Go by the estimate and its range.",
            partial(_draw, pooled),
        )


def _draw(pooled: pl.DataFrame) -> Figure:
    rows = pooled.with_columns(label=pl.format("after {} in a row", "k"), recorded="raw")
    figure, axes = style.estimates(rows, POINTS, "difference (percentage points)", ranges=True)
    axes.axvline(0, color=style.GREY, lw=1)
    style.ticks(axes.xaxis, POINTS)
    return figure
