"""Players in the sentences of a report on streaks."""

import polars as pl

from runfit.formatting import counted, listed, quoted

_MOST_NAMED = 3


def named(players: pl.Series) -> str:
    """“a”, “b”, “c” and 2 others."""
    others = [counted(len(players) - _MOST_NAMED, "other")] * (len(players) > _MOST_NAMED)
    return listed([*map(quoted, players.head(_MOST_NAMED)), *others])


def busiest(information: pl.DataFrame) -> pl.DataFrame:
    """The rows of `streak_information` for the first player with the most attempts.

    The rows that pool the players would mislead: a list of streaks over-represents the strong.
    """
    whole = information.filter(recorded="attempts")
    players = whole.head(max(whole.height - 1, 1))
    return information.filter(player=players["player"][players["attempts_used"].arg_max() or 0])
