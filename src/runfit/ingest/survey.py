"""A look at the start of a user's files: which columns there are, and what each holds."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import Block, line_numbers
from runfit.ingest.cells import blank_to_null, fold
from runfit.ingest.formats.detect import read_blocks
from runfit.ingest.names import name_key
from runfit.ingest.numbers import NumberReader
from runfit.ingest.rows import usual_outcome
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import open_raw
from runfit.ingest.times import TimeReader

CANABALT_TWEET = (
    r"I ran (?P<score>\d[\d,]*) ?m before (?P<death>.+?) on my (?P<device>[^.]+?)\s*(?:\.|http|$)"
)

_MOST_FILES = 20
_MOST_ROWS = 50_000
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: pl.Series  # text, null where blank

    @cached_property
    def words(self) -> list[str]:
        """The words in the last part of the name, or the last two where it is `id` or `name`."""
        parts = self.name.rstrip(".").split(".")
        last = " ".join(parts[-2 if parts[-1].casefold() in ("id", "name") else -1 :])
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", last)
        return re.findall(r"[^\W_]+", spaced.casefold())

    def is_called(self, word: str, *, whole: bool) -> bool:
        return word == "".join(self.words) if whole else word in self.words

    @cached_property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(map(fold, self.cells.drop_nulls().unique(maintain_order=True))))

    @cached_property
    def numbers(self) -> pl.Series:
        point, comma = (
            NumberReader("", self.name, mark).read(self.cells, self._lines) for mark in ".,"
        )
        return point.fill_null(comma).drop_nulls()

    @property
    def is_numeric(self) -> bool:
        # A score column may be dirty, which is for the workflow to report.
        return len(self.numbers) > self.cells.count() / 2

    @cached_property
    def is_time(self) -> bool:
        if self.is_numeric and (self.numbers < 1e9).any():
            return False
        count = max(
            TimeReader("", self.name, order).read(self.cells, self._lines).count()
            for order in ("day-first", "month-first")
        )
        return count > _NEARLY_ALL * self.cells.count()

    @cached_property
    def is_binary(self) -> bool:
        if not 0 < len(self.labels) <= 12:
            return False
        known = [cell for cell in self.cells.unique() if usual_outcome(cell) is not None]
        return self.cells.is_in(known).sum() > _NEARLY_ALL * self.cells.count()

    @property
    def is_counter(self) -> bool:
        """Whether the column only numbers the rows."""
        return len(self.numbers) > 3 and bool((self.numbers.diff() == 1).all())

    @property
    def _lines(self) -> pl.Series:
        return line_numbers(1, len(self.cells))


@dataclass(frozen=True)
class Survey:
    columns: list[Column]
    reading: ParseSettings  # with the `pattern` or placeholder `header` that the files need


def first_block(path: str, settings: ParseSettings, wanted: list[str] | None) -> Block | None:
    with open_raw(path) as file, closing(read_blocks(file, path, settings, wanted, None)) as blocks:
        return next((block for block in blocks if len(block.lines)), None)


def some_of(paths: list[str]) -> list[str]:
    return paths[:: -(-len(paths) // _MOST_FILES)]


def survey(paths: list[str], reading: ParseSettings) -> Survey:
    """The columns that all the files have, or may have, since records can leave keys out."""
    tables: list[tuple[dict[str, Column], bool]] = []
    for path in some_of(paths):
        reading, block = _look(path, reading)
        if block:
            columns = _columns(block, _MOST_ROWS // len(some_of(paths)))
            tables.append(({name_key(each.name): each for each in columns}, block.keyed))
    if not tables:
        hint = " that `pattern` matches" if reading.pattern else ""
        raise InputError(
            f"{paths[0]}: there are no rows{hint}. Check that the export has one run, streak or "
            "attempt per row."
        )
    joined = []
    for key in dict.fromkeys(key for columns, _ in tables for key in columns):
        if all(keyed or key in columns for columns, keyed in tables):
            name = next(columns[key].name for columns, _ in tables if key in columns)
            joined.append(Column(name, pl.concat(_cells(columns, key) for columns, _ in tables)))
    if not joined:
        raise InputError("These files have no column in common. Give files of one kind of data.")
    return Survey(joined, reading)


def _cells(columns: dict[str, Column], key: str) -> pl.Series:
    if key in columns:
        return columns[key].cells
    rows = max((len(column.cells) for column in columns.values()), default=0)
    return pl.Series("cell", [None] * rows, pl.String)


def _columns(block: Block, rows: int) -> list[Column]:
    return [
        Column(name, blank_to_null(cells.head(rows)).alias("cell"))
        for name, cells in block.fields.items()
    ]


def _look(path: str, reading: ParseSettings) -> tuple[ParseSettings, Block | None]:
    block = first_block(path, reading, None)
    if reading.pattern or reading.header:
        return reading, block
    # A table with a score column may quote tweets, but needs no pattern.
    if not block or not any("score" in name.casefold() for name in block.fields if len(name) < 20):
        tweets = replace(reading, pattern=CANABALT_TWEET, format="text")
        with suppress(InputError):  # not text at all
            if matched := first_block(path, tweets, None):
                return replace(tweets, format=None), matched
    if block and not block.keyed and block.found and _lacks_header(block):
        reading = replace(reading, header=[f"column_{n + 1}" for n in range(len(block.found))])
        block = first_block(path, reading, None)
    return reading, block


def _lacks_header(block: Block) -> bool:
    """Whether the first row is data: numbers above the columns of numbers, or an outcome."""
    columns = _columns(block, 1_000)
    if numeric := [each.name for each in columns if each.is_numeric]:
        return Column("", pl.Series(numeric)).is_numeric
    # "made" heads a column of made and missed as often as it starts one.
    outcomes = [
        each for each in columns if each.is_binary and fold(each.name) not in ("made", "hit")
    ]
    return any(fold(each.name) in each.labels for each in outcomes)
