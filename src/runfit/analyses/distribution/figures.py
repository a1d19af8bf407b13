"""The scores beside the families fitted to them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runfit.arrays import Floats
from runfit.formatting import percent
from runfit.labels import RECORDED
from runfit.report.style import COLOURS, DASHES, GREY, INK, PALE, Chart, canvas, compact, ticks
from runfit.results import Results

_RECORDED = pl.col("model") == RECORDED
_FEWEST_RUNS = 5
# The plain histogram stops where this share of runs is left; the square-root one shows them all.
_LEFT_OUT = 0.01


def charts(results: Results) -> Iterator[Chart]:
    bins = results.tables.get("distribution_bins")
    if bins is None or bins.is_empty():
        return
    runs = results.tables["distribution_runs"].row(0, named=True)
    if runs["runs"] < _FEWEST_RUNS:
        return
    censored = " Unfinished runs are shared out among higher scores." if runs["censored"] else ""
    yield Chart(
        "density",
        "distribution",
        "Runs by final score",
        "Bars count the runs that end at each score, and lines show what each fitted family "
        f"expects. A good fit follows the tops of the bars.{censored}",
        partial(_histogram, results, root=False),
    )
    yield Chart(
        "density-tail",
        "distribution",
        "The same, with the rare runs magnified",
        "A square-root axis lifts the few high scores into view. Bars that stand above a line are "
        "more runs than that family can explain.",
        partial(_histogram, results, root=True),
    )
    if results.tables["distribution_quantiles"]["fitted"].is_not_null().any():
        yield Chart(
            "quantiles",
            "distribution",
            "Recorded against fitted scores (Q-Q)",
            "Each mark sets a recorded score against the score that a family expects at the same "
            "rank. Marks above the diagonal are runs that got further than the family expects.",
            partial(_quantiles, results),
        )
    yield Chart(
        "reach",
        "distribution",
        "The chance of a very long run",
        "The share of runs that reach each score, on log axes, leaving out the shortest runs. "
        "A family that drops away below the dots underrates the chance of a record.",
        partial(_reach, results),
    )


def _lines(results: Results, others: int = 0) -> dict[str, dict[str, object]]:
    """The style of the best family, the gamma and the runners-up, alike in every figure."""
    fitted = results.tables["families"].drop_nulls("aic")
    labels = dict(fitted.select("family", "label").rows())
    best = fitted["family"][0]
    leading = [name for name in dict.fromkeys([best, "gamma"]) if name in labels]
    rest = fitted.filter(~pl.col("family").is_in(leading), status="ok")["family"].head(others)
    return {
        name: {
            "color": COLOURS[index],
            "linestyle": DASHES[index],
            "label": labels[name] + (" (best fit)" if name == best else ""),
        }
        for index, name in enumerate([*leading, *rest])
    }


def _histogram(results: Results, *, root: bool) -> Figure:
    table = results.tables["distribution_bins"]
    seen, log_scale = table.filter(_RECORDED), table["log_scale"][0]
    edges = np.r_[seen["lower"][0], seen["upper"].to_numpy()]
    if log_scale:
        edges[0] = edges[0] or edges[1] ** 2 / edges[2]
        widths = np.diff(np.log(edges))
        # Bins of whole steps are wider at the low end, and would tower over the rest.
        scale, middles = np.minimum(np.median(widths) / widths, 1), np.sqrt(edges[:-1] * edges[1:])
    else:
        scale, middles = np.ones(seen.height), (edges[:-1] + edges[1:]) / 2
    heights = seen["runs"].to_numpy() * scale
    figure, (axes,) = canvas(3.3)
    axes.stairs(heights, edges, fill=True, color=PALE, label="recorded")
    peak = heights.max()
    for name, style in _lines(results).items():
        expected = table.filter(model=name)["runs"].to_numpy() * scale
        axes.plot(middles, expected, scaley=False, lw=1.8, **style)  # type: ignore[arg-type]
        peak = max(peak, min(np.nanmax(expected), 1.5 * heights.max()))
    left = seen["runs"].cum_sum(reverse=True).to_numpy() / seen["runs"].sum()
    shown = len(heights) if root else max(int(np.count_nonzero(left > _LEFT_OUT)), 2)
    axes.set(xscale="log" if log_scale else "linear", xlabel=results.score_axis, ylabel="runs")
    axes.set_xlim(edges[0], edges[min(shown, len(heights))])
    axes.set_ylim(0, 1.08 * peak)
    ticks(axes.xaxis)
    ticks(axes.yaxis)
    if root:
        _root_axis(axes, 1.15 * peak)
    _legend(figure)
    return figure


def _root_axis(axes: Axes, top: float) -> None:
    def root(values: Floats) -> Floats:
        return np.sqrt(np.maximum(values, 0))

    axes.set_yscale("function", functions=(root, np.square))
    marks = sorted(
        {float(f"{top * share**2:.0g}") // 1 for share in (0, 0.1, 0.25, 0.5, 0.7, 0.88)}
    )
    axes.set_yticks(marks, [compact(mark) for mark in marks])
    axes.set(ylim=(0, top), ylabel="runs (square-root axis)")


def _quantiles(results: Results) -> Figure:
    table = results.tables["distribution_quantiles"].drop_nulls("fitted")
    log_scale = results.tables["distribution_bins"]["log_scale"][0]
    if log_scale:
        table = table.filter(pl.col("recorded") > 0, pl.col("fitted") > 0)
    figure, (axes,) = canvas(4.2)
    ends = np.quantile(table["recorded"].to_numpy(), [0, 1]) if table.height else np.ones(2)
    axes.plot(ends, ends, color=GREY, lw=1)
    for (name, style), marker in zip(_lines(results).items(), "ox", strict=False):
        rows = table.filter(family=name)
        color, label = style["color"], style["label"]
        axes.plot(rows["fitted"], rows["recorded"], marker, ms=4, color=color, label=label)
    if log_scale:
        axes.set(xscale="log", yscale="log")
        axes.set_xlim(left=max(axes.get_xlim()[0], ends[0] / 10))
    axes.set(xlabel=f"fitted {results.score_axis}", ylabel=f"recorded {results.score_axis}")
    ticks(axes.xaxis)
    ticks(axes.yaxis)
    _legend(figure)
    return figure


def _reach(results: Results) -> Figure:
    table = results.tables["distribution_reach"].filter(pl.col("score") > 0, pl.col("share") > 0)
    seen = table.filter(_RECORDED)
    # The curves differ in the tail, so the lowest scores are left out.
    start = seen.filter(pl.col("share") >= 0.75)["score"].max() or seen["score"][0]
    table, seen = (rows.filter(pl.col("score") >= start) for rows in (table, seen))
    least = float(seen["share"][-1])
    figure, (axes,) = canvas(4.0)
    axes.plot(seen["score"], seen["share"], "o", ms=3, color=INK, label="recorded", zorder=3)
    for name, style in _lines(results, others=2).items():
        curve = table.filter(model=name)
        axes.plot(curve["score"], curve["share"], lw=1.6, **style)  # type: ignore[arg-type]
    axes.set(xscale="log", yscale="log", ylim=(least / 4, 1.3))
    axes.set(xlabel=results.score_axis, ylabel="share of runs that get this far")
    axes.grid()
    ticks(axes.xaxis)
    ticks(axes.yaxis, percent)
    _legend(figure)
    return figure


def _legend(figure: Figure) -> None:
    labels = figure.axes[0].get_legend_handles_labels()[1]
    columns = 3 if max(map(len, labels)) < 20 else 2
    figure.legend(loc="outside upper center", ncols=columns, columnspacing=1.2)
