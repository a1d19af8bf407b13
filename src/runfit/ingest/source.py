"""A raw file as a stream of UTF-8, whatever its compression, encoding and line ends."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from runfit.errors import InputError
from runfit.ingest.limits import LONGEST_LINE, MEGABYTE

CHUNK_BYTES = 16 * MEGABYTE

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SAMPLE_BYTES = 2**16
_BLOCK_LINES = 2**20
# Zstandard expands up to 32,768 times, and its decoder takes no bound on the output.
_ZSTD_STEP = 2**11


def open_raw(path: str) -> BinaryIO:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise InputError(f"{path}: cannot read this file ({error.strerror}).") from None


def compression_of(file: BinaryIO) -> str | None:
    magic = file.read(4)
    file.seek(0)
    if magic == b"\x28\xb5\x2f\xfd" or magic[1:] == b"\x2a\x4d\x18":
        return "zstd"
    return "gzip" if magic.startswith(b"\x1f\x8b") else None


def unpacked_chunks(file: BinaryIO, path: str) -> Iterator[bytes]:
    compression = compression_of(file)
    try:
        if compression == "zstd":
            yield from _zstd_chunks(file)
        else:
            stream = gzip.GzipFile(fileobj=file) if compression else file
            yield from iter(lambda: stream.read(CHUNK_BYTES), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(path, "compressed file", error) from None


def damaged(path: str, what: str, error: object) -> InputError:
    detail = str(error).strip().partition("\n")[0][:200]
    return InputError(
        f"{path}: this {what} is truncated or corrupt ({detail}). Copy or export it again."
    )


def _zstd_chunks(file: BinaryIO) -> Iterator[bytes]:
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame, chunk, packed = decompressor.decompressobj(), bytearray(), b""
    while packed := packed or file.read(_ZSTD_STEP):
        if frame.eof:
            frame = decompressor.decompressobj()
        try:
            chunk += frame.decompress(packed)
        except zstandard.ZstdError as error:
            raise zlib.error(error) from None
        packed = frame.unused_data
        while len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk[:CHUNK_BYTES])
            del chunk[:CHUNK_BYTES]
    if not frame.eof:
        raise EOFError("it ends inside a Zstandard frame")
    yield bytes(chunk)


def text_chunks(chunks: Iterable[bytes], path: str, encoding: str | None) -> Iterator[bytes]:
    """UTF-8 without a byte-order mark, in which a line ends with a line feed."""
    old_mac = None
    for chunk in filter(None, _to_utf8(chunks, path, encoding)):
        if old_mac is None:
            chunk = chunk.removeprefix(codecs.BOM_UTF8)
            head = chunk[:_SAMPLE_BYTES]
            old_mac = head.count(b"\r") > 2 * head.count(b"\n")
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if old_mac else chunk


def _to_utf8(chunks: Iterable[bytes], path: str, encoding: str | None) -> Iterator[bytes]:
    # ASCII passes undecoded, so the encoding is chosen where it first matters, however late.
    decoder = _decoder(encoding) if encoding else None
    try:
        for chunk in chunks:
            if decoder is None and (not chunk.isascii() or _is_wide(chunk)):
                encoding = _guess_encoding(chunk, path)
                decoder = _decoder(encoding)
            yield decoder.decode(chunk).encode() if decoder else chunk
        if decoder:
            yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        raise InputError(
            f"{path}: the text is not valid {encoding} ({error}). The file is truncated or mixes "
            "encodings; save it again as UTF-8, or set `encoding`."
        ) from None


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise InputError(
            f"`encoding: {encoding}` is unknown. Use a name such as utf-8, utf-16 or cp1252."
        ) from None


def _is_wide(chunk: bytes) -> bool:
    """UTF-16 has a byte-order mark, or NUL bytes throughout but not in pairs."""
    head = chunk[:_SAMPLE_BYTES]
    marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return marked or head.replace(b"\0\0", b"").count(0) > len(head) / 10


def _guess_encoding(chunk: bytes, path: str) -> str:
    wide = _is_wide(chunk)
    # Accented UTF-8 is no accident, so a file that has some is UTF-8, damaged or not.
    if not wide and not chunk.decode(errors="ignore").isascii():
        return "utf-8"
    from charset_normalizer import from_bytes

    allowed = [name for name in _ENCODINGS if name.startswith("utf_16") == wide]
    sample = chunk
    if wide:  # whole characters only: no odd byte, and no half of a surrogate pair
        sample = chunk[: min(_SAMPLE_BYTES, len(chunk) // 2 * 2)]
        while any(0xD8 <= byte <= 0xDB for byte in sample[-2:]):
            sample = sample[:-2]
    guess = from_bytes(
        sample, cp_isolation=allowed, threshold=10, preemptive_behaviour=False
    ).best()
    if guess is None:
        raise _not_text(path)
    return guess.encoding


def _not_text(place: str) -> InputError:
    return InputError(
        f"{place}: this is corrupt, or not text in UTF-8, UTF-16 or Windows-1252, Parquet or xlsx. "
        "Export it as one of those, compressed with gzip or zstd if at all, or set `encoding`."
    )


def _with_few_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Chunks cut smaller where lines are short, since memory follows the number of rows."""
    for chunk in chunks:
        lines = chunk.count(b"\n", -_SAMPLE_BYTES) + 1
        size = _BLOCK_LINES * _SAMPLE_BYTES // lines
        yield from (chunk[start : start + size] for start in range(0, len(chunk), size))


class Lines:
    """Text in blocks of whole lines. A reader counts each block's lines as it parses them."""

    def __init__(self, chunks: Iterable[bytes], path: str) -> None:
        self.path = path
        self.next_number = 1
        self.finished = False
        self._chunks = _with_few_lines(chunks)
        self._rest = b""

    def __iter__(self) -> Iterator[bytes]:
        chunk = next(self._chunks, None)
        while chunk is not None:
            following = next(self._chunks, None)
            self.finished = following is None
            end = len(chunk) if self.finished else chunk.rfind(b"\n") + 1
            block, self._rest = b"".join((self._rest, memoryview(chunk)[: end or None])), b""
            self._check(block)
            if end or self.finished:
                self._rest = chunk[end:]
                if block:
                    yield block if block.endswith(b"\n") else block + b"\n"
            else:
                self._rest = block
            chunk = following

    def put_back(self, text: bytes) -> None:
        """Start the next block with the last lines of this one."""
        self._rest = text + self._rest

    def _place(self, block: bytes, position: int) -> str:
        line = self.next_number + block.count(b"\n", 0, position)
        return f"{self.path}, line {line}"

    def _check(self, block: bytes) -> None:
        if (position := block.find(0)) >= 0:
            raise _not_text(f"{self._place(block, position)} has a NUL byte")
        start = 0
        while len(block) - start > LONGEST_LINE:
            end = block.rfind(b"\n", start, start + LONGEST_LINE + 1)
            if end < 0:
                raise InputError(
                    f"{self._place(block, start)}: the line is longer than the limit of "
                    f"{LONGEST_LINE // MEGABYTE} MB. Give each row a line of its own."
                )
            start = end + 1
