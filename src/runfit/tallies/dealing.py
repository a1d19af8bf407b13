"""Rows dealt into blocks."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import polars as pl

_BATCH_ROWS = 500_000


def in_batches(rows: pl.LazyFrame, take: Callable[[pl.DataFrame], None]) -> None:
    rows.sink_batches(take, chunk_size=_BATCH_ROWS)


def deal(parts: Iterable[pl.LazyFrame], block: pl.Expr) -> dict[int, pl.DataFrame]:
    """The rows of each `block`, in their order. They are read in batches, so none is held twice."""
    pieces = defaultdict(list)

    def add(batch: pl.DataFrame) -> None:
        for (key,), piece in batch.partition_by("block", as_dict=True, include_key=False).items():
            pieces[key].append(piece)

    for rows in parts:
        in_batches(rows.with_columns(block=block.cast(pl.UInt16)), add)
    return {key: pl.concat(each) for key, each in pieces.items()}
