"""The difficulty curve, with the funnel beneath it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from runfit.analyses.levels import Quantity
from runfit.analyses.levels.views import hardest, quantity, rates, walls
from runfit.formatting import PERCENT
from runfit.report import style
from runfit.results import Results

_MOST_DOTS = 100
_TICK_STEPS = [step * 10**power for power in range(5) for step in (1, 2, 5)]
_MOST_LETTERS = 5  # in a label that lies along the axis


def charts(results: Results) -> Iterator[style.Chart]:
    reached = quantity(results, Quantity.REACHED).drop_nulls("estimate")
    caption = f"At its hardest, the pass rate is {_stated(hardest(results))}."
    if walls(results).height:
        caption += " Walls are ringed."
    if reached.height > 1:
        caption += (
            " Beneath, the share who get that far, of those who began at the first level, falls to "
            f"{_stated(reached.tail(1))}."
        )
    draw = partial(_draw, results, reached)
    yield style.Chart("level_curve", "levels", "How hard each level is", caption, draw)


def _stated(rows: pl.DataFrame) -> str:
    level, *share = rows.select("level", "estimate", "lower", "upper").row(0)
    return f"{PERCENT.ranged(*share)} at level {level}"


def _draw(results: Results, reached: pl.DataFrame) -> Figure:
    curve, modelled = rates(results)
    names, funnel = curve["level"].to_list(), reached.height > 1
    figure, panels = style.canvas(5.4 if funnel else 3.8, rows=1 + funnel)
    top, bottom = panels[0], panels[-1]
    if modelled and len(names) <= _MOST_DOTS:
        recorded = quantity(results, Quantity.PASS_RATE)["estimate"]
        top.plot(recorded, ":", color=style.GREY, lw=1.2, label="recorded")
    _trace(top, curve, "median player (estimated)" if modelled else "recorded", "pass rate")
    found = walls(results)
    places = found["level"].cast(pl.Enum(names)).to_physical().to_list()
    heights = curve["estimate"].gather(places)
    top.plot(places, heights, "o", ms=10, mfc="none", color=style.RED)
    noted: list[int] = []
    for place, height in zip(places, heights, strict=True):
        if all(abs(place - other) >= len(names) / 3 for other in noted):
            noted.append(place)
            _note(top, place, height, f"{style.shorten(names[place], 10, 1)}: {PERCENT(height)}")
    figure.legend(loc="outside upper center", ncols=2)
    if funnel:
        _trace(bottom, reached, None, "players who reach it")
        last = reached.select("estimate", "lower", "upper").row(-1)
        _note(bottom, reached.height - 1, last[0], PERCENT.ends(*last)[0])

    widest = max(map(len, names))
    upright = widest > _MOST_LETTERS
    room = 24 if upright else 40 // (widest + 1)
    every = next(step for step in _TICK_STEPS if step * room >= len(names))
    shown = range(every - 1, len(names), every)
    labels = [style.shorten(names[place], 12, 1) for place in shown]
    bottom.set_xticks(shown, labels, rotation=90 * upright)
    bottom.set_xlabel(results.label("level"))
    return figure


def _trace(axes: Axes, rows: pl.DataFrame, label: str | None, quantity: str) -> None:
    few = rows.height <= _MOST_DOTS
    ends = rows["lower"].to_numpy(), rows["upper"].to_numpy()
    axes.fill_between(np.arange(rows.height), *ends, color=style.BLUE, alpha=0.2, lw=0)
    marker, width = ("o", 1.5) if few else ("", 0.6)
    axes.plot(rows["estimate"], marker=marker, ms=3.5, lw=width, color=style.BLUE, label=label)
    axes.set(ylim=(-0.13, 1.03), yticks=np.linspace(0, 1, 5), ylabel=quantity)
    axes.yaxis.set_major_formatter(lambda share, _: style.SHARE(share))
    axes.grid(axis="y")


def _note(axes: Axes, place: int, height: float, text: str) -> None:
    """Beneath a point, and inside the panel."""
    start, end = axes.get_xlim()
    side = ("left", "center", "center", "center", "right")[int(5 * (place - start) / (end - start))]
    axes.annotate(text, (place, height), (0, -8), textcoords="offset points", ha=side, va="top")
