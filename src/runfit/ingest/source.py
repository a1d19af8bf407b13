"""A raw file as blocks of whole lines of UTF-8, whatever its encoding and line ends."""

import codecs
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from runfit.errors import InputError
from runfit.ingest.limits import LONGEST_LINE, MEGABYTE

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp932")
_SAMPLE_BYTES = 2**16
_BLOCK_LINES = 2**20


class Text(NamedTuple):
    content: bytes  # ends with a line feed
    first_line: int
    lines: int
    is_last: bool


def damaged(path: str, what: str, error: object) -> InputError:
    detail = str(error).strip().partition("\n")[0][:200]
    return InputError(
        f"{path}: this {what} is truncated or corrupt ({detail}). Copy or export it again."
    )


def unsupported(place: str, what: str) -> InputError:
    return InputError(
        f"{place}: this is an unsupported format ({what}). Export it as CSV, JSON, Parquet or "
        "xlsx, compressed with gzip, zstd or zip if at all."
    )


def utf8_chunks(chunks: Iterable[bytes], path: str, encoding: str | None) -> Iterator[bytes]:
    """Without a byte-order mark, and with a line feed at the end of each line."""
    lone_returns = None
    for chunk in filter(None, _decoded(chunks, path, encoding)):
        if lone_returns is None:
            head = chunk[:_SAMPLE_BYTES]
            lone_returns = head.count(b"\r") >= 2 * head.count(b"\n")
            chunk = chunk.removeprefix(codecs.BOM_UTF8)
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if lone_returns else chunk


def _decoded(chunks: Iterable[bytes], path: str, encoding: str | None) -> Iterator[bytes]:
    decoder = None
    try:
        for chunk in chunks:
            # ASCII needs no decoding, so the encoding is chosen where it first matters.
            if not decoder and (encoding or not chunk.isascii() or 0 in chunk[:2]):
                import chardet

                guess = chardet.detect(
                    chunk,
                    max_bytes=len(chunk),
                    include_encodings=_ENCODINGS,
                    no_match_encoding=None,
                )
                encoding = encoding or guess["encoding"] or "utf-8"
                "".encode(encoding)
                decoder = codecs.getincrementaldecoder(encoding)()
            yield decoder.decode(chunk).encode() if decoder else chunk
        yield decoder.decode(b"", final=True).encode() if decoder else b""
    except LookupError:
        raise InputError(f"`encoding: {encoding}` is unknown. Use one such as cp1252.") from None
    except UnicodeError as error:
        raise InputError(
            f"{path}: the text is not valid {encoding} ({error}). It is truncated, mixes encodings "
            "or is in an unsupported format; save it again as UTF-8, or set `encoding`."
        ) from None


def occurrences(text: bytes, character: str) -> int:
    """Five times as fast as `bytes.count`, in pieces that stay in the processor's cache."""
    data, starts = np.frombuffer(text, np.uint8), range(0, len(text), MEGABYTE)
    return sum(int(np.count_nonzero(data[at : at + MEGABYTE] == ord(character))) for at in starts)


def whole_lines(chunks: Iterable[bytes], path: str) -> Iterator[Text]:
    pieces, rest, first = _with_few_lines(chunks), b"", 1
    chunk = next(pieces, None)
    while chunk is not None:
        following = next(pieces, None)
        end = chunk.rfind(b"\n") + 1 if following else len(chunk)
        content = b"".join((rest, memoryview(chunk)[: end or None]))
        _check(content, path, first)
        rest = chunk[end:] if end else content
        if end:
            content += b"" if content.endswith(b"\n") else b"\n"
            lines = occurrences(content, "\n")
            yield Text(content, first, lines, following is None)
            first += lines
        chunk = following


def _with_few_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Chunks cut smaller where lines are short, since memory follows the number of rows."""
    for chunk in chunks:
        size = _BLOCK_LINES * _SAMPLE_BYTES // (chunk.count(b"\n", -_SAMPLE_BYTES) + 1)
        yield from (chunk[start : start + size] for start in range(0, len(chunk), size))


def _check(content: bytes, path: str, first: int) -> None:
    def place(position: int) -> str:
        line = first + content.count(b"\n", 0, position)
        return f"{path}, line {line}"

    if (position := content.find(0)) >= 0:
        raise unsupported(f"{place(position)} has a NUL byte", "binary, or corrupt text")
    start = 0
    while len(content) - start > LONGEST_LINE:
        if (end := content.rfind(b"\n", start, start + LONGEST_LINE + 1)) < 0:
            raise InputError(
                f"{place(start)}: the line is longer than the limit of "
                f"{LONGEST_LINE // MEGABYTE} MB. Give each row a line of its own."
            )
        start = end + 1
