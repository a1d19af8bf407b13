"""JSON documents, a record at a time.

Streaming parsers such as ijson refuse the NaN that Python writes, and know no line numbers.
"""

import codecs
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from runfit.errors import Question
from runfit.ingest.block import Block
from runfit.ingest.formats.json_records import BATCH_RECORDS, from_records, leaf_paths, load
from runfit.ingest.limits import LARGEST_JSON_TABLE, LONGEST_LINE, MEGABYTE
from runfit.ingest.names import matches, name_key
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import damaged
from runfit.ingest.vocabulary import MAIN_NAMES

_MOST_WRAPPER_KEYS = 12
_GAP = re.compile(r"[\s,:]*")
_OPENING = re.compile(r'([\s,]+)\{\s*"[^"]*"')
_ARRAY = re.compile(r'"\s*:\s*\[\s*[{\]]')
_ID = re.compile(r"\d+|-\S+|(?:[^\s\d]*\d){3}\S*|[A-Za-z\d]{28}")  # of pandas and of Firebase
_DECODER = json.JSONDecoder()

Records = Iterator[tuple[str, int, Any]]  # each with the name of its array, and its line


def read_document(chunks: Iterable[bytes], path: str, settings: ParseSettings) -> Iterator[Block]:
    """The objects that are records themselves, or those of the one array that has the columns."""
    chosen: dict[str, Block] = {}  # each array's latest block, held back until it is the only one
    others: dict[str, Block] = {}
    for array, records in itertools.groupby(_Cursor(chunks, path, settings).walk(), itemgetter(0)):
        while batch := list(itertools.islice(records, BATCH_RECORDS)):
            _, lines, values = zip(*batch, strict=True)
            block = from_records(list(lines), values, settings.wanted)
            named = settings.records and matches(settings.records, [array])
            if not (named if settings.records else not array or _fit(block.found, settings)):
                others.setdefault(array, block)
            elif settings.wanted or array not in chosen:
                yield from [chosen[array]] if array in chosen else []
                chosen[array] = block
    others.pop("schema.fields", None)  # pandas describes a table there
    arrays = chosen or others
    if len(arrays) > 1 or (settings.records and others and not chosen):
        raise Question(
            f"{path}: the JSON has the arrays {', '.join(arrays)}. Choose the one to read.",
            [{"records": array} for array in arrays],
        )
    yield from arrays.values()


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


class _Cursor:
    """A place in a window of text that is wide enough for any one record."""

    def __init__(self, chunks: Iterable[bytes], path: str, settings: ParseSettings) -> None:
        self._chunks, self._path = codecs.iterdecode(chunks, "utf-8"), path
        self._text, self._at, self._line, self._settings = "", 0, 1, settings

    def walk(self) -> Records:
        while self._peek():
            yield from self._records("")

    def _records(self, name: str) -> Records:
        """Those in the next value."""
        opener = self._peek()
        whole, end = self._decode() if opener != "[" else ({}, 0)
        has_array = opener == "[" or _ARRAY.search(self._text, self._at, end or len(self._text))
        if not (end or has_array):
            whole, end = self._decode(LARGEST_JSON_TABLE)
        if opener == "{" and end and (rows := _rows(whole)):
            yield from ((name, number, row) for number, row in enumerate(rows, 1))
        elif opener == "{" and end and not name and self._is_record(whole, bool(has_array)):
            yield name, self._line, whole
        elif opener in ("[", "{") and (end or has_array):
            self._at += 1
            while self._peek() != ("]" if opener == "[" else "}"):
                line, value = self._line, self._take(*self._decode())
                if opener == "{":
                    yield from self._records(f"{name}.{value}" if name else value)
                elif isinstance(value, dict) or not name:
                    yield name, line, value
                    yield from self._following(name)
            end = self._at + 1
        self._take(None, end)

    def _is_record(self, value: dict[str, Any], has_array: bool) -> bool:
        paths = list(leaf_paths(value))
        names = [".".join(keys) for keys in paths if not any(map(_ID.fullmatch, keys[:-1]))]
        looks_so = _fit(names, self._settings) or len(value) > _MOST_WRAPPER_KEYS
        wraps = has_array or len(names) < len(paths)
        return not wraps or (looks_so and not self._settings.records)

    def _following(self, name: str) -> Records:
        """The objects that come next and begin alike, which shows where each one ends."""
        opening = _OPENING.match(self._text, self._at)
        while opening and (end := self._text.find(opening[0], self._at + 1, self._at + 2**16)) > 0:
            if (value := load(self._text[self._at + len(opening[1]) : end])) is None:
                break
            yield name, self._line + opening[1].count("\n"), self._take(value, end)

    def _peek(self, width: int = LONGEST_LINE) -> str:
        """Move to the next value or bracket."""
        while len(self._text) - self._at < width and (more := next(self._chunks, None)):
            self._text, self._at = self._text[self._at :] + more, 0
        if (gap := _GAP.match(self._text, self._at)) and gap[0]:
            self._take(None, gap.end())
        return self._text[self._at : self._at + 1]

    def _decode(self, longest: int = LONGEST_LINE) -> tuple[Any, int]:
        """The next value and its end; 0 if it is corrupt or too long."""
        self._peek(longest)
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except ValueError:
            return None, 0
        return (value, end) if end - self._at <= longest else (None, 0)

    def _take(self, value: Any, end: int) -> Any:
        if not end:
            record, table = LONGEST_LINE // MEGABYTE, LARGEST_JSON_TABLE // MEGABYTE
            limits = f"a record is longer than {record} MB, or a table in one object {table} MB"
            raise damaged(self._path, "JSON", f"at line {self._line}, unless {limits}")
        self._line += self._text.count("\n", self._at, end)
        self._at = end
        return value
