"""Columns from JSON objects, by dotted names that reach into objects, pairs and JSON text."""

import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
import polars as pl

from runfit.ingest.block import Block, Cells
from runfit.ingest.cells import as_series, blank_to_null
from runfit.ingest.names import holders, matches

KeyPath = tuple[str, ...]

# Firebase and GA4 keep a value in the field of its type.
_TYPED = ("string_value", "int_value", "float_value", "double_value")
_PAIR_KEYS = (("key", "value"), ("Key", "Value"), ("name", "value"), ("Name", "Value"))
_LONGEST_PATH = 20
BATCH_RECORDS = 5_000  # decoded at a time


def load(text: str) -> Any:
    """None for what is not JSON."""
    try:
        return msgspec.json.decode(text)
    except ValueError:  # the slower parser also takes Python's NaN
        with suppress(ValueError):
            return json.loads(text.strip("\ufeff, \t"))
    return None


def _opened(value: Any) -> Any:
    """As a dict where the value has names inside it, and a typed value as itself."""
    if isinstance(value, str):
        return _opened(load(value)) or value if value.startswith(("{", "[{")) else value
    if isinstance(value, list) and value and isinstance(value[0], dict):
        for key, content in _PAIR_KEYS:
            if key in value[0] and content in value[0]:
                return {str(at.get(key)): at.get(content) for at in value if isinstance(at, dict)}
    if isinstance(value, dict) and not value.keys().isdisjoint(_TYPED):
        return _opened(next((value[key] for key in _TYPED if value.get(key) is not None), None))
    return value


def leaf_paths(record: Any, prefix: KeyPath = ()) -> Iterator[KeyPath]:
    for key, value in record.items() if isinstance(record, dict) else ():
        if isinstance(inner := _opened(value), dict) and len(prefix) < _LONGEST_PATH:
            yield from leaf_paths(inner, (*prefix, key))
        else:
            yield (*prefix, key)


def _reach(records: list[Any], paths: list[KeyPath]) -> list[Any]:
    """Each record's value at the first of these paths where it has one."""
    cells = records
    for depth, key in enumerate(paths[0], 1):
        cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
        if depth < len(paths[0]) or not {dict, list}.isdisjoint(map(type, cells)):
            cells = list(map(_opened, cells))
    if len(paths) > 1:
        pairs = zip(cells, _reach(records, paths[1:]), strict=True)
        return [other if cell is None else cell for cell, other in pairs]
    return cells


def from_records(lines: Cells, records: Iterable[Any], wanted: list[str]) -> Block:
    """The wanted columns, or all. A record that is no dict is rejected."""
    block, known, records = Block(lines, keyed=True), dict[KeyPath, None](), iter(records)
    columns, invalid, done = dict[str, list[Any]](), list[int](), 0
    while batch := list(itertools.islice(records, BATCH_RECORDS)):
        for record in batch[:100] + batch[100::50]:  # the first, as events take turns, and others
            known |= dict.fromkeys(leaf_paths(record))
        block.found, seen = [".".join(path) for path in known], list(known)
        for name in wanted or dict.fromkeys(block.found):
            paths = [seen[place] for place in matches(name, block.found)]
            cells = _reach(batch, paths or [tuple(name.split(".")), (name,)])
            if paths or cells.count(None) < len(cells) or name in columns:
                columns.setdefault(name, [None] * done).extend(cells)
        invalid += [row for row, each in enumerate(batch, done) if not isinstance(each, dict)]
        done += len(batch)
    block.fields |= columns
    block.reject(invalid, "the row is not a valid JSON object")
    return block


def reach_into(block: Block, wanted: list[str]) -> None:
    """Add the wanted names, or all, that lie inside a column of JSON text or of pairs."""
    for holder in [] if block.keyed else list(block.fields):
        inner = [name for name in wanted if holder in holders(name) and name not in block.fields]
        if wanted and not inner:
            continue
        cells = block.fields[holder]
        if isinstance(cells, pl.Series) and isinstance(cells.dtype, pl.List):
            texts = cells.to_frame(holder).to_struct().struct.json_encode()
        else:
            text = blank_to_null(as_series(cells))
            if not (inner or text.drop_nulls().head(100).str.contains(r"^\s*\[?\s*\{").any()):
                continue
            texts = f"{{{json.dumps(holder)}:" + text.fill_null("null") + "}"
        inside = from_records(list(range(len(texts))), map(load, texts), inner)
        block.reject([row for row, _ in inside.broken], f"{holder} is not valid JSON")
        if holder not in wanted:
            del block.fields[holder]
        block.absent |= set(inner) - inside.fields.keys()
        block.fields |= {name: [None] * len(inside.lines) for name in inner} | inside.fields
        block.found, block.keyed = block.found + inside.found, not wanted
