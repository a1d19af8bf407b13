"""Parquet, where a row's `line` is its number."""

from collections.abc import Iterator
from typing import IO

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from runfit.ingest.block import Block, Cells, line_numbers
from runfit.ingest.names import locate
from runfit.ingest.source import damaged

_BLOCK_ROWS = 1_000_000


def read_parquet(file: IO[bytes], path: str, wanted: list[str]) -> Iterator[Block]:
    try:
        parquet = pq.ParquetFile(file, page_checksum_verification=True)
        found, first = _flat(pa.Table.from_batches([], parquet.schema_arrow)).column_names, 1
        leaves = {name: found[place] for name, place in locate(wanted, found, path).items()}
        yield Block([], {name: [] for name in leaves}, found)
        for batch in parquet.iter_batches(_BLOCK_ROWS, columns=list(set(leaves.values()))):
            batch.validate(full=True)
            table = _flat(pa.table(batch))
            fields = {name: from_arrow(table[leaf]) for name, leaf in leaves.items()}
            yield Block(line_numbers(first, len(table)), fields, found)
            first += len(table)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise damaged(path, "Parquet file", error) from None


def _flat(table: pa.Table) -> pa.Table:
    """With the fields of structs as columns, under dotted names."""
    return _flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table


def from_arrow(column: pa.ChunkedArray | pa.Array) -> Cells:
    kind = column.type
    if pa.types.is_timestamp(kind):  # kept in UTC, so the zone is only a note
        column = column.cast(pa.timestamp(kind.unit))
    elif pa.types.is_map(kind):
        column = column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
    elif isinstance(kind, pa.BaseExtensionType):
        column = column.cast(kind.storage_type)
    try:
        return pl.Series(column)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):  # a type that it lacks
        return list(column.to_pylist())
