"""Columns from JSON objects, by dotted names that reach into objects, pairs and JSON text."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import polars as pl

from runfit.ingest.block import Block, Cells, sample_of
from runfit.ingest.cells import as_series, as_text, blank_to_null, mixed
from runfit.ingest.names import holders, matches

KeyPath = tuple[str, ...]

# Firebase and GA4 keep a value in the field of its type, within lists of these names.
_TYPED = pl.Schema(
    {"string_value": str, "int_value": str, "float_value": float, "double_value": float}
)
_PAIR_LISTS = ("event_params", "user_properties")
_PAIRS = pl.List(pl.Struct({"key": pl.String, "value": pl.Struct(_TYPED)}))
_PAIR_KEYS = (("key", "value"), ("Key", "Value"), ("name", "value"), ("Name", "Value"))
_LONGEST_PATH = 20
# Polars' parser recurses without a limit, so it gets no line with this many brackets.
_MANY_BRACKETS = b"[" * 200
_NO_OPENER = bytes(set(range(256)) - set(b"[{\n"))
_OPENERS_ALIKE = bytes.maketrans(b"{", b"[")


def load(text: str) -> Any:
    """None for what is not JSON."""
    try:
        return json.loads(text.strip("\ufeff, \t\r"))
    except ValueError:
        return None


def _opened(value: Any) -> Any:
    """As a dict where the value has names inside it, and a typed value as itself."""
    if isinstance(value, str):
        return _opened(load(value)) or value if value.startswith(("{", "[{")) else value
    if isinstance(value, list) and value and isinstance(value[0], dict):
        for key, content in _PAIR_KEYS:
            if key in value[0] and content in value[0]:
                pairs = (pair for pair in value if isinstance(pair, dict))
                return {str(pair.get(key)): pair.get(content) for pair in pairs}
    if isinstance(value, dict) and not _TYPED.keys().isdisjoint(value):
        return _opened(next((value[key] for key in _TYPED if value.get(key) is not None), None))
    return value


def leaf_paths(record: dict[str, Any], prefix: KeyPath = ()) -> Iterator[KeyPath]:
    for key, value in record.items():
        if isinstance(inner := _opened(value), dict) and len(prefix) < _LONGEST_PATH:
            yield from leaf_paths(inner, (*prefix, key))
        else:
            yield (*prefix, key)


def _reach(record: Any, paths: list[KeyPath]) -> Any:
    for path in paths:
        value = record
        for key in path:
            value = _opened(value.get(key)) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


def _reach_all(records: list[Any], paths: list[KeyPath]) -> list[Any]:
    if len(paths) == len(paths[0]) == 1:  # most are plain values at the top
        key = paths[0][0]
        cells = [record.get(key) if isinstance(record, dict) else None for record in records]
        if not {dict, list} & set(map(type, cells)):
            return cells
    return [_reach(record, paths) for record in records]


@dataclass
class Columns:
    """Picks the wanted columns, or all, from a file's records, and remembers the keys it saw."""

    wanted: list[str] | None
    _known: dict[KeyPath, None] = field(default_factory=dict)

    def from_records(self, lines: Cells, records: list[Any]) -> tuple[Block, list[int]]:
        """The block, and the places in it of the records that are no objects."""
        paths = self._paths(sample_of(records))
        fields: dict[str, Cells] = {}
        for name, choices in paths.items():
            cells = _reach_all(records, choices)
            if choices[0] in self._known or any(cell is not None for cell in cells):
                fields[name] = cells
        invalid = [row for row, record in enumerate(records) if not isinstance(record, dict)]
        return Block(lines, fields, self._names(), keyed=True), invalid

    def from_texts(self, lines: Cells, texts: pl.Series) -> tuple[Block, list[int]]:
        """The same from a line of JSON for each record: by Polars, if all are regular."""
        paths = self._paths(list(map(load, sample_of(texts))))
        cut = ~texts.str.strip_chars_end(", \t\r").str.ends_with("}")
        try:
            frame = _parse(texts.set(cut, "{}"), [path for each in paths.values() for path in each])
            fields: dict[str, Cells] = {}
            for name, choices in paths.items():
                cells = reduce(pl.Series.fill_null, (_follow(frame, path) for path in choices))
                if choices[0] in self._known or as_text(cells).count():
                    fields[name] = _with_numbers(cells, choices, texts)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError):
            return self.from_records(lines, list(map(load, texts)))
        return Block(lines, fields, self._names(), keyed=True), cut.arg_true().to_list()

    def _names(self) -> list[str]:
        return [".".join(path) for path in self._known]

    def _paths(self, sample: list[Any]) -> dict[str, list[KeyPath]]:
        """Where each name may be: as seen in the sample, or else just as it is spelled."""
        for record in sample:
            self._known |= dict.fromkeys(leaf_paths(record) if isinstance(record, dict) else ())
        names, known = self._names(), list(self._known)
        return {
            name: [known[place] for place in matches(name, names)]
            or list(dict.fromkeys([tuple(name.split(".")), (name,)]))
            for name in self.wanted or names
        }


def _schema(paths: list[KeyPath]) -> dict[str, Any]:
    below: dict[str, list[KeyPath]] = {}
    for key, *rest in paths:
        below.setdefault(key, []).extend([tuple(rest)] if rest else [])
    return {
        key: pl.String if not rest else _PAIRS if key in _PAIR_LISTS else pl.Struct(_schema(rest))
        for key, rest in below.items()
    }


def _parse(texts: pl.Series, paths: list[KeyPath]) -> pl.DataFrame:
    content = texts.str.join("\n").cast(pl.Binary).item()
    if _MANY_BRACKETS in content.translate(_OPENERS_ALIKE, _NO_OPENER):
        raise ValueError("a record may be nested deeply")
    frame = pl.read_ndjson(content, schema=_schema(paths))
    if frame.height != len(texts):
        raise ValueError("a line has several records")
    return frame


def _follow(frame: pl.DataFrame, path: KeyPath) -> pl.Series:
    cells, rest = frame.get_column(path[0]).alias("cell"), path[1:]
    if cells.dtype == _PAIRS and len(rest) == 1:
        pair = pl.element().struct
        values = cells.list.eval(pair["value"].filter(pair["key"] == rest[0])).list.last()
        text, whole, single, double = values.struct.unnest()
        return mixed(text.fill_null(whole), double.fill_null(single))
    if cells.dtype == pl.Struct and rest:
        return _follow(cells.struct.unnest(), rest)
    if cells.dtype.is_nested() or as_text(cells.head(100)).str.starts_with("{").any():
        raise ValueError("the value has names inside it")
    return cells


def _with_numbers(cells: pl.Series, paths: list[KeyPath], texts: pl.Series) -> pl.Series:
    """As text, a whole number stays exact, but a fraction would lose that it was a number."""
    if cells.dtype != pl.String or not cells.str.contains(".", literal=True).any():
        return cells
    numbers = cells.cast(pl.Float64, strict=False)
    quoted = "|".join(rf'"{pl.escape_regex(path[-1])}"\s*:\s*"' for path in paths)
    return mixed(cells, numbers.set(texts.str.contains(quoted), None)) if numbers.count() else cells


def reach_into(block: Block, wanted: list[str] | None) -> None:
    """Add the wanted names, or all, that lie inside a column of JSON text or of pairs."""
    for holder in [] if block.keyed else list(block.fields):
        inner = [name for name in wanted or [] if holder in holders(name)[1:]]
        inner = [name for name in inner if name not in block.fields]
        if wanted and not inner:
            continue
        cells = block.fields[holder]
        if isinstance(cells, pl.Series) and isinstance(cells.dtype, pl.List):
            texts = cells.to_frame(holder).to_struct().struct.json_encode()
        else:
            text = blank_to_null(as_series(cells))
            if not (inner or text.drop_nulls().head(100).str.contains(r"^\s*\[?\s*\{").any()):
                continue
            text = text.fill_null("null").str.replace_all("[\r\n]", " ")
            texts = f"{{{json.dumps(holder)}:" + text + "}"
        inside, invalid = Columns(inner or None).from_texts(block.lines, texts)
        if holder not in (wanted or []):
            del block.fields[holder]
        block.absent |= set(inner) - inside.fields.keys()
        block.fields |= {name: [None] * len(texts) for name in inner} | inside.fields
        block.found, block.keyed = block.found + inside.found, not wanted
        block.reject(invalid, f"{holder} is not valid JSON")
