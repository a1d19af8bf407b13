"""Parse one raw file into a folder, a block at a time."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from runfit.ingest import part
from runfit.ingest.block import Block
from runfit.ingest.cells import fold
from runfit.ingest.fields import Fields
from runfit.ingest.formats.detect import read_blocks
from runfit.ingest.limits import MOST_GROUPS, check_label_count
from runfit.ingest.names import missing_column
from runfit.ingest.rows import Rows, convert
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import open_raw
from runfit.ingest.terminal import Progress


def parse_file(path: str, settings: ParseSettings, folder: Path) -> None:
    """Fill the empty `folder` with the file's typed rows, its rejected rows and their counts."""
    summary, fields = part.Summary(path), Fields(path, settings)
    # Reading the next block and writing the last one overlap with converting this one.
    with open_raw(path) as file, ThreadPoolExecutor(2) as pool:
        blocks = _read_ahead(read_blocks(file, path, settings, settings.wanted, folder), pool)
        writing: Future[None] | None = None
        for index, block in enumerate(_with_progress(blocks, file, path)):
            name = f"{index:05}"
            rows = convert(block, fields)
            _add(summary, name, block, rows, settings)
            if writing:
                writing.result()
            writing = pool.submit(_write, rows, folder, name)
        if writing:
            writing.result()
    if summary.absent and settings.wanted[0] in summary.absent:
        raise missing_column(settings.wanted[0], summary.found, path)
    summary.save(folder)


def _add(
    summary: part.Summary, name: str, block: Block, rows: Rows, settings: ParseSettings
) -> None:
    if rows.kept.height:
        summary.kept[name] = rows.kept.height
    if rows.rejected.height:
        summary.rejected[name] = rows.rejected.height
    summary.clock_times += rows.clock_times
    summary.filtered += rows.filtered
    summary.unmatched += block.unmatched
    if len(block.lines):
        absent = block.absent if summary.absent is None else block.absent & set(summary.absent)
        summary.absent, summary.found = sorted(absent), summary.found or block.found
    for column, counts in rows.spellings.items():
        seen = summary.spellings[column] = Counter(summary.spellings.get(column)) + counts
        if len(seen) > MOST_GROUPS:
            distinct = len(set(map(fold, seen)))
            check_label_count(column, settings.label_columns[column], distinct, summary.file)


def _write(rows: Rows, folder: Path, name: str) -> None:
    if rows.kept.height:
        part.write(rows.kept, part.piece(folder, "kept", name))
        if rows.ids is not None:
            part.write(rows.ids, part.piece(folder, "ids", name))
    if rows.rejected.height:
        part.write(rows.rejected, part.piece(folder, "rejected", name))


def _read_ahead(blocks: Iterator[Block], pool: ThreadPoolExecutor) -> Iterator[Block]:
    block = next(blocks, None)
    while block is not None:
        following = pool.submit(next, blocks, None)
        yield block
        block = following.result()


def _with_progress(blocks: Iterator[Block], file: BinaryIO, path: str) -> Iterator[Block]:
    size, rows = Path(path).stat().st_size, 0
    with closing(Progress()) as progress:
        for block in blocks:
            yield block
            rows += len(block.lines)
            share = f" ({file.tell() / size:.0%})" if size and file.tell() else ""
            progress.show(f"Reading {path}: {rows:,} rows{share}")
