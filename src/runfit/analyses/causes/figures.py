"""The leading causes, of all runs and of each group."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.figure import Figure

from runfit.analyses.causes.views import LEADING, among, cause_shares, group_shares
from runfit.formatting import PERCENT, counted
from runfit.report import style
from runfit.report.style import Chart
from runfit.results import Results

_MOST_CAUSES, _MOST_GROUPS, _FEWEST_RUNS = 10, 5, 10
_READING = "Bars are recorded shares, and lines are their ranges."


def charts(results: Results) -> Iterator[Chart]:
    causes, axis = cause_shares(results), f"share of {among(results)}"
    if causes.height < 2:
        return
    caption = _READING
    if causes.height > _MOST_CAUSES:
        caption += f" These are the {_MOST_CAUSES} most common of {causes.height:,} causes."
    draw = partial(_bars, [("", style.GREY, causes.head(_MOST_CAUSES))], axis)
    yield Chart("causes", "causes", "How runs end", caption, draw)

    for grouping in results.tables["cause_tests"]["grouping"]:
        cells = group_shares(results, grouping)
        leading = cells.filter(
            pl.col("place") < LEADING, pl.col("n") > 0, pl.col("runs") >= _FEWEST_RUNS
        )
        blocks = []
        for group in leading["group"].unique(maintain_order=True).head(_MOST_GROUPS):
            rows = leading.filter(group=group)
            heading = f"{style.shorten(group, 22, 1)} ({counted(rows['runs'][0], 'run')})"
            blocks.append((heading, style.group_colour(results, grouping, group), rows))
        if len(blocks) > 1:
            groups = cells["group"].n_unique()
            shown = f" These are the {len(blocks)} largest of {groups:,} groups."
            yield Chart(
                f"causes-{grouping}",
                "causes",
                f"Each {results.label(grouping)}'s own leading causes",
                _READING + shown * (groups > len(blocks)),
                partial(_bars, blocks, axis),
            )


def _bars(blocks: list[tuple[str, str, pl.DataFrame]], title: str) -> Figure:
    """Each block has a heading, which may be empty, a colour and its causes."""
    height = sum(rows.height + bool(heading) for heading, _, rows in blocks)
    figure, (axes,) = style.canvas(style.rows_height(height))
    end = 1.3 * max(max(rows["upper"]) for *_, rows in blocks)  # leaves room for the values
    labels: list[str] = []
    for heading, colour, rows in blocks:
        if heading:
            axes.text(0, len(labels) + 0.2, f" {heading}", va="center", size=11, weight="bold")
            labels.append("")
        places = range(len(labels), len(labels) + rows.height)
        axes.barh(places, rows["estimate"], 0.65, color=colour, alpha=0.7)
        axes.hlines(places, rows["lower"], rows["upper"], color=style.INK, lw=1.2)
        for place, share in zip(places, rows["share"], strict=True):
            axes.text(end, place, PERCENT.ends(**share)[0], ha="right", va="center", size=11)
        labels.extend(map(style.shorten, rows["cause"]))
    style.label_rows(axes, labels)
    axes.grid(visible=False)
    axes.set_xlim(0, end)
    axes.set_xlabel(title, loc="right")
    style.ticks(axes.xaxis, lambda share: style.SHARE(share) if share <= 1 else "", most=4)
    return figure
