"""Survival, risk and each cause's toll along the run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runfit.formatting import percent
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

    low: float
    high: float
    log: bool
    title: str

    @classmethod
    def of(cls, survival: pl.DataFrame, title: str) -> "_Course":
        positive = survival.filter(pl.col("score") > 0)
        scores, falling = positive["score"].to_numpy(), -positive["estimate"].to_numpy()
        first, median = scores[np.searchsorted(falling[:-1], [-0.998, -0.5])]
        if scores[-1] > 8 * median and scores[-1] > 30 * first:
            return cls(first / 1.6, scores[-1], True, title)
        low = scores[0] - (scores[-1] - scores[0]) / 10
        return cls(low if low > scores[-1] / 2 else 0.0, scores[-1], False, title)

    def apply(self, axes: Axes) -> None:
        axes.set_xscale("log" if self.log else "linear")
        axes.set_xlim(self.low, self.high)
        axes.set_xlabel(self.title)
        style.ticks(axes.xaxis)

    def steps(self, rows: pl.DataFrame, before: float, curves: int) -> pl.DataFrame:
        """A step curve from the left end, with at most one step per small part of the axis."""
        space = np.geomspace if self.log else np.linspace
        grid = space(self.low, self.high, _POINTS // curves)
        kept = np.searchsorted(rows["score"].to_numpy(), grid, side="right") - 1
        rows = rows.select("score", "^(estimate|lower|upper)$")[np.unique(kept[kept >= 0])]
        start = pl.DataFrame(dict.fromkeys(rows.columns, before) | {"score": float(self.low)})
        return pl.concat([start, rows.with_columns(pl.col("score").clip(self.low))])


def charts(results: Results) -> Iterator[Chart]:
    if "survival" not in results.tables:
        return
    survival, hazard = results.tables["survival"], results.tables["hazard"]
    overall = survival.filter(pl.col("grouping") == ALL)
    if overall.filter(pl.col("score") > 0).height < 2:
        return
    course = _Course.of(overall, results.score_axis)
    for grouping in [ALL, *(name for name in results.groupings if name != results.cause)]:
        curves, risks = (rows.filter(pl.col("grouping") == grouping) for rows in (survival, hazard))
        sizes = curves.group_by("group").agg(pl.col("at_risk").max())
        large = sizes.filter((pl.col("at_risk") >= _FEWEST_RUNS) | (grouping == ALL))
        groups = large.sort("at_risk", "group", descending=[True, False])["group"]
        groups = groups.head(_GROUPS_COMPARED)
        spikes = results.tables["spikes"].filter(grouping == ALL)
        draw = partial(_difficulty, results, course, groups, curves, risks, spikes)
        if grouping == ALL:
            caption = (
                "Above, the share of runs that get past each score. Below, the risk of dying for "
                "a run that has got there, on a logarithmic axis: a level line is a game that "
                "gets no harder. Shading gives 95% bands."
            ) + (" Triangles mark spikes." if spikes.height else "")
            if "wins" in results.tables and results.tables["wins"].height:
                caption += " A win ends a run at its score above, and is no death below."
            yield Chart("difficulty", "difficulty", "Survival and risk", caption, draw)
        elif len(groups) > 1:
            caption = "Where the 95% bands overlap, the groups may well be alike."
            if sizes.height > len(groups):
                caption += f" These are the {len(groups)} largest of {sizes.height:,} groups."
            title = f"Survival and risk by {results.label(grouping)}"
            yield Chart(f"difficulty-{grouping}", "difficulty", title, caption, draw)
    incidence = results.tables["incidence"]
    if incidence["cause"].n_unique() > 1:
        caption = (
            "The chance to have died of each leading cause by each score. A cause does its damage "
            "where its line climbs."
        )
        draw = partial(_incidence, course, incidence)
        yield Chart("incidence", "difficulty", "Where each cause kills", caption, draw)


def _difficulty(
    results: Results,
    course: _Course,
    groups: pl.Series,
    survival: pl.DataFrame,
    hazard: pl.DataFrame,
    spikes: pl.DataFrame,
) -> Figure:
    figure, (above, below) = style.canvas(5.4 if len(groups) > 1 else 5.0, rows=2)
    hazard = hazard.filter(pl.col("group").is_in(groups.implode()), pl.col("end") > course.low)
    for group, colour, dashes in zip(groups, style.COLOURS, style.DASHES, strict=False):
        curve = course.steps(survival.filter(pl.col("group") == group), 1.0, len(groups))
        risk = hazard.filter(pl.col("group") == group)
        edges = risk["start"].append(risk["end"].tail(1)).clip(course.low)
        risk = pl.concat([risk, risk.tail(1)]).with_columns(score=edges)
        for axes, rows, label in ((above, curve, style.shorten(group, 22, 1)), (below, risk, None)):
            score, estimate, lower, upper = rows.select("score", "estimate", "lower", "upper")
            axes.step(score, estimate, where="post", color=colour, ls=dashes, label=label)
            axes.fill_between(
                score, lower, upper, step="post", color=colour, alpha=0.2 - 0.02 * len(groups), lw=0
            )
    above.set(ylim=(0, 1.02), ylabel="runs that get past")
    style.ticks(above.yaxis, percent)
    deadly = hazard.filter(pl.col("deaths") > 0)
    if deadly.height:
        below.set_yscale("log")
        below.set_ylim(min(deadly["estimate"]) / 3, max(deadly["estimate"]) * 3)
    for spike in spikes.iter_rows(named=True):
        middle = (spike["start"] + spike["end"]) / 2
        below.plot(middle, 0.98, "v", color=style.RED, transform=below.get_xaxis_transform())
    per = 10.0 ** -np.ceil(np.log10(np.median(deadly["estimate"])) + 1) if deadly.height else 1.0
    unit = style.shorten(results.unit or "points", 12, 1)
    below.set_ylabel(f"risk of dying\nper {style.compact(per)} {unit}")
    style.ticks(below.yaxis, lambda rate: percent(rate * per))
    course.apply(below)
    for axes in (above, below):
        axes.grid()
    if len(groups) > 1:
        figure.legend(loc="outside upper center", ncols=2)
    return figure


def _incidence(course: _Course, incidence: pl.DataFrame) -> Figure:
    tolls = incidence.group_by("cause").agg(pl.col("estimate").max())
    causes = tolls.sort("estimate", "cause", descending=[True, False])["cause"]
    figure, (axes,) = style.canvas(4.4)
    for cause, colour, dashes in zip(causes, style.COLOURS, style.DASHES, strict=False):
        curve = course.steps(incidence.filter(pl.col("cause") == cause), 0.0, 2)
        axes.step(*curve, where="post", color=colour, ls=dashes, label=style.shorten(cause, 28))
    axes.set_ylim(0)
    axes.set_ylabel("runs killed so far")
    axes.grid()
    style.ticks(axes.yaxis, percent)
    course.apply(axes)
    figure.legend(loc="outside upper center", ncols=2)
    return figure
