"""Rows of streaks or attempts in order of play, some whole players at a time."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from runfit.labels import ALL, MISSING
from runfit.ordering import natural_order

MOST_AT_ONCE = 1_000_000  # rows, unless one player has more
_MOST_NATURAL = 50_000  # past this, names go by length and text, which also orders whole numbers


def label(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).fill_null(MISSING)


def count_players(rows: pl.LazyFrame) -> pl.DataFrame:
    """player, rows, in natural order. Data that name nobody are of the one player `all`."""
    name = label("player") if "player" in rows.collect_schema() else pl.lit(ALL)
    named = rows.with_columns(player=name)
    players = named.group_by("player").agg(rows=pl.len().cast(pl.Int64)).collect(engine="streaming")
    if players.height > _MOST_NATURAL:
        return players.sort(pl.col("player").str.len_bytes(), "player")
    return players.sort(pl.col("player").cast(pl.Enum(natural_order(players["player"]))))


def in_order_of_play(
    rows: pl.LazyFrame, players: pl.DataFrame, scratch: Path | None
) -> Iterator[pl.DataFrame]:
    """Batches sorted by `player`, now a row of `players`, then by order, time and place in file."""
    present = rows.collect_schema()
    number = pl.lit(0)
    if "player" in present:
        number = label("player").cast(pl.Enum(players["player"])).to_physical()
    rows = rows.with_columns(player=number.cast(pl.UInt32))
    keys = ["player", *(name for name in ("order", "time") if name in present)]
    batch = players["rows"].cum_sum() // MOST_AT_ONCE
    if batch.n_unique() == 1:
        yield rows.collect().sort(keys, maintain_order=True, nulls_last=True)
        return
    # One pass deals the rows out to files, so that neither time nor memory grows with their square.
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        files: dict[int, list[Path]] = {each: [] for each in batch.unique(maintain_order=True)}
        for start in range(0, int(players["rows"].sum()), 2 * MOST_AT_ONCE):
            block = rows.slice(start, 2 * MOST_AT_ONCE).collect()
            block = block.with_columns(batch=batch.gather(block["player"]))
            for (each,), part in block.partition_by("batch", as_dict=True).items():
                files[each].append(Path(folder, f"{each}-{start}"))
                part.drop("batch").write_parquet(files[each][-1], compression="lz4")
        for paths in files.values():
            frame = pl.read_parquet(paths, glob=False, hive_partitioning=False)
            yield frame.sort(keys, maintain_order=True, nulls_last=True)


def are_numbered(levels: list[str]) -> bool:
    """Whether the labels differ in their numbers alone, unlike “Cave 1” and “Forest 1”."""
    return len({re.sub(r"[\d.-]+", "0", each) for each in levels}) <= 1


def count_steps(cells: pl.DataFrame) -> pl.DataFrame:
    """level, next, len: how often one level was the next that a player met after another."""
    met = cells.filter(pl.col("level") != MISSING).unique(["player", "level"], maintain_order=True)
    steps = met.select("level", next=pl.col("level").shift(-1).over("player")).drop_nulls()
    return steps.group_by("level", "next").len()


def order_of_meeting(levels: list[str], steps: pl.DataFrame) -> list[str]:
    """By the places that put each next level one further on, in least squares (Massey, 1997).

    Unlike a level's average place in players' histories, that holds for players already under way.
    """
    from scipy.sparse import coo_array, eye_array
    from scipy.sparse.csgraph import laplacian
    from scipy.sparse.linalg import spsolve

    size = len(levels)
    ends = tuple(steps[name].to_physical().to_numpy() for name in ("level", "next"))
    counts = coo_array((steps["len"].cast(float).to_numpy(), ends), shape=(size, size)).tocsr()
    anchored = laplacian(counts + counts.T) + eye_array(size) * 1e-10
    place = spsolve(anchored.tocsc(), counts.sum(axis=0) - counts.sum(axis=1))
    return [levels[at] for at in np.argsort((place - place.min()).round(3), kind="stable")]
