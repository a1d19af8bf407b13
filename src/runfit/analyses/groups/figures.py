"""The scores at which each cause ends runs."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.figure import Figure

from runfit.analyses.groups.views import by_group, compared_groupings
from runfit.report import style
from runfit.report.style import Chart
from runfit.results import Results

_LOG_FROM = 30  # the ratio of an axis's end to the middle row's median


def charts(results: Results) -> Iterator[Chart]:
    if results.cause is None or results.cause not in compared_groupings(results):
        return
    causes = by_group(results, results.cause).drop_nulls("median")
    shown = causes.head(style.MOST_ROWS).sort("median", "group")
    caption = "Bars span the middle half of each cause's runs, and dots are their recorded medians."
    if min(shown["p25"]) == 0:
        caption += " Scores of 0 are drawn at the left end."
    if causes.height > shown.height:
        caption += f" These are the {shown.height} most common of {causes.height:,} causes."
    title = f"Where runs end, by {results.label(results.cause)}"
    draw = partial(_quartiles, results, shown)
    yield Chart(f"groups-{results.cause}", "cause-scores", title, caption, draw)


def _quartiles(results: Results, rows: pl.DataFrame) -> Figure:
    figure, (axes,) = style.canvas(style.rows_height(rows.height))
    ends = rows["p25", "median", "p75"].to_numpy()
    if 0 < _LOG_FROM * ends[rows.height // 2, 1] < ends.max():
        axes.set_xscale("log")
        ends = ends.clip(ends[ends > 0].min() / 2)  # a score of 0 goes at the left end
    axes.hlines(range(rows.height), ends[:, 0], ends[:, 2], color=style.PALE, lw=10)
    axes.plot(ends[:, 1], range(rows.height), "o", color=style.INK, ms=5)
    style.label_rows(axes, list(map(style.shorten, rows["group"])))
    axes.set_xlabel(results.score_axis)
    style.score_ticks(axes.xaxis, results, most=4)
    return figure
