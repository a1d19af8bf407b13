"""Unpacking a file, telling its format from its content, and reading it."""

import bz2
import gzip
import itertools
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import polars as pl
from tqdm import tqdm

from runfit.errors import InputError
from runfit.ingest.block import Block
from runfit.ingest.formats.delimited import read_delimited
from runfit.ingest.formats.json_files import read_document
from runfit.ingest.formats.json_records import reach_into
from runfit.ingest.formats.logs import read_json_lines, read_key_values, read_text
from runfit.ingest.formats.workbook import read_workbook
from runfit.ingest.limits import MEGABYTE, MOST_TITLE_ROWS
from runfit.ingest.names import matches, missing_column
from runfit.ingest.settings import ParseSettings, is_data
from runfit.ingest.source import damaged, unsupported, utf8_chunks, whole_lines

CHUNK_BYTES = 16 * MEGABYTE
# Shown once work has lasted a while, and only on a terminal.
progress = partial(tqdm, delay=2, disable=None, unit_scale=True)

_PAIRS = re.compile(r"\s*[\w. -]+=[^\t]*?(?:[\t:] ?[\w. -]+=|$)")
_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*(?:[\[\]{"]|$|[-\d.]+\s*,))')
_UNSUPPORTED = {
    "an xls or password-protected workbook": rb"\xd0\xcf\x11\xe0",
    "SQLite, Arrow, Avro or ORC": rb"SQLite format 3|ARROW1\0|Obj\x01|ORC[\0-\x1f]",
    "a 7z or rar archive, a PDF or a picture": rb"7z\xbc\xaf|Rar!\x1a|%PDF-|\x89PNG|\xff\xd8\xff",
    "XML or HTML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)",
    "SQL": rb"(--.*\n|/\*.*\n|\s)*(CREATE TABLE|DROP TABLE|INSERT INTO|PRAGMA|SET \w+ =)",
}


def read_blocks(path: str, settings: ParseSettings) -> Iterator[Block]:
    """Blocks of the columns that the settings want."""
    try:
        size = Path(path).stat().st_size
        with Path(path).open("rb") as file, progress(desc=path, total=size, unit="B") as bar:
            for name, blocks in _files(file, path, settings):
                for block in itertools.chain([next(blocks, Block())], blocks):
                    bar.update(file.tell() - bar.n)
                    yield completed(block, name, settings.wanted)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: cannot read this file ({error.strerror}).") from None
    except (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path, "file", error) from None
    except RecursionError:
        raise unsupported(path, "JSON nested deeper than about 900 levels") from None
    except RuntimeError as error:  # as zipfile reports a password or Deflate64
        raise unsupported(path, str(error)) from None


def completed(block: Block, path: str, wanted: list[str]) -> Block:
    """With the columns that lie inside others, or in folders named as in device=phone."""
    block.file = path
    reach_into(block, wanted)
    partitions = re.findall(r"([^/=]+)=([^/]*)(?=/)", path)
    keys = [unquote(key) for key, _ in partitions]
    for name in (name for name in wanted or keys if name not in block.fields):
        value = None
        if places := matches(name, keys):
            value = unquote(partitions[places[-1]][1]).replace("__HIVE_DEFAULT_PARTITION__", "")
        elif block.keyed or not block.found:
            block.absent.add(name)
        else:
            raise missing_column(name, block.found + keys, path)
        block.fields[name] = [value] * len(block.lines)
    return block


def _unpacked(file: IO[bytes]) -> Any:
    magic = file.read(10)
    file.seek(0)
    if re.match(rb"(?s)\x28\xb5\x2f\xfd|.\x2a\x4d\x18", magic):
        import pyarrow

        return pyarrow.CompressedInputStream(file, "zstd")
    for module, mark in ((gzip, rb"\x1f\x8b"), (bz2, rb"BZh\d1AY&SY"), (lzma, rb"\xfd7zXZ")):
        if re.match(mark, magic):
            return module.open(file)
    return file


def _files(file: IO[bytes], path: str, settings: ParseSettings) -> Iterator[tuple[str, Any]]:
    """The name and blocks of this file, or of each one in this archive."""
    stream, packed = _unpacked(file), isinstance(file, zipfile.ZipExtFile)
    head, chunks = _peek(iter(lambda: stream.read(CHUNK_BYTES), b""))
    if not head.startswith((b"PAR1", b"PK\x03\x04")) and settings.format not in ("parquet", "xlsx"):
        for what, start in _UNSUPPORTED.items():
            if not settings.pattern and re.match(start, head):
                raise unsupported(path, what)
        yield path, _read_text(utf8_chunks(chunks, path, settings.encoding), path, settings)
        return
    with tempfile.TemporaryFile() as copy:
        if packed or stream is not file:  # these formats are read from their end
            copy.writelines(chunks)
            file = copy
        if head.startswith(b"PAR1") or (settings.format == "parquet" and head[:2] != b"PK"):
            from runfit.ingest.formats.parquet import read_parquet

            yield path, read_parquet(file, path, settings.wanted)
            return
        archive = zipfile.ZipFile(file)
        names = sorted(archive.namelist())
        if "xl/workbook.xml" in names:
            yield path, read_workbook(archive, path, settings)
        elif packed or "mimetype" in names or "[Content_Types].xml" in names:
            raise unsupported(path, "an archive in an archive, or a document other than xlsx")
        else:
            for name in filter(is_data, names):
                yield from _files(archive.open(name), f"{path}/{name}", settings)


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    first = next(chunks, b"")
    return first[:MEGABYTE], itertools.chain(iter([first]), chunks)


def _read_text(chunks: Iterator[bytes], path: str, settings: ParseSettings) -> Iterator[Block]:
    head, chunks = _peek(chunks)
    start = head.lstrip().split(b"\n", MOST_TITLE_ROWS)[:MOST_TITLE_ROWS]
    lines = [text for line in start if (text := line.decode(errors="ignore").rstrip())]
    name = settings.format or _text_format(head, lines, settings)
    if name in ("json", "jsonl") and not _is_json_lines(lines):
        return read_document(chunks, path, settings)
    readers = {"csv": read_delimited, "keyvalue": read_key_values, "text": read_text}
    return readers.get(name, read_json_lines)(whole_lines(chunks, path), path, settings)


def _is_json_lines(lines: list[str]) -> bool:
    if len(lines) == 1:  # a lone object with others inside may be their wrapper
        return re.fullmatch(r"\{[^{[]*", lines[0]) is not None
    whole = sum(line.startswith("{") and line.endswith("}") for line in lines)
    return bool(lines) and 2 * whole >= len(lines) and not re.search(r"^\[|\[$", lines[0])


def _text_format(head: bytes, lines: list[str], settings: ParseSettings) -> str:
    pattern = settings.pattern
    if pattern and pl.Series(lines, dtype=pl.String).str.contains(pattern, strict=False).any():
        return "text"
    if _JSON.match(head) or _is_json_lines(lines):
        return "json"
    is_log = 2 * sum(_PAIRS.match(line[:1000]) is not None for line in lines) > len(lines)
    cells = re.split('[,;\t|"\n]', "\n".join(lines)) if is_log or pattern else []
    if not cells or (settings.wanted and matches(settings.wanted[0], cells)):
        return "csv"
    return "keyvalue" if is_log else "csv" if settings.header else "text"
