"""The best players, as estimated and as recorded."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.figure import Figure

from runfit.analyses.ability.findings import ranked
from runfit.formatting import number
from runfit.report import style
from runfit.results import Results


def charts(results: Results) -> Iterator[style.Chart]:
    players = ranked(results)
    if players.height:
        cut = f" These are the top {style.MOST_ROWS} of {players.height:,}."
        yield style.Chart(
            "ability_players",
            "ability",
            "Each player's chance of success",
            "The estimate draws a short record toward the other players, and is the one to rank "
            "by." + cut * (players.height > style.MOST_ROWS),
            partial(_draw, players.head(style.MOST_ROWS)),
        )


def _draw(players: pl.DataFrame) -> Figure:
    figure, (axes,) = style.canvas(style.rows_height(players.height) + 0.3)
    style.intervals(
        axes, players["estimate"], players["lower"], players["upper"], label="estimated"
    )
    recorded = players["hits"] / (players["hits"] + players["misses"])
    axes.plot(recorded, range(players.height), "x", color=style.RED, label="recorded")
    style.label_rows(axes, players["player"].to_list())
    axes.set_xlabel("chance of success")
    style.ticks(axes.xaxis, lambda share: f"{number(100 * share, 6)}%")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
