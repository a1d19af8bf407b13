"""Cutting JSON Lines and JSON documents into records, without holding a whole file."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import filled_lines
from runfit.ingest.formats.nested import leaf_paths, matching_paths
from runfit.ingest.limits import DEEPEST_NESTING, LONGEST_LINE, MEGABYTE
from runfit.ingest.source import Lines, damaged

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Integers = NDArray[np.integer]

_NO_OPENER = bytes(set(range(256)) - set(b"[{\n"))
_OPENERS_ALIKE = bytes.maketrans(b"{", b"[")
_ARRAY_OF_OBJECTS = re.compile(rb'(?<!\\)"\s*:\s*\[\s*\{')
_IS_MARK = bytes(byte in b'"[]{}:' for byte in range(256))
_MOST_WRAPPER_KEYS = 12
_BETWEEN_RECORDS = b"[], \t\r\n"


def split_json_lines(lines: Lines) -> Iterator[tuple[bytes, pl.DataFrame]]:
    for text in lines:
        records = filled_lines(text, lines)
        # Parsers recurse, so depth is checked first, on the lines with brackets enough to matter.
        if b"[" * (DEEPEST_NESTING + 1) in text.translate(_OPENERS_ALIKE, _NO_OPENER):
            long = records.filter(pl.col("text").str.len_bytes() > DEEPEST_NESTING)
            for line, record in long.select("line", "text").iter_rows():
                _structure(record.encode(), 0, lines.path, line)
        if records.height:
            yield text, records


def record_depth(head: bytes, path: str, required: str | None) -> int:
    """How many brackets enclose the records: 1 in an array, more as in {"runs": [...]}."""
    if head.lstrip().startswith(b"["):
        return 1
    array = _ARRAY_OF_OBJECTS.search(head)
    if array is None:
        return 0
    positions, _, depths = _structure(head, 0, path, 1)
    if (depths[:-1] == 0).any():  # more than one object
        return 0
    try:
        keys = list(leaf_paths(json.loads(head)))
    except ValueError:  # the head is only the start of the document
        keys = []
    is_record = matching_paths(required, keys) if required else len(keys) > _MOST_WRAPPER_KEYS
    if is_record:
        return 0
    return int(depths[positions.searchsorted(array.end() - 1) - 1])


def split_document(
    chunks: Iterable[bytes], path: str, level: int
) -> Iterator[tuple[bytes, pl.DataFrame]]:
    """The objects that `level` brackets enclose, each at the line on which it starts."""
    import numpy as np

    text, depth, line = b"", 0, 1
    for chunk in chunks:
        text += chunk
        positions, marks, depths = _structure(text, depth, path, line)
        opening = np.flatnonzero(np.isin(marks, list(b"[{")) & (depths == level + 1))
        closing = np.flatnonzero(np.isin(marks, list(b"]}")) & (depths == level))
        if depths.min(initial=0) < 0:
            raise damaged(path, "JSON", "a bracket closes that never opened")
        opening = opening[: len(closing)]
        starts, ends = positions[opening], positions[closing] + 1
        done = int(ends[-1]) if len(ends) else 0
        if max(len(text) - done, (ends - starts).max(initial=0)) > LONGEST_LINE:
            raise InputError(
                f"{path}: a JSON record is longer than the limit of {LONGEST_LINE // MEGABYTE} MB, "
                "or the file is corrupt. Export an array of objects, one for each row."
            )
        if not done:
            continue
        if level <= 1:
            _check_gaps(text, [0, *ends[:-1].tolist()], starts.tolist(), path, line)
        else:  # of a wrapper's contents, only the elements of arrays are records
            elements = (opening == 0) | (marks[opening - 1] != ord(":"))
            starts, ends = starts[elements], ends[elements]
        breaks = np.flatnonzero(np.frombuffer(text, np.uint8, done) == ord("\n"))
        flat = text.replace(b"\n", b" ")
        joined = b"\n".join(flat[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True))
        if joined:
            numbers = pl.Series("line", line + breaks.searchsorted(starts), pl.Int64)
            yield joined, pl.read_lines(joined, name="text").with_columns(numbers)
        text, depth, line = text[done:], level, line + len(breaks)
    depths = _structure(text, depth, path, line)[2]
    if depths[-1] if len(depths) else depth:
        raise damaged(path, "JSON", f"what starts after line {line} never closes")
    if level <= 1:
        _check_gaps(text, [0], [len(text)], path, line)


def _check_gaps(text: bytes, starts: list[int], ends: list[int], path: str, line: int) -> None:
    for start, end in zip(starts, ends, strict=True):
        if stray := text[start:end].lstrip(_BETWEEN_RECORDS):
            line += text.count(b"\n", 0, end - len(stray))
            raise InputError(
                f"{path}, line {line}: found {stray[:20].decode(errors='ignore')!r} where a JSON "
                'object should start. Export an array of objects, as in [{"score": 120}].'
            )


def _structure(
    text: bytes, depth: int, path: str, line: int
) -> tuple["Integers", "Integers", "Integers"]:
    """The brackets and colons outside strings: their positions, bytes and the depth after each."""
    import numpy as np

    unescaped = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    positions = np.flatnonzero(np.frombuffer(unescaped.translate(_IS_MARK), np.bool_))
    marks = np.frombuffer(unescaped, np.uint8)[positions]
    quotes = marks == ord('"')
    outside = ~(np.logical_xor.accumulate(quotes) | quotes)
    positions, marks = positions[outside], marks[outside]
    steps = np.zeros(256, np.int8)
    steps[list(b"[{]}")] = 1, 1, -1, -1
    depths = depth + steps[marks].cumsum(dtype=np.int32)
    if depths.max(initial=0) > DEEPEST_NESTING:
        line += text.count(b"\n", 0, positions[(depths > DEEPEST_NESTING).argmax()])
        raise InputError(
            f"{path}, line {line}: the JSON is nested deeper than the limit of {DEEPEST_NESTING} "
            "levels. Export flatter records."
        )
    return positions, marks, depths
