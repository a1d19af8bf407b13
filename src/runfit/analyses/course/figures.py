"""Survival and risk along the run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runfit.analyses.course.findings import leading_spikes
from runfit.formatting import PERCENT
from runfit.labels import ALL
from runfit.report import style
from runfit.report.style import Chart
from runfit.results import Results

_GROUPS_COMPARED = 4
_FEWEST_RUNS = 10
_POINTS = 240  # shared by the curves of a panel, to keep the file small


@dataclass(frozen=True)
class _Course:
    """The score axis that all these figures share."""

    results: Results
    low: float
    high: float
    log: bool

    @classmethod
    def of(cls, results: Results, survival: pl.DataFrame) -> "_Course":
        scores, falling = survival["score"].to_numpy(), -survival["estimate"].to_numpy()
        ends = np.array([-0.998, -0.5, 0])
        if results.lower_is_better:
            ends = np.array([0.01, 0.5, 0.99]) * (1 + falling[-1]) - 1  # among those that finish
        first, median, high = scores[np.searchsorted(falling[:-1], ends)]
        # The risk stops short of suspect scores.
        high = min([high, *results.tables["hazard"].filter(grouping=ALL)["end"].tail(1)])
        if high > 8 * median and high > 30 * first:
            return cls(results, first / 1.6, high, True)
        low = first - (high - first) / 10
        return cls(results, low if high / 2 < low < high else 0.0, high, False)

    def apply(self, axes: Axes) -> None:
        axes.set_xscale("log" if self.log else "linear")
        axes.set_xlim(self.low, self.high)
        axes.set_xlabel(self.results.score_axis)
        style.score_ticks(axes.xaxis, self.results)

    def steps(self, rows: pl.DataFrame, curves: int) -> pl.DataFrame:
        """A survival curve from the left end, with at most one step per small part of the axis."""
        space = np.geomspace if self.log else np.linspace
        grid = space(self.low, self.high, _POINTS // curves)
        kept = np.searchsorted(rows["score"].to_numpy(), grid, side="right") - 1
        rows = rows.select("score", "estimate", "lower", "upper")[np.unique(kept[kept >= 0])]
        start = pl.DataFrame(dict.fromkeys(rows.columns, 1.0) | {"score": float(self.low)})
        return pl.concat([start, rows.with_columns(pl.col("score").clip(self.low))])


def charts(results: Results) -> Iterator[Chart]:
    survival = results.tables["survival"]
    scored = survival.filter(pl.col("score") > 0, grouping=ALL)
    if scored.height < 2:
        return
    course = _Course.of(results, scored)
    title, caption = "How far runs get", "The share of runs that get past each score."
    if results.lower_is_better:
        title = f"Runs finished within each {results.label('score')}"
        caption = "The share is of all runs, and an abandoned one never finishes."
        draw = partial(_compared, course, ALL, [ALL])
        yield Chart("difficulty", "difficulty", title, caption, draw)
    else:
        text = (
            f"{caption} Below, the chance to die soon for a run that has got there: a level line "
            "is a game that gets no harder. Shading gives 95% bands."
        )
        yield Chart("difficulty", "difficulty", "Survival and risk", text, partial(_risk, course))
    for grouping in (name for name in results.groupings if name != results.cause):
        large = survival.filter(pl.col("at_risk") >= _FEWEST_RUNS, grouping=grouping)["group"]
        groups = [name for name in results.groups(grouping)[:_GROUPS_COMPARED] if name in large]
        if len(groups) > 1:
            yield Chart(
                f"difficulty-{grouping}",
                "difficulty",
                f"{title}, by {results.label(grouping)}",
                f"{caption} These are the largest groups, with 95% bands. They allow for nothing "
                "else that differs between them.",
                partial(_compared, course, grouping, groups),
            )


def _band(axes: Axes, rows: pl.DataFrame, colour: str, curves: int = 1, **line: Any) -> None:
    score, estimate, lower, upper = rows.select("score", "estimate", "lower", "upper")
    axes.step(score, estimate, where="post", color=colour, **line)
    axes.fill_between(
        score, lower, upper, step="post", color=colour, alpha=0.4 / (curves + 1), lw=0
    )
    axes.grid(True)
    style.ticks(axes.yaxis, style.SHARE)


def _survival(axes: Axes, course: _Course, grouping: str, groups: list[str]) -> None:
    results = course.results
    for group, dashes in zip(groups, style.DASHES, strict=False):
        rows = results.tables["survival"].filter(grouping=grouping, group=group)
        curve = course.steps(rows, len(groups))
        if results.lower_is_better:
            curve = curve.with_columns((1 - pl.exclude("score")).name.keep())
        colour = style.BLUE if grouping == ALL else style.group_colour(results, grouping, group)
        _band(axes, curve, colour, len(groups), ls=dashes, label=style.shorten(group, 22, 1))
    axes.set_ylim(0, 1.02)
    axes.set_ylabel("runs finished" if results.lower_is_better else "runs that get past")


def _compared(course: _Course, grouping: str, groups: list[str]) -> Figure:
    figure, (axes,) = style.canvas()
    _survival(axes, course, grouping, groups)
    course.apply(axes)
    if len(groups) > 1:
        figure.legend(loc="outside upper center", ncols=2)
    return figure


def _risk(course: _Course) -> Figure:
    results, spikes = course.results, leading_spikes(course.results)
    figure, (above, below) = style.canvas(5.0, rows=2)
    _survival(above, course, ALL, [ALL])
    risk = results.tables["hazard"].filter(pl.col("end") > course.low, grouping=ALL)
    rates, widths = risk["estimate"].to_numpy(), (risk["end"] - risk["start"]).to_numpy()
    rows = np.searchsorted(risk["end"], [spike["end"] for spike in spikes]).tolist()
    # Over the length of the leading spike, the curve peaks at the share that it kills.
    step = widths[rows[0]] if rows else 10 ** np.floor(np.log10(widths.min(initial=course.high)))
    chances = (1 - (-step * pl.col("estimate", "lower", "upper")).exp()).name.keep()
    edges = risk["start"].append(risk["end"].tail(1)).clip(course.low)
    _band(below, pl.concat([risk, risk.tail(1)]).with_columns(chances, score=edges), style.BLUE)
    heights = -np.expm1(-step * rates)
    for spike, row in zip(spikes, rows, strict=True):
        below.annotate(
            PERCENT(spike["share"]) + (" in all" if widths[row] > 1.01 * step else ""),
            (spike["end"], heights[row]),
            xytext=(0, 6),
            textcoords="offset points",
            ha="center",
            color=style.RED,
            bbox=style.BACKING,
        )
    below.set_ylim(0, min(1.3 * heights.max(initial=0), 1.02) or 1)
    length = style.shorten(f"{style.compact(step)} {results.unit or 'pt'}", 14, 1)
    below.set_ylabel(f"chance to die within\nthe next {length}")
    course.apply(below)
    return figure
