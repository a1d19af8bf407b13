"""The scores as recorded, and beside the families fitted to them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runfit.analyses.distribution.findings import landmarks
from runfit.arrays import Floats
from runfit.formatting import PERCENT, counted
from runfit.labels import RECORDED
from runfit.report.style import (
    BACKING,
    COLOURS,
    DASHES,
    GREY,
    INK,
    PALE,
    SHARE,
    Chart,
    canvas,
    score_ticks,
    ticks,
)
from runfit.results import Results

_ENDINGS = {"ended": (None, PALE), "censored": ("unfinished", GREY), "won": ("won", COLOURS[2])}
_MOST_LABELLED = 12
_FEWEST_AT_RISK = 20


def charts(results: Results) -> Iterator[Chart]:
    if not landmarks(results):
        return
    runs, few = results.tables["distribution_runs"].to_dicts()[0], results.tables["score_values"]
    caption = "Bars are recorded runs."
    if few.height and not results.lower_is_better:
        caption += " The risk is the share that died there, drawn where enough runs got so far."
    if runs["set_aside"]:
        caption += f" Left out as suspect or idle: {counted(runs['set_aside'], 'run')}."
    if not few.height and (beyond := _bars(results, *_ENDINGS)[2]):
        caption += f" Off to the right: {counted(beyond, 'run')}."
    draw = partial(_values if few.height else _histogram, results)
    yield Chart("scores", "distribution", f"Runs by final {results.label('score')}", caption, draw)
    if results.tables["distribution_reach"].height and not few.height:
        yield Chart(
            "reach",
            "families",
            "The best runs, recorded and fitted",
            "The share of the fitted runs that do at least this well, on log axes. A family that "
            "drops away below the dots underrates the chance of a record.",
            partial(_reach, results),
        )


def _bars(results: Results, *models: str) -> tuple[Floats, Floats, int]:
    """Edges, a row of heights for each model, and the runs in a last bin too wide to draw."""
    table = results.tables["distribution_bins"]
    bins = table.filter(model=RECORDED)
    edges = np.r_[bins["lower"][0], bins["upper"]]
    heights, widths = np.array([table.filter(model=m)["runs"] for m in models]), np.diff(edges)
    if not bins["log_scale"][0] and widths[-1] > 1.001 * widths[:-1].max(initial=widths[0]):
        return edges[:-1], heights[:, :-1], int(heights[:, -1].sum())
    return edges, heights, 0


def _histogram(results: Results) -> Figure:
    figure, (axes,) = canvas(3.8)
    edges, heights, _ = _bars(results, *_ENDINGS)
    log_scale = results.tables["distribution_bins"]["log_scale"][0]
    if log_scale and edges[0] == 0:
        # Zeros stand apart, on a short linear stretch of the axis.
        first = max(edges[1], edges[2] ** 2 / edges[3])
        edges = np.r_[-first / 3, first / 3, first, edges[2:]]
        heights = np.insert(heights, 1, 0, axis=1)
        axes.set_xscale("symlog", linthresh=first, linscale=0.4)
    elif log_scale:
        axes.set_xscale("log")
    for (label, colour), runs, top in zip(
        _ENDINGS.values(), heights, heights.cumsum(0), strict=True
    ):
        if runs.any():
            axes.stairs(top, edges, baseline=top - runs, fill=True, color=colour, label=label)
    axes.set(xlim=(edges[0], edges[-1]), ylabel="runs")
    ticks(axes.yaxis)
    _mark(results, figure, axes)
    if axes.get_xscale() == "symlog":
        powers = np.arange(np.ceil(np.log10(3 * edges[2])), np.log10(edges[-1]))
        axes.set_xticks([0, *10 ** powers[:: len(powers) // 6 + 1]])
    return figure


def _values(results: Results) -> Figure:
    table, panels = results.tables["score_values"], 1 if results.lower_is_better else 2
    figure, axes = canvas(2.2 + 1.4 * panels, rows=panels)
    scores, share = table["score"].to_numpy(), table["share"].to_numpy()
    width = 0.8 * (np.diff(scores).min() if len(scores) > 1 else 1)
    risk = np.where(table["reached"] < _FEWEST_AT_RISK, 0, table["risk"])
    # Among many bars, only one that tops those around it has room for its value.
    room = len(scores) // 6 if len(scores) > _MOST_LABELLED else 0
    shown = {"share of runs": share, "risk of dying": risk}
    for panel, (name, heights) in zip(axes, shown.items(), strict=False):
        bars = panel.bar(scores, heights, width, color=PALE if heights is share else COLOURS[1])
        labels = [""] * len(scores)
        for at in np.flatnonzero(heights).tolist():
            around = slice(max(at - room, 0), at + room + 1)
            if heights[at] == heights[around].max() and not any(labels[around]):
                labels[at] = PERCENT(heights[at])
        panel.bar_label(bars, labels, padding=2, size=10, bbox=BACKING)
        panel.set(ylabel=name, ylim=(0, 1.2 * heights.max() or 1))
        ticks(panel.yaxis, lambda value: SHARE(value) * int(value <= 1), most=4)
    if (won := share * (table["won"] / table["runs"]).to_numpy()).any():
        axes[0].bar(scores, won, width, share - won, color=COLOURS[2], label="won")
    _mark(results, figure, axes[0])
    if len(scores) <= _MOST_LABELLED:
        axes[0].set_xticks(scores)
    return figure


def _mark(results: Results, figure: Figure, axes: Axes) -> None:
    """The scores that the finding gives, and the axis of scores."""
    for (name, mark), dashes in zip(landmarks(results).items(), DASHES, strict=False):
        axes.axvline(mark["estimate"], c=COLOURS[0], ls=dashes, label=f"{name}: {mark['amount']}")
    _score_axis(results, figure.axes[-1])
    figure.legend(loc="outside upper left")


def _score_axis(results: Results, axes: Axes) -> None:
    axes.set_xlabel(results.score_axis)
    score_ticks(axes.xaxis, results)


def _reach(results: Results) -> Figure:
    table = results.tables["distribution_reach"]
    if results.lower_is_better:
        table = table.with_columns(share=1 - pl.col("share"))
    # The curves differ in the tail, so the worst scores are left out.
    table = table.filter(pl.col("score") > 0, pl.col("share").is_between(1e-300, 0.9))
    seen, fitted = table.filter(model=RECORDED), results.tables["families"].drop_nulls("aic")
    figure, (axes,) = canvas(4.0)
    axes.set(xscale="log", yscale="log", ylabel="share of runs that do this well")
    axes.plot(seen["score"], seen["share"], "o", ms=3, color=INK, label="recorded", zorder=3)
    axes.set(xlim=axes.get_xlim(), ylim=(seen["share"].to_numpy().min(initial=0.1) / 4, 1.3))
    leading = fitted.filter((pl.int_range(pl.len()) < 2) | (pl.col("family") == "gamma"))
    for series, (name, label) in enumerate(leading.select("family", "label").rows()):
        curve = table.filter(model=name)
        axes.plot(curve["score"], curve["share"], c=COLOURS[series], ls=DASHES[series], label=label)
    axes.grid()
    _score_axis(results, axes)
    ticks(axes.yaxis, SHARE)
    figure.legend(loc="outside upper center", ncols=2)
    return figure
