"""JSON objects, one to a line, as columns."""

import json
import math
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

import polars as pl

from runfit.ingest.block import Block, sample_of
from runfit.ingest.formats.nested import KeyPath, follow, leaf_paths, matching_paths


def read_records(
    batches: Iterable[tuple[bytes, pl.DataFrame]], wanted: list[str] | None
) -> Iterator[Block]:
    """Each batch is JSON Lines, and the same without its blank lines as `line` and `text`."""
    known: dict[KeyPath, None] = {}
    for text, records in batches:
        for record in map(_load, sample_of(records["text"])):
            known |= dict.fromkeys(leaf_paths(record or {}))
        found = list(dict.fromkeys(".".join(path) for path in known))
        seen = {name: matching_paths(name, known) for name in wanted or found}
        paths = {
            name: matches or list(dict.fromkeys([(name,), tuple(name.split("."))]))
            for name, matches in seen.items()
        }
        lines, broken = records["line"], list[tuple[int, str]]()
        fields = _read_together(text, paths, records.height)
        if fields is None:
            lines, fields = _read_one_by_one(records, paths, broken)
        absent = {name for name in seen if not seen[name] and not fields[name].count()}
        yield Block(
            lines,
            fields,
            broken,
            notation="typed",
            found=found,
            keyed=True,
            absent=frozenset(absent),
        )


def _read_together(
    text: bytes, paths: dict[str, list[KeyPath]], count: int
) -> dict[str, pl.Series] | None:
    """The columns, unless some record is malformed or of another shape."""
    try:
        frame = pl.read_ndjson(text, schema=_schema([p for ps in paths.values() for p in ps]))
        fields = {
            name: reduce(pl.Series.fill_null, (follow(frame, path) for path in choices))
            for name, choices in paths.items()
        }
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    fits = frame.height == count and all(cells.dtype == pl.String for cells in fields.values())
    return fields if fits else None


def _schema(paths: list[KeyPath]) -> dict[str, Any]:
    below: dict[str, list[KeyPath]] = {}
    for key, *rest in paths:
        below.setdefault(key, []).extend([tuple(rest)] if rest else [])
    return {key: pl.Struct(_schema(rest)) if rest else pl.String for key, rest in below.items()}


def _read_one_by_one(
    records: pl.DataFrame, paths: dict[str, list[KeyPath]], broken: list[tuple[int, str]]
) -> tuple[pl.Series, dict[str, pl.Series]]:
    lines = []
    cells: dict[str, list[str | None]] = {name: [] for name in paths}
    for line, text in records.select("line", "text").iter_rows():
        record = _load(text)
        if record is None:
            broken.append((line, "the row is not a valid JSON object"))
            continue
        lines.append(line)
        for name, choices in paths.items():
            values = (_cell(record, path) for path in choices)
            cells[name].append(next((value for value in values if value is not None), None))
    fields = {name: pl.Series("cell", values, pl.String) for name, values in cells.items()}
    return pl.Series("line", lines, pl.Int64), fields


def _load(text: str) -> dict[str, Any] | None:
    try:
        record = json.loads(text.removeprefix("\ufeff").removesuffix(","))
        if "\\u" in text:  # half an emoji, as JavaScript leaves when it cuts a string
            record = json.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
    except ValueError:
        return None
    return record if isinstance(record, dict) else None


def _cell(value: Any, path: KeyPath) -> str | None:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)
