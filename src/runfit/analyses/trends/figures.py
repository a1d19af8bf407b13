"""Scores, win rates, cause shares and activity over time."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from runfit.labels import ALL, PERIODS
from runfit.report import style
from runfit.report.style import Chart
from runfit.results import Results

_CAUSES_SHOWN = 4


def charts(results: Results) -> Iterator[Chart]:
    if results.tables["trend"]["period"].n_unique() < 2:
        return
    period = results.tables["trend_span"]["period"].item()
    caption = f"One point per {period}, as recorded, with 95% intervals shaded. Gaps have no runs."
    if results.tables["shifts"].height:
        caption += " Upright lines mark steps."
    yield Chart(
        "trends", "trends", f"{period.capitalize()} by {period}", caption, partial(_trends, results)
    )


def _trends(results: Results) -> Figure:
    length = PERIODS[results.tables["trend_span"]["period"].item()]
    start = pl.col("period").cast(pl.Datetime)
    trend, causes, activity = (
        results.tables[name].with_columns(start, end=start.dt.offset_by(length))
        for name in ("trend", "trend_causes", "activity")
    )
    shifts, wins = results.tables["shifts"], trend.filter(quantity="win_rate")
    changed = pl.concat([shifts["cause"].reverse(), results.tables["drift"]["cause"]]).drop_nulls()
    shown = ["score", *["win_rate"] * bool(wins.height), *["cause_share"] * bool(len(changed))]
    figure, panels = style.canvas(2.3 + 1.7 * len(shown), rows=len(shown) + 1)
    for quantity, axes in zip(shown, panels, strict=False):
        for date in shifts.filter(quantity=quantity)["date"]:
            axes.axvline(date, color=style.INK, lw=1)
        if quantity == "score":
            _scores(axes, results, trend.filter(quantity="median"))
            continue
        if quantity == "win_rate":
            _series(axes, wins)
        else:
            for series, cause in enumerate(changed.unique(maintain_order=True)[:_CAUSES_SHOWN]):
                colour = style.group_colour(results, results.cause or ALL, cause)
                _series(axes, causes.filter(cause=cause), colour, series, style.shorten(cause, 20))
            axes.legend(loc="lower left", bbox_to_anchor=(0, 0.95), ncols=2)
        axes.set_ylabel("runs won" if quantity == "win_rate" else "share of endings")
        axes.set_ylim(0, min(axes.get_ylim()[1], 1.02))
        style.ticks(axes.yaxis, style.SHARE)
    _activity(panels[-1], activity)
    return figure


def _scores(axes: Axes, results: Results, medians: pl.DataFrame) -> None:
    _series(axes, medians)
    axes.set_ylabel(style.shorten(f"median {results.score_axis}", 16))
    # The interval of a period with a few runs would flatten everything else.
    low, high = medians.select(pl.col("lower", "upper").fill_null(pl.col("estimate")).median()).row(
        0
    )
    low, high = min(low, *medians["estimate"]), max(high, *medians["estimate"])
    room = (high - low) / 4 or 1
    axes.set_ylim(low - room if low > high / 2 else 0, high + room)
    style.score_ticks(axes.yaxis, results)


def _activity(axes: Axes, rows: pl.DataFrame) -> None:
    width = (rows["end"] - rows["period"]).to_numpy()
    for name, colour in (("runs", style.PALE), ("players", style.GREY)):
        if (counts := rows[name]).count():
            axes.bar(
                rows["period"], counts.fill_null(0), width, align="edge", fc=colour, label=name
            )
    axes.legend(loc="lower left", bbox_to_anchor=(0, 0.92), ncols=2)
    style.ticks(axes.yaxis, most=3)
    # The corner label would give the last tick's month, as if it held for the whole axis.
    axes.xaxis.set_major_locator(dates := AutoDateLocator(minticks=3, maxticks=7))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates, show_offset=False))


def _series(
    axes: Axes, rows: pl.DataFrame, colour: str = style.BLUE, series: int = 0, label: str = ""
) -> None:
    # A missing point after each stretch of periods keeps the line from bridging a gap.
    gaps = rows.filter(pl.col("end") != pl.col("period").shift(-1)).select("end", period="end")
    rows = pl.concat([rows, gaps], how="diagonal").sort("period")
    middle = rows["period"] + (rows["end"] - rows["period"]) / 2
    marker, dashes = "osD^"[series], style.DASHES[series]
    axes.plot(middle, rows["estimate"], marker=marker, ms=3, color=colour, ls=dashes, label=label)
    axes.grid(True, axis="y")
    # More bands than two only muddy each other.
    if series < 2:
        edges = rows.select("period", "end").to_numpy().ravel()
        lower, upper = (rows[name].to_numpy().repeat(2) for name in ("lower", "upper"))
        axes.fill_between(edges, lower, upper, color=colour, alpha=0.15, lw=0)
