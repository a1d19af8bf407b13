"""JSON Lines, and JSON documents a record at a time.

The standard library decodes each record of a document. Streaming parsers such as ijson refuse
the NaN that Python writes, and know no line numbers.
"""

import codecs
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any

from runfit.errors import Question
from runfit.ingest.block import FEW_BYTES, Block, filled_lines
from runfit.ingest.formats.json_records import Columns, leaf_paths, load
from runfit.ingest.limits import LONGEST_LINE, MEGABYTE
from runfit.ingest.names import matches, name_key
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import Text, damaged
from runfit.ingest.vocabulary import MAIN_NAMES

_BLOCK_RECORDS = 10_000
_MOST_WRAPPER_KEYS = 12
_INVALID = "the row is not a valid JSON object"
_GAP = re.compile(r"[\s,:]+")
_NEXT_OBJECT = re.compile(r"[\s,]+(?={)")
_ARRAY = re.compile(r'"\s*:\s*\[\s*[{\]]')
_DECODER = json.JSONDecoder()


def is_json_lines(lines: list[str]) -> bool:
    if len(lines) == 1:  # a lone object with an array of others may be their wrapper
        return lines[0].startswith("{") and not re.search(r"[\[}]\s*\{", lines[0])
    whole = sum(line.startswith("{") and line.endswith("}") for line in lines)
    return bool(lines) and 2 * whole >= len(lines) and not re.search(r"^\[|\[$", lines[0])


def read_json_lines(
    texts: Iterable[Text], path: str, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    columns = Columns(wanted)
    for text in texts:
        if len(text.content) < FEW_BYTES:
            numbered = enumerate(text.content.decode().split("\n"), text.first_line)
            records = {line: load(record) for line, record in numbered if record.strip()}
            block, invalid = columns.from_records(list(records), list(records.values()))
        else:
            block, invalid = columns.from_texts(*filled_lines(text))
        block.reject(invalid, _INVALID)
        yield block


def read_document(
    chunks: Iterable[bytes], path: str, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    """The objects that are records themselves, or those of the one array that has the columns."""

    def fits(names: list[str]) -> bool:
        if wanted:
            return bool(matches(wanted[0], names))
        return any(name_key(name.rpartition(".")[2]) in MAIN_NAMES for name in names)

    def is_record(value: dict[str, Any]) -> bool:
        names = [".".join(keys) for keys in leaf_paths(value)]
        return not settings.records and (fits(names) or len(value) > _MOST_WRAPPER_KEYS)

    chosen: dict[str, Block] = {}  # each array's latest block, held back until it is the only one
    others: dict[str, Block] = {}
    for array, records in itertools.groupby(_Document(chunks, path).walk(is_record), itemgetter(0)):
        columns = Columns(wanted)
        while batch := list(itertools.islice(records, _BLOCK_RECORDS)):
            _, lines, values = map(list, zip(*batch, strict=True))
            block, invalid = columns.from_records(lines, values)
            block.reject(invalid, _INVALID)
            named = settings.records and matches(settings.records, [array])
            if not (named if settings.records else not array or fits(block.found)):
                others.setdefault(array, block)
            elif wanted or array not in chosen:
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


class _Document:
    """A cursor in a window of text that is wide enough for any one record."""

    def __init__(self, chunks: Iterable[bytes], path: str) -> None:
        self._chunks, self._path = codecs.iterdecode(chunks, "utf-8"), path
        self._text, self._at, self._line = "", 0, 1

    def walk(self, is_record: Callable[[dict[str, Any]], bool]) -> Iterator[tuple[str, int, Any]]:
        """Each record, with the name of its array and the line on which it starts."""
        while mark := self._peek():
            whole, end = self._decode() if mark == "{" else (None, 0)
            if whole is not None and (
                is_record(whole) or not _ARRAY.search(self._text, self._at, end)
            ):
                yield "", self._line, self._take(whole, end)
            else:
                yield from self._elements("")

    def _elements(self, name: str) -> Iterator[tuple[str, int, Any]]:
        opener = self._peek()
        if opener not in ("[", "{"):
            self._take(*self._decode())
            return
        self._at += 1
        while self._peek() != ("]" if opener == "[" else "}"):
            line, value = self._line, self._take(*self._decode())
            if opener == "{":
                yield from self._elements(f"{name}.{value}" if name else value)
            elif isinstance(value, dict) or not name:
                yield name, line, value
                yield from self._following(name)
        self._at += 1

    def _following(self, name: str) -> Iterator[tuple[str, int, Any]]:
        """The objects that come next in an array, as far as the window holds them whole."""
        text, at, line = self._text, self._at, self._line
        while gap := _NEXT_OBJECT.match(text, self._at):
            self._at = gap.end()
            value, end = self._decode()
            if not end:
                break
            line += text.count("\n", at, self._at)
            at, self._at = self._at, end
            yield name, line, value
        self._line = line + text.count("\n", at, self._at)

    def _peek(self) -> str:
        """Move to the next value or bracket."""
        while len(self._text) - self._at < LONGEST_LINE and (more := next(self._chunks, None)):
            self._text, self._at = self._text[self._at :] + more, 0
        if gap := _GAP.match(self._text, self._at):
            self._take(None, gap.end())
        return self._text[self._at : self._at + 1]

    def _decode(self) -> tuple[Any, int]:
        """The next value and its end; 0 if it is corrupt or too long."""
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except ValueError:
            return None, 0
        return (value, end) if end - self._at <= LONGEST_LINE else (None, 0)

    def _take(self, value: Any, end: int) -> Any:
        if not end:
            limit = f"a record is longer than {LONGEST_LINE // MEGABYTE} MB"
            raise damaged(self._path, "JSON", f"at line {self._line}, unless {limit}")
        self._line += self._text.count("\n", self._at, end)
        self._at = end
        return value
