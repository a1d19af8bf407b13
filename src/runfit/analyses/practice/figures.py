"""The practice curve, beside the recorded one."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.figure import Figure

from runfit.formatting import PLAIN, p_value
from runfit.report import style
from runfit.report.style import Chart
from runfit.results import Results
from runfit.verdicts import Status

_FEWEST_PLAYERS = 10  # behind a recorded point


def charts(results: Results) -> Iterator[Chart]:
    curve, summary = results.tables["practice"], results.tables["practice_summary"]
    if summary["status"].item() != Status.OK:
        return
    run, estimate, lower, upper, recorded, _ = curve.row(summary["run"].item() - 1)
    caption = (
        "A player's typical score at each run, over their first, with its 95% band. At run "
        f"{run:,} it is {PLAIN.ranged(estimate, lower, upper)}, {p_value(summary['p_value'][0])}."
    )
    if recorded and curve["players"][0] > 1:
        caption += f" Among whoever is still playing, the recorded ratio is {PLAIN(recorded)}."
    yield Chart("practice", "practice", "Scores with practice", caption, partial(_draw, curve, run))


def _draw(curve: pl.DataFrame, marked: int) -> Figure:
    figure, (axes,) = style.canvas()
    run, estimate, lower, upper, *_ = curve
    axes.axhline(1, color=style.PALE)
    axes.plot(run, estimate, color=style.BLUE, label="estimated, same players")
    axes.fill_between(run, lower, upper, color=style.BLUE, alpha=0.15, lw=0)
    if (seen := curve.filter(pl.col("players") >= _FEWEST_PLAYERS)).height:
        axes.plot(seen["run"], seen["recorded"], ".", ms=4, color=style.GREY, label="recorded")
        figure.legend(loc="outside upper center", ncols=2)
    _, value, low, high, *_ = curve.row(marked - 1)
    axes.plot(marked, value, "o", color=style.BLUE)
    label = PLAIN.ends(value, low, high)[0]
    axes.annotate(label, (marked, value), (0, -17), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="a player's run", ylabel="ratio to the first run")
    style.ticks(axes.xaxis, most=6)
    style.ticks(axes.yaxis)
    return figure
