"""Parquet, where a row's `line` is its number."""

from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import Block, line_numbers
from runfit.ingest.formats.nested import follow, leaf_paths
from runfit.ingest.names import locate
from runfit.ingest.source import damaged

_BLOCK_ROWS = 1_000_000


def read_parquet(file: BinaryIO, path: str, wanted: list[str] | None) -> Iterator[Block]:
    try:
        yield from _blocks(pl.scan_parquet(file), path, wanted)
    except pl.exceptions.PanicException:
        raise damaged(path, "Parquet file", "its values cannot be decoded") from None
    except (pl.exceptions.PolarsError, OSError) as error:
        raise damaged(path, "Parquet file", error) from None


def _blocks(scan: pl.LazyFrame, path: str, wanted: list[str] | None) -> Iterator[Block]:
    schema = scan.collect_schema()
    known = list(leaf_paths(schema))
    found = [".".join(keys) for keys in known]
    paths = {name: known[index] for name, index in locate(wanted or found, found, path).items()}
    needed = scan.select(pl.nth(sorted({schema.names().index(keys[0]) for keys in paths.values()})))
    # Slices, unlike a stream of batches, never read ahead of a slower consumer.
    for start in range(0, scan.select(pl.len()).collect().item(), _BLOCK_ROWS):
        frame = needed.slice(start, _BLOCK_ROWS).collect()
        fields = {name: _plain(follow(frame, keys)) for name, keys in paths.items()}
        for name in [name for name, cells in fields.items() if cells.dtype.is_nested()]:
            if wanted:
                raise InputError(f"{path}: column '{name}' holds lists. Export one value per row.")
            del fields[name]
        yield Block(line_numbers(start + 1, frame.height), fields)


def _plain(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Float32:  # through text, so that 0.1 stays 0.1
        return cells.cast(pl.String).cast(pl.Float64)
    if cells.dtype == pl.Binary:
        try:
            return cells.cast(pl.String)
        except pl.exceptions.PolarsError:
            return cells.bin.encode("hex")
    return cells
