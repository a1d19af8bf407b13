"""The obstacle process: which spacings fit, and how each model's risk compares with the data."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from runfit.analyses.obstacles.views import MODEL_LABELS
from runfit.formatting import number
from runfit.report.style import BLUE, COLOURS, DASHES, GREY, INK, RED, Chart, canvas, ticks
from runfit.results import Results

_FEWEST_STRETCHES = 3


def charts(results: Results) -> Iterator[Chart]:
    if "obstacles" not in results.tables or results.tables["obstacle_profile"].is_empty():
        return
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
    rejected = results.tables["obstacle_models"].filter(model="constant")["rejected"].item()
    yield Chart(
        "obstacle_profile",
        "obstacles",
        "Which spacing of obstacles fits best, if risk is constant",
        "The profile likelihood: higher is better. Dots mark the peaks that the data do not rule "
        "out. One sharp peak pins the spacing down; several, or a plateau, leave it open."
        + (" These runs reject a constant risk, so any peak may mislead." if rejected else ""),
        partial(_profile, results),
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


def _profile(results: Results) -> Figure:
    figure, (axes,) = canvas(3.2)
    profile = results.tables["obstacle_profile"]
    peaks = results.tables["obstacle_peaks"].filter(model="constant", plausible=True)
    spacing, height = profile["spacing"].to_numpy(), profile["log_likelihood"].to_numpy()
    height = height - height.max()
    # Deep enough to show the plateau of narrow spacings, and every marked peak.
    depth = max(-1.5 * height[0], 12.0, *(1.1 * peaks["drop"]))
    axes.plot(spacing, np.maximum(height, -2 * depth), color=BLUE, lw=1.4)
    axes.plot(peaks["spacing"], -peaks["drop"], "o", color=RED, ms=5, clip_on=False)
    if peaks.height == 1 and peaks["lower"][0] is not None:
        best = peaks["spacing"][0]
        axes.annotate(number(best, 4), (best, 0), (6, 0), textcoords="offset points", va="center")
    widest = spacing[height > -depth].max()
    narrowest = min(max(spacing[0], widest / 60), *peaks["spacing"])
    axes.set(
        xscale="log",
        xlim=(narrowest, 2 * max([widest, *peaks["spacing"]])),
        ylim=(-depth, 0.08 * depth),
    )
    axes.set_xlabel("mean gap between obstacles" + (f" ({results.unit})" if results.unit else ""))
    axes.set_ylabel("log-likelihood, from the best")
    ticks(axes.xaxis, most=8)
    ticks(axes.yaxis)
    return figure
