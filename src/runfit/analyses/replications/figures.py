"""White's hierarchy beside the pooled model."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from runfit.analyses.groups.views import compared_groupings
from runfit.report import style
from runfit.report.style import Chart
from runfit.results import Results


def charts(results: Results) -> Iterator[Chart]:
    for grouping in compared_groupings(results, "published") if "groups" in results.tables else []:
        groups = results.groups(grouping)
        caption = "Dots are estimates and bars are their ranges, on logarithmic axes."
        if len(groups) > style.MOST_ROWS:
            caption += f" These are the {style.MOST_ROWS} largest of {len(groups):,} groups."
        rows = results.tables["groups"].filter(pl.col("lower") > 0, grouping=grouping)
        for name, pair in (("published", ("mean", "sd")), ("shape", ("shape", "rate"))):
            title = f"The two models' {' and '.join(pair)} by {results.label(grouping)}"
            draw = partial(_both_models, rows, groups[: style.MOST_ROWS], pair)
            yield Chart(f"{name}-{grouping}", "published", title, caption, draw)


def _both_models(rows: pl.DataFrame, groups: list[str], quantities: tuple[str, str]) -> Figure:
    figure, panels = style.canvas(style.rows_height(len(groups)) + 0.3, columns=2)
    for axes, quantity in zip(panels, quantities, strict=True):
        for series, model in enumerate(("pooled", "published")):
            found = rows.filter(model=model, quantity=quantity)
            found = pl.DataFrame({"group": groups}).join(
                found, "group", "left", maintain_order="left"
            )
            places, colour = np.arange(len(groups)) + 0.34 * (series - 0.5), style.COLOURS[series]
            axes.hlines(places, *found["lower", "upper"].to_numpy().T, color=colour, lw=1.8)
            axes.plot(found["estimate"], places, "os"[series], color=colour, ms=5, label=model)
        axes.set_xscale("log")
        marks = np.geomspace(*axes.get_xlim(), 7)[[1, 5]].tolist()
        digits = 1 + (marks[1] < 3 * marks[0]) + 2 * (marks[1] < 1.2 * marks[0])
        marks = [float(f"{mark:.{digits}g}") for mark in marks]
        axes.set_xticks(marks, [style.compact(mark) for mark in marks])
        axes.minorticks_off()
        axes.set_xlabel(quantity)
        style.label_rows(axes, list(map(style.shorten, groups)))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure
