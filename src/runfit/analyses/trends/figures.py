"""Means, win rates and cause shares over time."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runfit.formatting import percent
from runfit.labels import PERIODS
from runfit.report import style
from runfit.report.style import Chart
from runfit.results import Results

_CAUSES_SHOWN = 4


def charts(results: Results) -> Iterator[Chart]:
    if "trend" not in results.tables or results.tables["trend"]["period"].n_unique() < 2:
        return
    period = results.tables["trend_span"]["period"].item()
    caption = f"One point per {period}, with 95% intervals shaded for the leading lines."
    if not _shows_means(results.tables["trend"]):
        caption += " Means are left out, as a few very high scores decide them."
    if results.tables["shifts"].height:
        caption += " Upright lines mark shifts."
    yield Chart("trends", "trends", f"Runs by {period}", caption, partial(_trends, results))


def _shows_means(trend: pl.DataFrame) -> bool:
    reliable = trend.filter(pl.col("quantity") == "mean")["reliable"]
    return 2 * reliable.sum() >= len(reliable)


@rc_context({"date.converter": "concise"})
def _trends(results: Results) -> Figure:
    length = PERIODS[results.tables["trend_span"]["period"].item()]
    start = pl.col("period").cast(pl.Datetime)
    trend, causes = (
        results.tables[name].with_columns(start, end=start.dt.offset_by(length))
        for name in ("trend", "trend_causes")
    )
    wins = trend.filter(pl.col("quantity") == "win_rate")
    shifted = results.tables["shifts"]["cause"].drop_nulls().reverse()
    leading = pl.concat([shifted, causes["cause"]]).unique(maintain_order=True).head(_CAUSES_SHOWN)
    count = 1 + bool(wins.height) + (len(leading) > 1)
    figure, panels = style.canvas(1.4 + 1.9 * count, rows=count)
    names = ["median", "mean"] if _shows_means(trend) else ["median"]
    for series, name in enumerate(names):
        _series(panels[0], trend.filter(pl.col("quantity") == name), series, name)
    panels[0].legend(loc="lower left", bbox_to_anchor=(0, 0.97), ncols=2)
    panels[0].set_ylabel(style.shorten(results.score_axis, 20))
    # The interval of a period with a few runs would flatten everything else.
    shown = trend.filter(pl.col("quantity").is_in(names))
    usual = shown.select(pl.col("upper").fill_null(pl.col("estimate")).median()).item()
    panels[0].set_ylim(0, 1.25 * max(usual, *shown["estimate"]) or 1)
    style.ticks(panels[0].yaxis)
    if wins.height:
        _series(panels[1], wins)
        panels[1].set_ylabel("runs won")
    if len(leading) > 1:
        for series, cause in enumerate(leading):
            rows = causes.filter(pl.col("cause") == cause)
            _series(panels[-1], rows, series, style.shorten(cause, 28))
        panels[-1].set_ylabel("share of endings")
        figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    for axes in panels[1:]:
        axes.set_ylim(0, min(axes.get_ylim()[1], 1.02))
        style.ticks(axes.yaxis, percent)
    for axes in panels:
        axes.grid(axis="y")
        for date in results.tables["shifts"]["date"].unique().sort():
            axes.axvline(date, color=style.INK, lw=1)
    # The corner label would give the last tick's month, as if it held for the whole axis.
    panels[-1].xaxis.get_offset_text().set_visible(False)
    return figure


def _series(axes: Axes, rows: pl.DataFrame, series: int = 0, label: str | None = None) -> None:
    colour, dashes = style.COLOURS[series], style.DASHES[series]
    # A missing point after each stretch of periods keeps the line from bridging a gap.
    gaps = rows.filter(pl.col("end") != pl.col("period").shift(-1)).select("end", period="end")
    rows = pl.concat([rows, gaps], how="diagonal").sort("period")
    middle = rows["period"] + (rows["end"] - rows["period"]) / 2
    marker = "osD^"[series]
    axes.plot(middle, rows["estimate"], marker=marker, ms=3, color=colour, ls=dashes, label=label)
    # More bands than two only muddy each other.
    if series < 2:
        edges = rows.select("period", "end").to_numpy().ravel()
        lower, upper = (rows[name].to_numpy().repeat(2) for name in ("lower", "upper"))
        axes.fill_between(edges, lower, upper, color=colour, alpha=0.15, lw=0)
