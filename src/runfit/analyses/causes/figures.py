"""Cause shares and win rates."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runfit.formatting import percent
from runfit.report import style
from runfit.report.style import Chart
from runfit.results import Results

_CAUSES_COMPARED, _GROUPS_COMPARED = 6, 4
_FEWEST_RUNS = 10
_ENDS = ("estimate", "lower", "upper")
_READING = "Dots are estimates and bars are 95% intervals."


def charts(results: Results) -> Iterator[Chart]:
    if "causes" not in results.tables:
        return
    causes, wins = results.tables["causes"], results.tables["wins"]
    axis = "share of runs not won" if wins.height else "share of runs"
    if causes.height > 1:
        caption = f"{_READING} The axis is logarithmic, so that rare causes show."
        if causes.height > style.MOST_ROWS:
            caption += f" These are the {style.MOST_ROWS} most common of {causes.height:,} causes."
        yield Chart("causes", "causes", "How runs end", caption, partial(_overall, causes, axis))
    for grouping in results.groupings:
        label = results.label(grouping)
        cells = results.tables["causes_by_group"].filter(pl.col("grouping") == grouping)
        sizes = cells.unique("group").sort("runs", "group", descending=[True, False])
        groups = sizes.filter(pl.col("runs") >= _FEWEST_RUNS)["group"].head(_GROUPS_COMPARED)
        if len(groups) > 1 and causes.height > 1:
            caption = (
                f"The most common causes. {_READING} An arrow at the left edge, if any, marks a "
                "cause that never ended a run in that group."
            )
            if sizes.height > len(groups):
                caption += f" These are the {len(groups)} largest of {sizes.height:,} groups."
            draw = partial(_by_group, cells, groups, causes["cause"].head(_CAUSES_COMPARED), axis)
            yield Chart(f"causes-{grouping}", "causes", f"How runs end, by {label}", caption, draw)
        rates = wins.filter(pl.col("grouping") == grouping)
        if rates.height > 1:
            caption = f"{_READING} The line is the rate over all runs."
            if rates.height > style.MOST_ROWS:
                caption += f" These are the {style.MOST_ROWS} largest of {rates.height:,} groups."
            draw = partial(_win_rates, rates, wins["estimate"][0])
            yield Chart(f"wins-{grouping}", "causes", f"Win rate by {label}", caption, draw)


def _log_axis(axes: Axes, rows: pl.DataFrame, title: str) -> float:
    """Returns the left end: an interval can reach far lower than is worth showing."""
    seen = rows.filter(pl.col("n") > 0)
    low = max(min(seen["lower"], default=0.01), min(seen["estimate"], default=0.01) / 10) / 1.5
    low = min(low, min(rows["upper"]) / 2)
    axes.set_xscale("log")
    axes.set_xlim(low, min(max(rows["upper"]) * 1.3, 1.0))
    axes.set_xlabel(title)
    style.ticks(axes.xaxis, percent)
    return low


def _overall(causes: pl.DataFrame, title: str) -> Figure:
    rows = causes.head(style.MOST_ROWS)
    figure, (axes,) = style.canvas(style.rows_height(rows.height))
    style.intervals(axes, *rows.select(_ENDS))
    style.label_rows(axes, rows["cause"].to_list())
    _log_axis(axes, rows, title)
    return figure


def _by_group(cells: pl.DataFrame, groups: pl.Series, causes: pl.Series, title: str) -> Figure:
    shown = cells.filter(
        pl.col("group").is_in(groups.implode()), pl.col("cause").is_in(causes.implode())
    )
    figure, (axes,) = style.canvas(0.5 + style.rows_height(len(causes) * 3 // 2))
    low = _log_axis(axes, shown, title)
    for series, group in enumerate(groups):
        rows = causes.to_frame().join(
            shown.filter(pl.col("group") == group), "cause", maintain_order="left"
        )
        shift = 0.18 * (series - (len(groups) - 1) / 2)
        style.intervals(
            axes, *rows.select(_ENDS), series=series, shift=shift, label=style.shorten(group, 22, 1)
        )
        never = (rows["n"] == 0).arg_true().to_numpy() + shift
        axes.plot([low] * len(never), never, "<", color=style.COLOURS[series], ms=5, clip_on=False)
    style.label_rows(axes, causes.to_list())
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _win_rates(rates: pl.DataFrame, overall: float) -> Figure:
    rows = rates.sort("n", descending=True, maintain_order=True).head(style.MOST_ROWS)
    rows = rows.sort("estimate", descending=True, maintain_order=True)
    figure, (axes,) = style.canvas(style.rows_height(rows.height))
    axes.axvline(overall, color=style.GREY, lw=1)
    style.intervals(axes, *rows.select(_ENDS))
    style.label_rows(axes, rows["group"].to_list())
    axes.set_xlabel("share of runs won")
    axes.set_xlim(0, min(max(*rows["upper"], overall) * 1.1, 1))
    style.ticks(axes.xaxis, percent)
    return figure
