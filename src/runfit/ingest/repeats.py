"""Finding the rows whose `id` has occurred before, in bounded memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from runfit.ingest import part

ROWS_IN_MEMORY = 4_000_000

_BATCH_ROWS = 2_000_000


def find_repeats(id_files: list[Path], rows: int, scratch: Path) -> pl.DataFrame:
    """Each repeat's piece (its place in `id_files`), row in that piece, and line.

    `first_piece` and `first_line` point to the first row with that id where the two disagree, and
    are null otherwise.
    """
    buckets = -(-rows // ROWS_IN_MEMORY)
    if buckets == 1:
        return _repeats(pl.concat(_batches(id_files)))
    # Rows with the same id fall in the same bucket, so buckets are searched one at a time.
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        spilled: dict[int, list[Path]] = {}
        for index, batch in enumerate(_batches(id_files)):
            shares = batch.with_columns(bucket=pl.col("low") % buckets).partition_by(
                "bucket", as_dict=True, include_key=False
            )
            for (bucket,), share in shares.items():
                path = Path(folder) / f"{bucket}-{index}.arrow"
                path.write_bytes(share.write_ipc(None).getbuffer())
                spilled.setdefault(bucket, []).append(path)
        found = [
            _repeats(pl.concat(pl.read_ipc(path.read_bytes()) for path in paths))
            for paths in spilled.values()
        ]
    return pl.concat(found) if found else _repeats(batch)


def _batches(id_files: list[Path]) -> Iterator[pl.DataFrame]:
    batch, rows = [], 0
    for index, path in enumerate(id_files):
        batch.append(part.read(path).with_columns(piece=pl.lit(index, pl.UInt32)))
        rows += batch[-1].height
        if rows >= _BATCH_ROWS or index == len(id_files) - 1:
            yield pl.concat(batch)
            batch, rows = [], 0


def _repeats(ids: pl.DataFrame) -> pl.DataFrame:
    later = ~ids["high"].is_first_distinct()
    suspects = ids.filter(pl.col("high").is_in(ids["high"].filter(later).implode()))
    is_first = suspects.select(pl.struct("high", "low").is_first_distinct()).to_series()
    disagrees = pl.col("content") != pl.col("content_right")
    return (
        suspects.filter(~is_first)
        .join(suspects.filter(is_first), on=["high", "low"])
        .select(
            "piece",
            "row",
            "line",
            first_piece=pl.when(disagrees).then("piece_right"),
            first_line=pl.when(disagrees).then("line_right"),
        )
    )
