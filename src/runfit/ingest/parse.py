"""Parse raw files into a folder, a block at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from runfit.errors import InputError
from runfit.ingest import part
from runfit.ingest.block import Block
from runfit.ingest.fields import Fields
from runfit.ingest.formats.detect import read_blocks
from runfit.ingest.limits import check_label_count
from runfit.ingest.part import FILE_STRIDE
from runfit.ingest.rows import Rows, convert
from runfit.ingest.settings import ParseSettings

_MOST_JOINED = 200_000


def parse_files(paths: list[str], settings: ParseSettings, folder: Path) -> None:
    """Fill the empty `folder` with the files' typed rows, rejected rows and counts."""
    parse_blocks((each for path in paths for each in read_blocks(path, settings)), settings, folder)


def parse_blocks(blocks: Iterable[Block], settings: ParseSettings, folder: Path) -> None:
    summary, groups = part.Summary(), _small_ones_together(blocks)
    # Reading the next block and writing the last one overlap with converting this one.
    with ThreadPoolExecutor(2) as pool:
        ahead, writing = pool.submit(next, groups, None), pool.submit(lambda: None)
        fields, number = Fields("", settings), 0
        while group := ahead.result():
            ahead = pool.submit(next, groups, None)
            together = _convert_together(group, settings) if len(group) > 1 else None
            for some in [group] if together else [[block] for block in group]:
                if fields.path != some[0].file:
                    fields = Fields(some[0].file, settings)
                rows, name = together or convert(some[0], fields), f"{number:06}"
                files = _add(summary, name, some, rows, settings)
                writing.result()
                first = len(summary.files) - len(files)
                writing, number = pool.submit(_write, rows, files, first, folder, name), number + 1
        writing.result()
    summary.save(folder)


def _small_ones_together(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    group, rows = list[Block](), 0
    for block in blocks:
        size = len(block.lines) if isinstance(block.lines, list) else _MOST_JOINED + 1
        if group and rows + size > _MOST_JOINED:
            yield group
            group, rows = [], 0
        group.append(block)
        rows += size
    yield group


def _convert_together(group: list[Block], settings: ParseSettings) -> Rows | None:
    """None if the files need a look of their own, since each may write numbers in its own way."""
    joined = Block(semicolons=any(block.semicolons for block in group))
    places = {file: place for place, file in enumerate(dict.fromkeys(each.file for each in group))}
    joined.lines = [places[each.file] * FILE_STRIDE + line for each in group for line in each.lines]
    for name in settings.wanted:
        joined.fields[name] = [cell for block in group for cell in block.fields[name]]
    joined.found = [*{name for block in group if not block.keyed for name in block.found}]
    for block in group:
        joined.broken += [(places[block.file] * FILE_STRIDE + at, why) for at, why in block.broken]
    with suppress(InputError):
        rows = convert(joined, fields := Fields("", settings))
        return None if fields.has_guessed else rows
    return None


def _add(
    summary: part.Summary, name: str, blocks: list[Block], rows: Rows, settings: ParseSettings
) -> list[str]:
    """Count these rows in, and give the names of their files."""
    read = dict.fromkeys((block.file for block in blocks), 0)
    for block in blocks:
        read[block.file] += len(block.lines) + len(block.broken) + block.unmatched
        summary.unmatched += block.unmatched
        if len(block.lines):
            absent = block.absent if summary.absent is None else block.absent & {*summary.absent}
            summary.absent, summary.found = sorted(absent), summary.found or block.found
    lines = rows.kept["line"], rows.rejected["line"], rows.clock_lines
    counts = [np.bincount(each.to_numpy() // FILE_STRIDE, minlength=len(read)) for each in lines]
    for file, *new in zip(read, read.values(), *counts, strict=True):
        summary.files[file] = np.add(summary.files.get(file, 0), new).tolist()
    summary.kept |= {name: rows.kept.height} if rows.kept.height else {}
    summary.rejected += [name] if rows.rejected.height else []
    for column, label in settings.label_columns.items():
        cells = rows.kept[column].alias("label")  # Polars could take its name for a pattern
        labels, times = cells.unique(maintain_order=True), np.bincount(cells.to_physical())
        seen = dict(zip(labels, times[labels.to_physical()].tolist(), strict=True))
        summary.spellings[column] = Counter(summary.spellings.get(column)) + Counter(seen)
        check_label_count(column, label, summary.spellings[column], blocks[0].file)
    return list(read)


def _write(rows: Rows, files: list[str], first: int, folder: Path, name: str) -> None:
    if (kept := rows.kept).height:
        file = pl.Series("file", files, pl.Categorical).gather(kept["line"] // FILE_STRIDE)
        kept = pl.DataFrame([file, kept["line"] % FILE_STRIDE, *kept.drop("line")])
        part.write(kept, part.piece(folder, "kept", name))
    line = pl.col("line") + first * FILE_STRIDE
    if kept.height and rows.ids is not None:
        part.write(rows.ids.with_columns(line), part.piece(folder, "ids", name))
    if rows.rejected.height:
        part.write(rows.rejected.with_columns(line), part.piece(folder, "rejected", name))
