"""Seeded samples of runs that stand in for the players of a large data set.

Draws follow a run's position among the kept rows, so that blank lines, titles and the split into
files change nothing.
"""

import polars as pl

SAMPLE_RUNS = 200_000
# A player with more runs than this is more likely to be sampled, and has their runs thinned.
_RUNS_PER_PLAYER = 16
_POSITION_BITS = 34

POSITION = pl.col("position")


def _uniform(key: pl.Expr, seed: int, purpose: int) -> pl.Expr:
    return key.hash(seed * 4 + purpose) / 2.0**64


def lottery(seed: int) -> pl.Expr:
    """A random ticket per run, whose low bits are the run's position."""
    size = 2**_POSITION_BITS
    return POSITION.hash(seed * 4) // size * size + POSITION


def count_players(rows: pl.LazyFrame, seed: int) -> pl.LazyFrame:
    """Each player's number of runs and lowest ticket."""
    return rows.group_by("player").agg(played=pl.len(), ticket=lottery(seed).min())


def sample_runs(rows: pl.LazyFrame, n: int, seed: int) -> pl.LazyFrame:
    """About SAMPLE_RUNS independent runs."""
    return rows.filter(_uniform(POSITION, seed, 1) <= SAMPLE_RUNS / n).with_columns(
        player=POSITION, pair_weight=1.0, sampled=True
    )


def sample_players(rows: pl.LazyFrame, players: pl.DataFrame, n: int, seed: int) -> pl.LazyFrame:
    """About SAMPLE_RUNS `sampled` runs, in whole players, and each player's winning ticket too."""
    share = min(SAMPLE_RUNS / n, 1.0)
    winner = pl.col("ticket") % 2**_POSITION_BITS
    chance = (share * (pl.col("played") / _RUNS_PER_PLAYER).clip(lower_bound=1)).clip(upper_bound=1)
    # The winning position names the player from here on, whatever their name was.
    roster = players.lazy().select(
        "player",
        winner=winner,
        chosen=_uniform(winner, seed, 2) <= chance,
        pair_weight=chance / share,
    )
    sampled = pl.col("chosen") & (_uniform(POSITION, seed, 1) * pl.col("pair_weight") <= 1)
    # Cheap tests first: they spare most rows the join.
    chosen, winners = pl.collect_all([roster.filter("chosen"), roster.select("winner")])
    candidate = pl.col("player").is_in(chosen["player"].implode()) | POSITION.is_in(
        winners["winner"].implode()
    )
    return (
        rows.filter(candidate)
        .join(roster, on="player")
        .with_columns(sampled=sampled)
        .filter(pl.col("sampled") | (pl.col("winner") == POSITION))
        .with_columns(player="winner")
    )
