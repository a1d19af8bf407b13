"""Seeded samples of runs that stand in for the players of a large data set.

Draws follow a run's position among the kept rows, so that blank lines, titles and the split into
files change nothing.
"""

import polars as pl

from runfit.tallies.slices import aggregate

SAMPLE_RUNS = 100_000
# A player with more runs than this is more likely to be sampled, and has their runs thinned.
_RUNS_PER_PLAYER = 16
_POSITION_BITS = 34
_POSITION = pl.col("position")


def draw_runs(rows: pl.LazyFrame, n: int, seed: int) -> pl.DataFrame:
    """About SAMPLE_RUNS `sampled` runs, in whole players, and one run of each other player."""
    share = min(SAMPLE_RUNS / n, 1.0)
    rows = rows.with_row_index("position").with_columns(_POSITION.cast(pl.UInt64))
    if "player" not in rows.collect_schema():
        return (
            rows.filter(_uniform(_POSITION, seed, 1) <= share)
            .with_columns(player=_POSITION, pair_weight=1.0, sampled=True)
            .collect(engine="streaming")
        )
    # A run without a player is nobody's repeat.
    player = pl.col("player")
    rows = rows.with_columns(
        player=pl.when(player.is_null()).then(_POSITION).otherwise(player.hash())
    )
    # The position of a player's winning run names them from here on, whatever their name was.
    winner = pl.col("ticket") % 2**_POSITION_BITS
    chance = (share * (pl.col("runs") / _RUNS_PER_PLAYER).clip(lower_bound=1)).clip(upper_bound=1)
    tickets = rows.select("player", ticket=_ticket(seed))
    roster = aggregate(tickets, n, ["player"], sums=[], lows=["ticket"], highs=[]).select(
        "player",
        winner=winner,
        chosen=_uniform(winner, seed, 2) <= chance,
        pair_weight=chance / share,
    )
    # These tests are cheap, and spare most rows the join.
    candidate = player.is_in(roster.filter("chosen")["player"].implode()) | _POSITION.is_in(
        roster["winner"].implode()
    )
    sampled = pl.col("chosen") & (_uniform(_POSITION, seed, 1) * pl.col("pair_weight") <= 1)
    return (
        rows.filter(candidate)
        .join(roster.lazy(), on="player")
        .with_columns(sampled=sampled)
        .filter(pl.col("sampled") | (pl.col("winner") == _POSITION))
        .with_columns(player="winner")
        .collect(engine="streaming")
    )


def one_per_player(drawn: pl.DataFrame, label: pl.Expr, seed: int) -> pl.LazyFrame:
    """Of the runs that `draw_runs` gave, each player's lowest ticket in each group."""
    rows = drawn.lazy().with_columns(ticket=_ticket(seed), group=label)
    return rows.filter(pl.col("ticket") == pl.col("ticket").min().over("player", "group"))


def _uniform(key: pl.Expr, seed: int, purpose: int) -> pl.Expr:
    return key.hash(seed * 4 + purpose) / 2.0**64


def _ticket(seed: int) -> pl.Expr:
    """A random number per run, whose low bits are the run's position."""
    size = 2**_POSITION_BITS
    return _POSITION.hash(seed * 4) // size * size + _POSITION
