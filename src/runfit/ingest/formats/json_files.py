"""JSON documents, where a record's `line` is its number in its array or table."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import Any

import ijson

from runfit.errors import InputError, Question
from runfit.ingest.block import Block
from runfit.ingest.formats.json_records import BATCH_RECORDS, from_records, leaf_paths
from runfit.ingest.limits import LARGEST_WHOLE_JSON, MEGABYTE
from runfit.ingest.names import matches, name_key
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import damaged, unsupported
from runfit.ingest.vocabulary import MAIN_NAMES

_MOST_WRAPPER_KEYS = 12
_FILLED = re.compile(r"[^\s,]")
_PIECE = re.compile(rb"(?s).{1,16000}")
_ID = re.compile(r"\d+|-\S+|(?:[^\s\d]*\d){3}\S*|[A-Za-z\d]{28}")  # of pandas and of Firebase

Arrays = Iterator[tuple[str, Iterable[Any]]]  # the name and the records of each


def read_document(chunks: Iterable[bytes], path: str, settings: ParseSettings) -> Iterator[Block]:
    """The objects that are records themselves, or those of the one array that has the columns."""
    chosen, others = dict[str, Block](), dict[str, Block]()  # the first block of each array
    for array, block in _blocks(chunks, path, settings):
        named = settings.records and matches(settings.records, [array])
        fits = named if settings.records else not array or _fit(block.found, settings)
        (chosen if fits else others).setdefault(array, block)
        # A survey gets its one block at the end, so that it hears of every array.
        yield from [block] if settings.wanted and list(chosen) == [array] else []
    others.pop("schema.fields", None)  # pandas describes a table there
    if len(arrays := chosen or others) > 1 or (settings.records and others and not chosen):
        raise Question(
            f"{path}: the JSON has the arrays {', '.join(arrays)}. Choose the one to read.",
            [{"records": array} for array in arrays],
        )
    yield from () if chosen and settings.wanted else arrays.values()


def _blocks(
    chunks: Iterable[bytes], path: str, settings: ParseSettings
) -> Iterator[tuple[str, Block]]:
    try:
        for array, parts in groupby(_arrays(iter(chunks), path, settings), lambda part: part[0]):
            records, first = (record for _, some in parts for record in some), 1
            while batch := list(islice(records, BATCH_RECORDS)):
                lines, first = [*range(first, first + len(batch))], first + len(batch)
                yield array, from_records(lines, batch, settings.wanted)
    except (ValueError, ijson.JSONError) as error:
        raise error if isinstance(error, InputError) else damaged(path, "JSON", error) from None


def _fit(names: list[str], settings: ParseSettings) -> bool:
    if settings.wanted:
        return bool(matches(settings.wanted[0], names))
    return any(name_key(name.rpartition(".")[2]) in MAIN_NAMES for name in names)


def _rows(table: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of an object that holds them split, by id or by column; none for any other."""
    match table:
        case {"columns": [*names], "data": [*rows]} if {*map(type, rows)} == {list}:
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    if {*map(type, table.values())} != {dict}:
        return []
    if all(map(_ID.fullmatch, table)):
        owned = {key: [{"owner": key} | row for row in _rows(table[key])] for key in table}
        return [row for key in table for row in owned[key] or [{"id": key} | table[key]]]
    first = next(iter(table.values()))
    if all(map(_ID.fullmatch, first)) and dict not in map(type, first.values()):
        return [{name: cells.get(key) for name, cells in table.items()} for key in first]
    return []


def _arrays(chunks: Iterator[bytes], path: str, settings: ParseSettings) -> Arrays:
    start = b""
    for chunk in chunks:
        if len(start := start + chunk) > LARGEST_WHOLE_JSON:
            yield from _streamed(start, chunks, path)
            return
    text, at = re.sub(r",(?=\s*\][\s}]*$)", "", start.decode()), 0  # a last comma does no harm
    while following := _FILLED.search(text, at):
        value, at = json.JSONDecoder().raw_decode(text, following.start())
        arrays = list(_inside(value, ""))
        is_record = not arrays or (arrays[0][0] and _is_record(value, settings))
        yield from [("", [value])] if is_record else arrays


def _is_record(value: dict[str, Any], settings: ParseSettings) -> bool:
    """Rather than the wrapper of the arrays that it has."""
    paths = (keys for keys in leaf_paths(value) if not any(map(_ID.fullmatch, keys[:-1])))
    looks_so = len(value) > _MOST_WRAPPER_KEYS or _fit([*map(".".join, paths)], settings)
    return looks_so and not settings.records


def _inside(value: Any, name: str) -> Arrays:
    if isinstance(value, list) and (not (name and value) or dict in map(type, value)):
        yield name, value
    elif isinstance(value, dict) and (rows := _rows(value)):
        yield name, rows
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _inside(inner, f"{name}.{key}" if name else key)


def _streamed(start: bytes, chunks: Iterator[bytes], path: str) -> Arrays:
    """The outermost arrays of a document that is too large to hold."""
    # The parser holds all the events of a piece at once.
    pieces = (each for chunk in chain([start], chunks) for each in _PIECE.findall(chunk))
    source, is_array = ijson.from_iter(pieces), re.match(rb"\s*\[", start)
    if is_array or re.search(rb"\n\}\s*\{", start):  # one object after another, as jq prints them
        yield "", ijson.items(source, "item" if is_array else "", multiple_values=True)
        return
    events = ijson.parse(source, multiple_values=True)
    if not re.search(rb"\[\s*\{", start):
        raise unsupported(path, f"JSON over {LARGEST_WHOLE_JSON // MEGABYTE} MB without an array")
    for name in (name for name, event, _ in events if event == "start_array"):
        inside = iter(events.__next__, (name, "end_array", None))
        yield name, ijson.items(inside, f"{name}.item".lstrip("."))
