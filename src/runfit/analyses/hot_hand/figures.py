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
            "Right of the line is a hot hand. Go by the estimate and its range: the recorded "
            "difference is off even where there is none.",
            partial(_draw, pooled),
        )


def _draw(pooled: pl.DataFrame) -> Figure:
    figure, (axes,) = style.canvas(1.3 + 0.65 * pooled.height)
    axes.axvline(0, color=style.GREY, lw=1)
    summary = pooled.select("estimate", "lower", "upper")
    style.intervals(axes, *(100 * column for column in summary), label="estimated")
    axes.plot(100 * pooled["raw"], range(pooled.height), "x", color=style.RED, label="recorded")
    backing = {"color": "white", "pad": 0}
    for row, ends in enumerate(summary.rows()):
        axes.text(
            100 * ends[0], row - 0.2, POINTS.ranged(*ends), ha="center", size=11, bbox=backing
        )
    style.label_rows(axes, [f"after {k} in a row" for k in pooled["k"]])
    axes.set(xlabel="difference (percentage points)", xmargin=0.15)
    style.ticks(axes.xaxis)
    figure.legend(loc="outside upper center", ncols=2)
    return figure
