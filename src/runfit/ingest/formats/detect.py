"""Telling a file's format from its content, and reading it."""

import itertools
import re
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl

from runfit.ingest.block import Block
from runfit.ingest.formats import json_split
from runfit.ingest.formats.delimited import read_delimited
from runfit.ingest.formats.json_records import read_records
from runfit.ingest.formats.logs import read_key_values, read_text
from runfit.ingest.formats.parquet import read_parquet
from runfit.ingest.limits import LONGEST_LINE, MOST_TITLE_ROWS
from runfit.ingest.names import name_key
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import Lines, compression_of, text_chunks, unpacked_chunks

_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}
_PAIRS = re.compile(r"\s*[\w. -]+=[^\t]*?(?:[\t:] ?[\w. -]+=|$)")


def read_blocks(
    file: BinaryIO,
    path: str,
    settings: ParseSettings,
    wanted: list[str] | None,
    scratch: Path | None,
) -> Generator[Block, None, None]:
    """Blocks of the `wanted` columns, the required one first, or of all columns for None."""
    compressed = compression_of(file)
    first, chunks = _peek(unpacked_chunks(file, path))
    name = settings.format or _MAGIC.get(first[:4])
    del first
    if name not in _MAGIC.values():
        yield from _read_text_format(
            text_chunks(chunks, path, settings.encoding), path, settings, wanted
        )
    elif compressed:
        with tempfile.TemporaryFile(dir=scratch) as unpacked:
            unpacked.writelines(chunks)
            yield from _read_binary_format(unpacked, name, path, settings, wanted)
    else:
        yield from _read_binary_format(file, name, path, settings, wanted)


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    first = next(chunks, b"")
    return first, itertools.chain(iter([first]), chunks)


def _read_binary_format(
    file: BinaryIO, name: str | None, path: str, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    file.flush()
    file.seek(0)
    if name == "parquet":
        return read_parquet(file, path, wanted)
    from runfit.ingest.formats.workbook import read_workbook

    return read_workbook(file, path, settings, wanted)


def _read_text_format(
    chunks: Iterator[bytes], path: str, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    first, chunks = _peek(chunks)
    head = first[:LONGEST_LINE]
    required = wanted[0] if wanted else None
    name = settings.format or _text_format(head, settings, required)
    lines = Lines(chunks, path)
    if name in ("json", "jsonl"):
        level = None if _is_json_lines(head) else json_split.record_depth(head, path, required)
        # A lone object on one line is a record, or wraps them all.
        if level is None or (level == 0 and b"\n" not in head.strip() and b"}{" not in head):
            return read_records(json_split.split_json_lines(lines), wanted)
        return read_records(json_split.split_document(chunks, path, level), wanted)
    reader = {"keyvalue": read_key_values, "text": read_text}.get(name, read_delimited)
    return reader(lines, settings, wanted)


def _leading_lines(head: bytes) -> list[str]:
    lines = head.lstrip().split(b"\n", MOST_TITLE_ROWS)[:MOST_TITLE_ROWS]
    return [text for line in lines if (text := line.decode(errors="ignore").rstrip())]


def _is_json_lines(head: bytes) -> bool:
    lines = _leading_lines(head)
    whole = sum(line.startswith("{") and line.endswith("}") for line in lines)
    return len(lines) > 1 and 2 * whole >= len(lines) and not re.search(r"^\[|\[$", lines[0])


def _text_format(head: bytes, settings: ParseSettings, required: str | None) -> str:
    lines = _leading_lines(head)
    pattern = settings.pattern
    if pattern and pl.Series(lines, dtype=pl.String).str.contains(pattern, strict=False).any():
        return "text"
    if re.match(rb'\s*(?:\{\s*["}]|\[\s*(?:[\[\]{"]|$|[-\d.]+\s*,))', head) or _is_json_lines(head):
        return "json"
    is_log = 2 * sum(_PAIRS.match(line[:1000]) is not None for line in lines) > len(lines)
    if not (is_log or pattern) or (required and _has_cell(lines, required)):
        return "csv"
    return "keyvalue" if is_log else "csv" if settings.header else "text"


def _has_cell(lines: list[str], name: str) -> bool:
    cells = (cell for line in lines for cell in re.split('[,;\t|"]', line))
    return name_key(name) in map(name_key, cells)
