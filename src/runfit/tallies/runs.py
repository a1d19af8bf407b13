"""Runs with their players' numbers, and each run's place among its player's."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

MOST_RUNS = 20_000_000
_SLACK = 1.1  # leaving out a tenth of the runs costs more than it saves
# Fewer players than this would make a lumpy sample, so a draw of players takes at least as many.
FEWEST_PLAYERS = 1000

Places = NDArray[np.uint32]
Keys = NDArray[np.uint64]


@dataclass(frozen=True)
class Roster:
    """The players, in the order of a seeded hash of their names, which is a random order."""

    order: Places  # the runs' rows, player by player and then in order of play
    starts: Places  # where each player begins in `order`
    keys: Keys  # each player's hash
    named: int  # in the whole data set; a run without a name is a player of its own

    @property
    def played(self) -> Places:
        return np.diff(self.starts, append=np.uint32(len(self.order)))


def number_runs(rows: pl.LazyFrame, n: int, seed: int) -> tuple[pl.DataFrame, Roster | None]:
    """`ScoreTallies.runs` of `n` rows, and their roster if they have a column of players."""
    present = rows.collect_schema()
    name = pl.col("player") if "player" in present else pl.lit(None, pl.String)
    key = pl.when(name.is_null()).then(pl.col("row").hash(seed)).otherwise(name.hash(seed))
    keyed = rows.with_row_index("row").with_columns(key=key, named=name.is_not_null())
    keyed, named, stride = keyed.drop("row", "player", strict=False), None, 1
    if n > MOST_RUNS * _SLACK:
        keyed, named, stride = _some_players(keyed, n)

    def read(*columns: str | pl.Expr) -> pl.DataFrame:
        """A few at a time, so that exact times and hashes are gone before the others come."""
        return keyed.select(columns).collect(engine="streaming")

    days, by_time, roster = [], None, None
    if "time" in present:
        time = read("time").to_series()
        by_time = _order_in_time(time) if "player" in present else None
        days.append(time.dt.date().alias("day"))
        del time
    if "player" in present:
        roster = _enrol(read("key", "named"), by_time, named)
        players, numbers = _places(roster)
        places = pl.lit(players), pl.lit(numbers) * stride + 1
    else:
        places = pl.int_range(pl.len(), dtype=pl.UInt32), pl.lit(1, pl.UInt32)
    runs = read(pl.exclude("key", "named", "time"))
    return runs.select(places[0].alias("player"), places[1].alias("number"), *runs, *days), roster


def _enrol(keyed: pl.DataFrame, by_time: Places | None, named: int | None) -> Roster:
    order, keys = _sort(keyed.drop_in_place("key").to_numpy(), by_time)
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])).astype(np.uint32)
    unnamed = int((~keyed["named"]).sum())
    return Roster(order, starts, keys[starts], len(starts) - unnamed if named is None else named)


def _places(roster: Roster) -> tuple[Places, Places]:
    """Each run's player, and how many runs they had made before it."""
    order, starts, played = roster.order, roster.starts, roster.played
    players, numbers = np.empty((2, len(order)), np.uint32)
    players[order] = np.repeat(np.arange(len(starts), dtype=np.uint32), played)
    numbers[order] = np.arange(len(order), dtype=np.uint32) - np.repeat(starts, played)
    return players, numbers


def _some_players(keyed: pl.LazyFrame, n: int) -> tuple[pl.LazyFrame, int, int]:
    """About MOST_RUNS rows in whole players, of whose runs a stride is kept if they are too few."""
    keys = keyed.filter("named").select(pl.col("key").unique()).collect(engine="streaming")["key"]
    cutoff = max([MOST_RUNS * 2**64 // n, *keys.bottom_k(FEWEST_PLAYERS)])
    kept = keyed.filter(pl.col("key") <= pl.lit(cutoff, pl.UInt64))
    size = kept.select(pl.len()).collect(engine="streaming").item()
    stride = math.ceil(size / MOST_RUNS / _SLACK)
    return kept.gather_every(stride) if stride > 1 else kept, len(keys), stride


def _order_in_time(time: pl.Series) -> Places | None:
    """None if the rows are in order already. Runs without a time come last."""
    if time.null_count() == len(time) or (not time.null_count() and time.is_sorted()):
        return None
    ticks = time.to_physical().to_frame().select(pl.all() - pl.all().min()).cast(pl.UInt64)
    return _sort(ticks.select(pl.all().fill_null(pl.all().max() + 1)).to_series().to_numpy())[0]


def _sort(keys: Keys, first: Places | None = None) -> tuple[Places, Keys]:
    """A stable sort's order and result, ties going as in `first`.

    Values sort several times faster than indexes, so each index rides in its key's low bits.
    """
    if first is not None:
        order, keys = _sort(keys[first])
        return first[order], keys
    index_bits, key_bits = len(keys).bit_length(), int(keys.max()).bit_length()
    packed = keys >> max(key_bits + index_bits - 64, 0)
    packed <<= index_bits
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed = pl.Series(packed).sort().to_numpy()
    order = packed.astype(np.uint32)
    order &= 2**index_bits - 1
    del packed
    keys = pl.Series(keys).gather(order).to_numpy()
    if (keys[1:] < keys[:-1]).any():  # some differ only in the bits that made way
        again = np.argsort(keys, kind="stable")
        return order[again], keys[again]
    return order, keys
