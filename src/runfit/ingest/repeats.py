"""Finding the rows whose `id` has occurred before, in bounded memory."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from runfit.errors import InputError
from runfit.ingest import part
from runfit.ingest.limits import MOST_CONFLICTS

ROWS_IN_MEMORY = 3_000_000

# A piece's file of ids, its number of rows, and what its lines lack for the files before it.
Ids = tuple[Path, int, int]


@dataclass(frozen=True)
class Repeats:
    """A piece is one file of kept rows, known by its place in row order."""

    flags: dict[int, pl.Series] = field(default_factory=dict)  # by piece: which rows repeat an id
    conflicts: list[pl.DataFrame] = field(default_factory=list)  # line, line_first
    # By raw file: the repeats, and those of them that are durations.
    rows: Counter[int] = field(default_factory=Counter)
    clock_times: Counter[int] = field(default_factory=Counter)


def find_repeats(id_files: list[Ids], scratch: Path) -> Repeats:
    found, sizes = Repeats(), [size for _, size, _ in id_files]
    flags, conflicts = found.flags, found.conflicts
    for ids in _buckets(id_files, -(-sum(sizes) // ROWS_IN_MEMORY), scratch):
        later = ~ids["high"].is_first_distinct()
        suspects = ids.filter(pl.col("high").is_in(ids["high"].filter(later).implode()))
        is_first = suspects.select(pl.struct("high", "low").is_first_distinct()).to_series()
        repeated = suspects.filter(~is_first)
        for (piece,), rows in repeated.select("piece", "row").group_by("piece"):
            if piece not in flags:
                flags[piece] = pl.repeat(False, sizes[piece], eager=True)
            flags[piece].scatter(rows["row"], True)
        pairs = repeated.join(suspects.filter(is_first), on=["high", "low"], suffix="_first")
        disagreeing = pairs.filter(pl.col("content") != pl.col("content_first"))
        conflicts.append(disagreeing.select("line", "line_first"))
        for counts, rows in ((found.rows, repeated), (found.clock_times, repeated.filter("clock"))):
            counts.update(dict((rows["line"] // part.FILE_STRIDE).value_counts().rows()))
        if sum(map(len, conflicts)) > MOST_CONFLICTS:
            raise InputError(
                f"More than {MOST_CONFLICTS:,} rows have the `id` of an earlier row but disagree "
                "with it, so it does not tell runs apart. Add columns to `id`, or remove it."
            )
    return found


def _buckets(id_files: list[Ids], count: int, scratch: Path) -> Iterator[pl.DataFrame]:
    """The ids in row order, in shares that hold all of an id's rows or none."""
    pieces = (
        part.read(path).with_columns(pl.col("line") + shift, piece=pl.lit(index, pl.UInt32))
        for index, (path, _, shift) in enumerate(id_files)
    )
    if count == 1:
        yield pl.concat(pieces)
        return
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        spilled = defaultdict[object, list[Path]](list)
        for index, ids in enumerate(pieces):
            for (bucket,), share in ids.group_by(bucket=pl.col("low") % count):
                spilled[bucket].append(path := Path(folder) / f"{bucket}-{index}.arrow")
                with path.open("wb") as file:
                    share.write_ipc(file)
        for paths in spilled.values():
            yield pl.concat(pl.read_ipc(path.read_bytes()) for path in paths)
