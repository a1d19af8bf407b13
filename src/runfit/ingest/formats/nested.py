"""Dotted names for the fields of nested records."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from runfit.ingest.names import name_key

KeyPath = tuple[str, ...]


def leaf_paths(record: Mapping[str, Any], prefix: KeyPath = ()) -> Iterator[KeyPath]:
    """The paths in a JSON object or a Polars schema."""
    for key, value in record.items():
        inner = value.to_schema() if isinstance(value, pl.Struct) else value
        if isinstance(inner, dict):
            yield from leaf_paths(inner, (*prefix, key))
        else:
            yield (*prefix, key)


def matching_paths(name: str, known: Iterable[KeyPath]) -> list[KeyPath]:
    dotted = {path: ".".join(path) for path in known}
    key = name_key(name)
    exact = [path for path, other in dotted.items() if other == name]
    return exact or [path for path, other in dotted.items() if name_key(other) == key]


def follow(frame: pl.DataFrame, path: KeyPath) -> pl.Series:
    cells = frame.get_column(path[0]).alias("cell")
    return follow(cells.struct.unnest(), path[1:]) if path[1:] else cells
