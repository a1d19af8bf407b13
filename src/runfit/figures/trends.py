"""Means, win rates and cause shares over time."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from runfit.figures import style
from runfit.figures.style import Chart
from runfit.formatting import percent
from runfit.results import Results

_CAUSES_SHOWN = 4


def charts(results: Results) -> Iterator[Chart]:
    if "trend" not in results.tables or results.tables["trend"]["period"].n_unique() < 2:
        return
    period = results.tables["trend_span"]["period"].item()
    caption = f"One point per {period}, drawn at its first day, with a 95% band."
    if results.tables["shifts"].height:
        caption += " Upright lines mark shifts."
    yield Chart("trends", "trends", f"Runs by {period}", caption, partial(_trends, results))


def _trends(results: Results) -> Figure:
    trend, causes = results.tables["trend"], results.tables["trend_causes"]
    means, wins = (trend.filter(pl.col("quantity") == name) for name in ("mean", "win_rate"))
    leading = causes["cause"].unique(maintain_order=True).head(_CAUSES_SHOWN)
    count = 1 + bool(wins.height) + (len(leading) > 1)
    figure, panels = style.canvas(1.2 + 1.9 * count, rows=count)
    _series(panels[0], means)
    panels[0].set_ylabel(style.shorten(f"Mean {results.score_axis}", 20))
    # The band of a period with a few runs would flatten everything else.
    usual = means.select(pl.col("upper").fill_null(pl.col("estimate")).median()).item()
    panels[0].set_ylim(0, 1.3 * max(usual, *means["estimate"]) or 1)
    style.ticks(panels[0].yaxis)
    if wins.height:
        _series(panels[1], wins)
        panels[1].set_ylabel("Runs won")
    if len(leading) > 1:
        for series, cause in enumerate(leading):
            rows = causes.filter(pl.col("cause") == cause)
            _series(panels[-1], rows, series, style.shorten(cause, 28))
        panels[-1].set_ylabel("Share of endings")
        figure.legend(loc="outside lower center", ncols=2)
    for axes in panels[1:]:
        axes.set_ylim(0, min(axes.get_ylim()[1], 1.02))
        style.ticks(axes.yaxis, percent)
    for axes in panels:
        axes.grid(axis="y")
        for date in results.tables["shifts"]["date"].unique().sort():
            axes.axvline(date, color=style.INK, lw=1)
    locator = AutoDateLocator(minticks=1, maxticks=7)
    panels[-1].xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    return figure


def _series(axes: Axes, rows: pl.DataFrame, series: int = 0, label: str | None = None) -> None:
    period, estimate, *band = rows.select("period", "estimate", "lower", "upper")
    colour = style.COLOURS[series]
    marker = "osD^"[series] if rows.height <= 30 else ""
    axes.plot(
        period, estimate, marker=marker, ms=3, color=colour, ls=style.DASHES[series], label=label
    )
    axes.fill_between(period, *band, color=colour, alpha=0.17, lw=0)
