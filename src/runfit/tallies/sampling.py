"""Seeded samples of runs that stand in for the players of a large data set.

Players are drawn by their names and runs by their positions among the kept rows, so that blank
lines, titles and the split into files change nothing. An old run that cannot be drawn now never can
be, however many more arrive.
"""

import polars as pl

from runfit.tallies.merging import merge

SAMPLE_RUNS = 100_000
# A player with more runs than this is more likely to be sampled, and has their runs thinned.
_RUNS_PER_PLAYER = 16
_POSITION_BITS = 34
_POSITION, _PLAYER = pl.col("position"), pl.col("player")
# A player's run with the lowest ticket stands for them, and its position names them in the sample.
_WINNER = pl.col("ticket") % 2**_POSITION_BITS


def numbered(rows: pl.LazyFrame, start: int) -> pl.LazyFrame:
    """With positions from `start`, and a number for each player."""
    rows = rows.with_row_index("position").with_columns(_POSITION.cast(pl.UInt64) + start)
    if "player" not in rows.collect_schema():
        return rows
    return rows.with_columns(player=pl.when(_PLAYER.is_not_null()).then(_PLAYER.hash()))


def enrol(roster: pl.DataFrame, rows: pl.LazyFrame, seed: int) -> pl.DataFrame:
    """Add numbered rows to each player's count of runs and lowest ticket."""
    tickets = rows.select("player", ticket=_ticket(seed))
    counted = merge(roster, tickets, {"player": 64}, lows=["ticket"]).collect(engine="streaming")
    return counted.drop_nulls("player")


def shortlist(
    old: pl.DataFrame, rows: pl.LazyFrame, roster: pl.DataFrame, n: int, seed: int
) -> pl.DataFrame:
    """The runs, old or new, that `draw_runs` may want of these `n` runs or of any more."""
    share, luck = _share(n), _uniform(_POSITION, seed, 1)
    rows = pl.concat([old.lazy(), rows], how="diagonal")
    if not roster.height:
        return rows.filter(luck <= share).collect(engine="streaming")
    # The chances of a player and of their run multiply to the share. Those of the busiest players'
    # runs are already at the share itself, and will never rise above it.
    busiest = roster.filter(pl.col("runs") * share >= _RUNS_PER_PLAYER)["player"]
    player_luck = pl.when(_PLAYER.is_null() | _PLAYER.is_in(busiest.implode())).then(1.0)
    lucky = luck * player_luck.otherwise(_uniform(_PLAYER, seed, 2)) <= share
    winning = _POSITION.is_in(roster.select(_WINNER).to_series().implode())
    return rows.filter(lucky | winning).collect(engine="streaming")


def draw_runs(candidates: pl.DataFrame, roster: pl.DataFrame, n: int, seed: int) -> pl.DataFrame:
    """About SAMPLE_RUNS `sampled` runs, in whole players, and one run of each other player.

    A run without a player is nobody's repeat, and is left out unless it is sampled.
    """
    if "player" not in candidates:
        return candidates.with_columns(player=_POSITION, pair_weight=1.0, sampled=True)
    share, luck = _share(n), _uniform(_POSITION, seed, 1)
    chance = (share * (pl.col("runs") / _RUNS_PER_PLAYER).clip(lower_bound=1)).clip(upper_bound=1)
    players = roster.lazy().select(
        "player",
        winner=_WINNER,
        chosen=_uniform(_PLAYER, seed, 2) <= chance,
        pair_weight=chance / share,
    )
    sampled = pl.col("chosen").fill_null(luck <= share) & (luck * pl.col("pair_weight") <= 1)
    return (
        candidates.lazy()
        .join(players, on="player", how="left")
        .with_columns(pl.col("pair_weight").fill_null(1.0))
        .with_columns(sampled=sampled)
        .filter(pl.col("sampled") | (pl.col("winner") == _POSITION))
        .with_columns(player=pl.coalesce("winner", _POSITION))
        .collect(engine="streaming")
    )


def one_per_player(drawn: pl.DataFrame, label: pl.Expr, seed: int) -> pl.LazyFrame:
    """Of the runs that `draw_runs` gave, each named player's lowest ticket in each group."""
    rows = drawn.lazy().with_columns(ticket=_ticket(seed), group=label)
    # Few players have more than their winning run here, so only those are searched.
    lowest = pl.col("ticket") == pl.col("ticket").min().over("player", "group")
    return pl.concat([rows.filter(~pl.col("chosen")), rows.filter("chosen").filter(lowest)])


def _share(n: int) -> float:
    return min(SAMPLE_RUNS / n, 1.0)


def _uniform(key: pl.Expr, seed: int, purpose: int) -> pl.Expr:
    return key.hash(seed * 4 + purpose) / 2.0**64


def _ticket(seed: int) -> pl.Expr:
    """A random number per run, whose low bits are the run's position."""
    size = 2**_POSITION_BITS
    return _POSITION.hash(seed * 4) // size * size + _POSITION
