"""Interval plots of the groups, under the pooled model and beside the published one."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runfit.analyses.groups.views import (
    QUANTITY_NAMES,
    compared_groupings,
    compared_quantities,
    estimates,
)
from runfit.arrays import Floats
from runfit.labels import ALL
from runfit.report.style import (
    GREY,
    MOST_ROWS,
    Chart,
    canvas,
    compact,
    intervals,
    label_rows,
    rows_height,
    shorten,
    ticks,
)
from runfit.results import Results

_MODELS = ("pooled", "published")
_LOG_FROM = 10  # the ratio of an axis's top to the values that it must keep apart


def charts(results: Results) -> Iterator[Chart]:
    replicated = compared_groupings(results, "published")
    for grouping in compared_groupings(results):
        level, spread = compared_quantities(results, grouping)
        means = estimates(results, grouping, "mean")
        leading = means.sort("n", descending=True, maintain_order=True).head(MOST_ROWS)
        order = estimates(results, grouping, level).join(leading, on="group", how="semi")
        groups = order.sort("estimate", "group", descending=[True, False])["group"].to_list()
        draw = partial(_draw, results, grouping, groups)
        by = results.label(grouping)
        reading = "Dots are estimates and bars are 95% intervals."
        if means.height > MOST_ROWS:
            reading += f" These are the {MOST_ROWS} largest of {means.height:,} groups."

        caption = f"{reading} A dashed line marks all runs together. "
        if level == "median":
            caption += "Half of a group's runs pass its median, and one in ten its 90th percentile."
        else:
            caption += "The standard deviation says how much a group's runs vary."
            if "unreliable" in leading["status"]:
                caption += " A few runs decide the figures of a group marked †."
        yield Chart(
            f"groups-{grouping}",
            "groups",
            f"{QUANTITY_NAMES[level].capitalize()} and {QUANTITY_NAMES[spread]} by {by}",
            caption,
            partial(draw, (level, spread), _MODELS[:1]),
        )

        both = grouping in replicated
        if both:
            yield Chart(
                f"published-{grouping}",
                "published",
                f"The two models' mean and standard deviation by {by}",
                f"{reading} "
                + (
                    "Where they part, prefer the pooled model."
                    if level == "mean"
                    else "Under a tail this heavy, neither model's means are reliable."
                ),
                partial(draw, ("mean", "sd"), _MODELS),
            )
        if both or level == "mean":
            yield Chart(
                f"shape-{grouping}",
                "published",
                f"Gamma shape and scale by {by}",
                f"{reading} Pooled values describe the gamma with the group's mean and standard "
                "deviation. A shape of 1 goes with a steady risk of dying, and a higher shape with "
                "runs that end closer together.",
                partial(draw, ("shape", "rate"), _MODELS if both else _MODELS[:1]),
            )


def _draw(
    results: Results,
    grouping: str,
    groups: list[str],
    quantities: tuple[str, str],
    models: tuple[str, ...],
) -> Figure:
    paired = len(models) > 1
    figure, panels = canvas(rows_height(len(groups)) + 0.3 * paired, columns=2)
    shown = pl.DataFrame({"group": groups})

    def rows(quantity: str, model: str) -> pl.DataFrame:
        found = estimates(results, grouping, quantity, model)
        return shown.join(found, on="group", how="left", maintain_order="left")

    for axes, quantity in zip(panels, quantities, strict=True):
        ends = np.array(
            [rows(quantity, m)["estimate", "lower", "upper"].to_numpy() for m in models]
        )
        if quantity == "rate":
            ends = 1 / ends
        for series, model in enumerate(models):
            shift = (series - 0.5) * 0.34 * paired
            intervals(axes, *ends[series].T, series=series, shift=shift, label=model)
        if quantity in ("mean", "median", "p90") and not paired:
            for whole in estimates(results, ALL, quantity)["estimate"].drop_nulls():
                axes.axvline(whole, color=GREY, lw=1, ls="--", zorder=0)
        _scale_axis(axes, ends, paired)
        name = "scale" if quantity == "rate" else QUANTITY_NAMES[quantity]
        unit = f" ({shorten(results.unit, 12, 1)})" if results.unit and quantity != "shape" else ""
        axes.set_xlabel(name.replace("standard deviation", "standard dev.") + unit)
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0)

    marked = rows(quantities[0], "pooled")["status"] == "unreliable"
    mark = "† " if not paired and quantities[0] == "mean" else ""
    label_rows(panels[0], [mark * m + group for group, m in zip(groups, marked, strict=True)])
    if paired:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def _scale_axis(axes: Axes, ends: Floats, paired: bool) -> None:
    """A log axis where a linear one would crowd most rows, or hide how two models differ."""
    positive = ends[ends > 0]
    if not positive.size or positive.max() < _LOG_FROM * np.quantile(
        positive, 0 if paired else 0.25
    ):
        ticks(axes.xaxis, most=3)
        axes.set_xlim(left=max(axes.get_xlim()[0], -0.03 * axes.get_xlim()[1]))
        return
    low, high = np.ceil(np.log10(positive.min())), np.floor(np.log10(positive.max()))
    zeros = bool((ends == 0).any())
    marks = 10 ** np.arange(high, low - 1 + zeros, -np.ceil((high - low + 1 + zeros) / 3))
    if zeros:
        axes.set_xscale("symlog", linthresh=10**low)
        axes.set_xlim(-0.3 * 10**low, 2 * positive.max())
        marks = np.append(marks, 0)
    else:
        axes.set_xscale("log")
    if len(marks) == 1:
        marks = np.outer([0.3, 1, 3], marks).ravel()
        marks = marks[(positive.min() <= marks) & (marks <= positive.max())]
    axes.set_xticks(marks, [compact(mark) for mark in marks])
    axes.minorticks_off()
