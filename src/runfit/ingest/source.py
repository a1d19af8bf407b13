"""A raw file as blocks of whole lines of UTF-8, whatever its encoding and line ends."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from runfit.errors import InputError
from runfit.ingest.limits import LONGEST_LINE, MEGABYTE

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp932")
_SAMPLE_BYTES = 2**16
_BLOCK_LINES = 2**20
_BREAK = ord("\n")


class Text(NamedTuple):
    content: bytes  # ends with a line feed
    first_line: int
    lines: int
    is_last: bool

    def filled_lines(self) -> dict[int, str]:
        lines = enumerate(self.content.decode().split("\n"), self.first_line)
        return {number: line.rstrip("\r") for number, line in lines if line.strip()}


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
    decoder, lone_returns = None, None
    try:
        for chunk in chain(chunks, [b""]):
            # ASCII needs no decoding, so the encoding is chosen where it first matters.
            if not decoder and (encoding or not chunk.isascii() or 0 in chunk[:2]):
                import chardet

                guess = chardet.detect(
                    chunk, max_bytes=2**30, include_encodings=_ENCODINGS, no_match_encoding=None
                )
                encoding = encoding or guess["encoding"] or "utf-8"
                "".encode(encoding)
                decoder = codecs.getincrementaldecoder(encoding)()
            if decoder:
                chunk = decoder.decode(chunk, not chunk).removeprefix("\ufeff").encode()
            if lone_returns is None:
                start = chunk[:MEGABYTE]
                lone_returns = occurrences(start, ord("\r")) >= 2 * occurrences(start, _BREAK)
            yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if lone_returns else chunk
    except LookupError:
        raise InputError(f"`encoding: {encoding}` is unknown. Use one such as cp1252.") from None
    except UnicodeError as error:
        raise InputError(
            f"{path}: the text is not valid {encoding} ({error}). It is truncated, mixes encodings "
            "or is in an unsupported format; save it again as UTF-8, or set `encoding`."
        ) from None


def whole_lines(chunks: Iterable[bytes], path: str) -> Iterator[Text]:
    rest, first = b"", 1
    for chunk, following in pairwise(chain(_with_few_lines(chunks), [b""])):
        chunk += b"" if following or chunk.endswith(b"\n") else b"\n"
        end = chunk.rfind(b"\n") + 1
        content = b"".join((rest, memoryview(chunk)[: end or None]))
        if (at := content.find(0)) >= 0:
            line = first + occurrences(content[:at], _BREAK)
            raise unsupported(f"{path}, line {line} has a NUL byte", "binary, or corrupt text")
        for at in range(0, len(content) - LONGEST_LINE, _SAMPLE_BYTES):
            if content.find(b"\n", at, at + LONGEST_LINE) < 0:
                raise InputError(
                    f"{path}, line {first + occurrences(content[:at], _BREAK)}: the line is longer "
                    f"than the limit of {LONGEST_LINE // MEGABYTE} MB. Give each row its own."
                )
        lines = occurrences(content, _BREAK)
        yield from [Text(content, first, lines, not following)] if end else []
        rest, first = chunk[end:] if end else content, first + lines


def occurrences(text: bytes, byte: int) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == byte))


def _with_few_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Chunks cut smaller where lines are short, since memory follows the number of rows."""
    for chunk in chunks:
        size = _BLOCK_LINES * _SAMPLE_BYTES // (chunk.count(b"\n", -_SAMPLE_BYTES) + 1)
        yield from (chunk[start : start + size] for start in range(0, len(chunk), size))
