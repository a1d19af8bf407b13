"""Streaks against luck, and the chance of one to come."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from runfit.formatting import PERCENT, counted
from runfit.labels import ALL
from runfit.report.style import BLUE, PALE, RED, SHARE, Chart, canvas, compact, ticks
from runfit.results import Results


def charts(results: Results) -> Iterator[Chart]:
    test = results.tables["geometric_test"].row(0, named=True)
    if test["p_value"] is not None:
        yield Chart(
            "streak_lengths",
            "geometric",
            "Streak lengths against a constant chance",
            f"Bars count the {counted(test['streaks'], 'streak')}. Dots are what luck would give, "
            "with lines of two standard deviations. Streaky play has too many of the shortest and "
            "of the longest.",
            partial(_draw_lengths, results.tables["streak_lengths"]),
        )
    record, reach = results.tables["longest"].filter(player=ALL), results.tables["streak_reach"]
    if reach.height > 1 and record["longest"].item() > 1 and not record["reason"].item():
        target = results.tables["streak_forecast"].row(-1, named=True)
        length, chance = target["length"], target["estimate"]
        yield Chart(
            "streak_reach",
            "longest",
            f"The chance of a streak in the next {counted(target['attempts'], 'attempt')}",
            f"At the overall rate of success, the chance of {length:,} in a row is an estimated "
            f"{PERCENT.ranged(chance, target['lower'], target['upper'])}. The band is the range "
            "that the uncertainty in that rate leaves.",
            partial(_draw_reach, reach, length, chance),
        )


def _draw_lengths(cells: pl.DataFrame) -> Figure:
    figure, (axes,) = canvas()
    at = np.arange(cells.height)
    observed, expected, sd = (cells[name].to_numpy() for name in ("observed", "expected", "sd"))
    axes.bar(at, observed, color=PALE, label="recorded")
    reach = [np.minimum(2 * sd, expected), 2 * sd]
    axes.errorbar(at, expected, reach, fmt="o", color=BLUE, ms=5, label="expected by luck")
    names = [
        f"{compact(low)}+" if high is None else compact(low) + f"–{compact(high)}" * (high > low)
        for low, high in cells.select("length", "up_to").iter_rows()
    ]
    crowded = len(names) * max(map(len, names)) > 55
    axes.set_xticks(at, names, rotation=45 * crowded, ha="right" if crowded else "center")
    axes.set(xlabel="length of streak", ylabel="streaks")
    if expected.max() > 100 * expected.min():
        axes.set(yscale="log", ylabel="streaks (log scale)")
        axes.set_ylim(bottom=expected.min() / 5)
    ticks(axes.yaxis)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _draw_reach(reach: pl.DataFrame, length: int, chance: float) -> Figure:
    figure, (axes,) = canvas(3.2)
    reach = reach.head(int((reach["upper"] > 0.01).sum()) + 2)
    axes.fill_between(reach["length"], reach["lower"], reach["upper"], color=BLUE, alpha=0.15, lw=0)
    axes.plot(reach["length"], reach["estimate"], color=BLUE)
    axes.plot(length, chance, "o", color=RED, clip_on=False)
    axes.annotate(f"{length:,} in a row", (length, chance), (5, 5), textcoords="offset points")
    axes.set(xlabel="length of streak", ylabel="chance", ylim=(0, 1.03))
    ticks(axes.yaxis, SHARE)
    axes.grid(axis="y")
    ticks(axes.xaxis)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return figure
