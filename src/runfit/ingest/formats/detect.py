"""Telling a file's format from its content, and reading it."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from runfit.ingest.block import Block
from runfit.ingest.formats.delimited import read_delimited
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import Lines, text_chunks, unpacked_chunks


def read_blocks(
    file: BinaryIO, path: str, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    chunks = text_chunks(unpacked_chunks(file, path), path, settings.encoding)
    yield from read_delimited(Lines(chunks, path), settings, wanted)
