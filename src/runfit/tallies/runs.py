"""Runs gathered by player, each with its place among that player's."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runfit.arrays import changes
from runfit.tallies.dealing import deal

MOST_RUNS = 20_000_000
_SLACK = 1.1  # leaving out a tenth of the runs costs more than it saves
# Fewer players than this would make a lumpy sample, so a draw of players takes at least as many.
FEWEST_PLAYERS = 1000
_SORTED_AT_ONCE = 250_000  # runs, which then stay in the processor's cache

Keys = NDArray[np.uint64]


def number_runs(rows: pl.LazyFrame, n: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """`ScoreTallies.runs` of `n` rows and, if they have a column of players, their roster.

    The runs then have their `row` among the kept ones too. The roster has each player's `key`,
    the runs `played` and whether they are `named`; those left out of the runs come last.
    """
    present = rows.collect_schema()
    name = pl.col("player") if "player" in present else pl.lit(None, pl.String)
    key = pl.when(name.is_null()).then(pl.col("row").hash(seed)).otherwise(name.hash(seed))
    keyed = rows.with_row_index("row").with_columns(key=key, named=name.is_not_null())
    keyed, highest, stride = keyed.drop("player", strict=False), 2**64 - 1, 1
    others = pl.DataFrame(schema={"key": pl.UInt64})
    if n > MOST_RUNS * _SLACK:
        others, highest, stride = _some_players(keyed, n)
        keyed = keyed.filter(pl.col("key") <= pl.lit(highest, pl.UInt64)).gather_every(stride)
        keyed = keyed.drop("row").with_row_index("row")
    own = [pl.exclude("row", "key", "named", "time")]
    own += [pl.col("time").dt.date().alias("day")] if "time" in present else []
    if "player" not in present:
        alone = keyed.select(
            pl.col("row").alias("player"), pl.lit(1, pl.UInt32).alias("number"), *own
        )
        return alone.collect(engine="streaming"), None

    count = -(-min(n, MOST_RUNS) // _SORTED_AT_ONCE)
    blocks = deal([keyed], pl.col("key") // pl.lit(highest // count, pl.UInt64))

    def number(place: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        block = _in_order_of_play(blocks.pop(place))
        keys = block["key"].to_numpy()
        starts = np.flatnonzero(changes(keys)).astype(np.uint32)
        played = np.diff(starts, append=np.uint32(len(keys)))
        earlier = np.arange(len(keys), dtype=np.uint32) - starts.repeat(played)
        numbered = block.select(pl.Series("number", earlier * stride + 1), "row", *own)
        return numbered, block.select("key", "named")[starts].with_columns(played=played)

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        numbered, rosters = zip(*pool.map(number, sorted(blocks)), strict=True)
    roster = pl.concat(rosters)
    player = np.arange(roster.height, dtype=np.uint32).repeat(roster["played"].to_numpy())
    runs = pl.concat(numbered).insert_column(0, pl.Series("player", player))
    return runs, pl.concat([roster, others.with_columns(named=True)], how="diagonal")


def _some_players(keyed: pl.LazyFrame, n: int) -> tuple[pl.DataFrame, int, int]:
    """Who is left out to keep about MOST_RUNS rows, and the highest key of those who are not.

    If they are too few to choose among, only a stride of their runs is kept too.
    """
    keys = keyed.filter("named").select(pl.col("key").unique()).collect(engine="streaming")
    highest = max([MOST_RUNS * 2**64 // n, *keys["key"].bottom_k(FEWEST_PLAYERS)])
    kept = pl.col("key") <= pl.lit(highest, pl.UInt64)
    size = keyed.select(kept.sum()).collect(engine="streaming").item()
    return keys.filter(~kept), highest, math.ceil(size / MOST_RUNS / _SLACK)


def _in_order_of_play(block: pl.DataFrame) -> pl.DataFrame:
    """By key, then by time, and then as in the files. Runs without a time come last."""
    block = block.rechunk()
    if "time" in block and (block["time"].has_nulls() or not block["time"].is_sorted()):
        block = block.sort("time", nulls_last=True, maintain_order=True)
    return block[_order(block["key"].to_numpy())]


def _order(keys: Keys) -> NDArray[np.intp]:
    """That of a stable sort. NumPy sorts 16 bits by counting, and twice that mostly decides."""
    above = keys - keys.min()
    leading = above >> max(int(above.max()).bit_length() - 32, 0)
    order = np.lexsort([leading.astype(np.uint16), (leading >> 16).astype(np.uint16)])
    keys = keys.take(order)
    return order[keys.argsort(kind="stable")] if (keys[1:] < keys[:-1]).any() else order
