"""The best players, as estimated and as recorded."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.figure import Figure

from runfit.analyses.ability.findings import ranked
from runfit.formatting import PERCENT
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
    rows = players.with_columns(
        label=pl.Series(map(style.shorten, players["player"])),
        recorded=pl.col("hits") / (pl.col("hits") + pl.col("misses")),
    )
    return style.estimates(rows, PERCENT, "chance of success")[0]
