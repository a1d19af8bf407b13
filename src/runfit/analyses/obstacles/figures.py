"""The obstacle process: how each model's risk compares with the data."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from runfit.analyses.obstacles.section import MODEL_LABELS
from runfit.report.style import COLOURS, DASHES, GREY, INK, Chart, canvas, ticks
from runfit.results import Results

_FEWEST_STRETCHES = 3


def charts(results: Results) -> Iterator[Chart]:
    risk = results.tables["obstacle_risk"]
    if risk.filter(model="observed").height >= _FEWEST_STRETCHES:
        yield Chart(
            "obstacle_risk",
            "obstacles",
            "Risk along the run, as seen and as modelled",
            "Dots show how often runs ended in each stretch, with 95% intervals. "
            "A model that describes the game passes through nearly all of the bars.",
            partial(_risk, risk, results),
        )


def _risk(risk: pl.DataFrame, results: Results) -> Figure:
    figure, (axes,) = canvas(3.9)
    risk = risk.with_columns(middle=(pl.col("start") + pl.col("end")) / 2)
    seen = risk.filter(model="observed")
    per = 10.0 ** max(-np.floor(np.log10(np.median(seen["estimate"].to_numpy()))) - 1, 0)
    axes.vlines(seen["middle"], per * seen["lower"], per * seen["upper"], color=GREY, lw=1.5)
    axes.plot(seen["middle"], per * seen["estimate"], "o", color=INK, ms=4, label="seen", zorder=3)
    axes.set(xscale="log", yscale="log", xlabel=results.score_axis)
    axes.set_ylabel(f"deaths per {results.amount(per)}" + ("" if results.unit else " of score"))
    low, high = axes.get_ylim()
    axes.set_ylim(low / 1.3, high * 1.3)
    for series, (model, label) in enumerate(MODEL_LABELS.items()):
        rows = risk.filter(model=model)
        if rows.height:
            colour, dashes, name = COLOURS[series], DASHES[series], label.lower()
            axes.plot(rows["middle"], per * rows["estimate"], c=colour, ls=dashes, label=name)
    ticks(axes.xaxis)
    ticks(axes.yaxis)
    figure.legend(loc="outside upper center", ncols=2)
    return figure
