"""A look at the start of a user's files: which columns there are, and what each holds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl

from runfit.errors import InputError, Question
from runfit.ingest.block import FEW_BYTES, Block, Cells, line_numbers
from runfit.ingest.cells import as_series, blank_to_null, fold
from runfit.ingest.durations import seconds
from runfit.ingest.formats.detect import read_blocks
from runfit.ingest.names import name_key
from runfit.ingest.numbers import NumberReader
from runfit.ingest.rows import usual_outcome
from runfit.ingest.settings import ParseSettings
from runfit.ingest.times import TimeReader
from runfit.ingest.vocabulary import CANABALT_TWEET

_MOST_FILES, _MOST_SMALL_FILES = 20, 200
_HUMP = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"  # in abGroup and ABGroup
_MOST_ROWS = 50_000
_NEARLY_ALL = 0.9


class Column:
    def __init__(self, name: str, cells: pl.Series) -> None:
        self.name, self.cells = name, cells  # text, null where blank
        # The words in the last part of the name, or the last two where it is `id` or `name`.
        parts = name.rstrip(".").split(".")
        last = " ".join(parts[-2 if parts[-1].casefold() in ("id", "name") else -1 :])
        self.words = re.findall(r"[^\W_]+", re.sub(_HUMP, " ", last).casefold())
        self.key = "".join(self.words)

    @cached_property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(map(fold, self.cells.drop_nulls().unique(maintain_order=True))))

    @cached_property
    def numbers(self) -> pl.Series:
        lines = line_numbers(1, len(self.cells))
        point, comma = (NumberReader("", "", mark).read(self.cells, lines) for mark in ".,")
        return point.fill_null(comma).drop_nulls()

    @property
    def is_numeric(self) -> bool:
        # A score column may be dirty, which is for the workflow to report.
        return len(self.numbers) > self.cells.count() / 2

    @cached_property
    def is_duration(self) -> bool:
        return seconds(self.cells).count() > self.cells.count() / 2

    @cached_property
    def is_time(self) -> bool:
        some = self.cells.drop_nulls().head(1000)
        if self.is_numeric and (self.numbers < 1e7).any():
            return False
        try:
            years = TimeReader("", "", None).read(some, line_numbers(1, len(some))).dt.year()
        except Question:  # it is asked if the column is used
            return not self.is_numeric or (self.numbers // 10**8).n_unique() < 3
        return years.is_between(1985, 2040).sum() > _NEARLY_ALL * len(some)

    @cached_property
    def is_binary(self) -> bool:
        known = [cell for cell in self.cells.unique().head(20) if usual_outcome(cell) is not None]
        return self.cells.is_in(known).sum() > _NEARLY_ALL * self.cells.count()

    @property
    def is_text(self) -> bool:
        others = self.is_numeric or self.is_time or self.is_binary or self.is_duration
        return bool(self.labels) and not others

    def keep(self, rows: pl.Series) -> None:
        self.__dict__ = vars(Column(self.name, self.cells.filter(rows)))  # without the caches

    def mostly(self, pattern: str) -> bool:
        return self.cells.str.contains(pattern).sum() > self.cells.count() / 2


def first_blocks(paths: list[str], settings: ParseSettings) -> Iterator[Block]:
    """The start of some of the files."""
    small = not settings.wanted and Path(paths[0]).stat().st_size < FEW_BYTES
    chosen = paths[:: -(-len(paths) // (_MOST_SMALL_FILES if small else _MOST_FILES))]
    for path in chosen:
        rows = 0
        for block in islice(read_blocks(path, settings), _MOST_SMALL_FILES // len(chosen) + 2):
            yield from [block] if len(block.lines) or block.broken else []
            if (rows := rows + len(block.lines)) > _MOST_ROWS // len(chosen):
                break


def survey(paths: list[str], reading: ParseSettings) -> tuple[list[Column], ParseSettings]:
    """The columns, and the settings with any `pattern` or placeholder `header` that they need."""
    columns, first = _columns(paths, reading)
    if not (reading.pattern or reading.header):
        # A table with a score column may quote tweets, but needs no pattern.
        if not any("score" in each.words for each in columns if len(each.name) < 20):
            with suppress(InputError):  # not text at all
                tweets = replace(reading, pattern=CANABALT_TWEET)
                matched, _ = _columns(paths, replace(tweets, format="text"))
                if [each.name for each in matched] == ["score", "death", "device"]:
                    return matched, tweets
        own = _columns([first.file], reading)[0] if first.file in paths else columns
        if not first.keyed and _lacks_header(own):
            reading = replace(reading, header=[f"column_{n + 1}" for n in range(len(first.found))])
            columns, _ = _columns(paths, reading)
    if not columns:
        problem = "rows that `pattern` matches" if reading.pattern else "rows"
        raise InputError(
            f"{paths[0]}: there are no {'columns in common' if first.file else problem}. Give "
            "files of one kind of data, with one run, streak or attempt per row."
        )
    return columns, reading


def _columns(paths: list[str], reading: ParseSettings) -> tuple[list[Column], Block]:
    """Those that all the files have, or may have, since records can leave keys out."""
    first, names, tables, partial = Block(), dict[str, str](), [], set[str]()
    share = _MOST_ROWS // min(len(paths), _MOST_FILES)
    for block in first_blocks(paths, reading):
        first, fields = first if first.file else block, block.fields.items()
        tables.append({name_key(name): _text(cells[:share]) for name, cells in fields})
        if not block.keyed and len(tables) > 1:
            partial |= tables[-1].keys() ^ names.keys()
        names |= {name_key(name): name for name in block.fields if name_key(name) not in names}
    frame = pl.concat(map(pl.DataFrame, tables or [{}]), how="diagonal")
    common = [each for each in frame if each.name not in partial]
    return [Column(names[each.name], each.alias("")) for each in common], first


def _text(cells: Cells) -> pl.Series:
    cells = as_series(cells)
    return blank_to_null(cells) + "s" if cells.dtype == pl.Duration else blank_to_null(cells)


def _lacks_header(columns: list[Column]) -> bool:
    """Whether the first row is data: numbers above the columns of numbers, or an outcome."""
    if numeric := [each.name for each in columns if each.is_numeric or each.is_duration]:
        names = Column("", pl.Series(numeric))
        return names.is_numeric or names.is_duration
    # "made" heads a column of made and missed as often as it starts one.
    outcomes = (each for each in columns if each.is_binary and fold(each.name) in each.labels)
    return any(fold(each.name) not in ("made", "hit") for each in outcomes)
