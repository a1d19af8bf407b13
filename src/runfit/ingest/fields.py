"""A block's columns as numbers, times and labels, with `recode` and conditions on them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import Block
from runfit.ingest.cells import Distinct, Spellings, as_series, as_text, fold, mixed, tidy
from runfit.ingest.durations import seconds
from runfit.ingest.numbers import NumberReader
from runfit.ingest.settings import ParseSettings
from runfit.ingest.times import TimeReader


@dataclass
class Fields:
    """One file's columns, a block at a time; what a block shows of their notation is kept."""

    path: str
    settings: ParseSettings
    lines: pl.Series = field(init=False)
    cells: dict[str, pl.Series] = field(init=False)
    _semicolons: bool = False
    _numbers: dict[str, NumberReader] = field(default_factory=dict)
    _times: dict[str, TimeReader] = field(default_factory=dict)

    def load(self, block: Block) -> None:
        self.lines, self._semicolons = pl.Series(block.lines, dtype=pl.Int64), block.semicolons
        self.cells = {name: as_series(cells) for name, cells in block.fields.items()}

    def none(self) -> pl.Series:
        return pl.repeat(False, len(self.lines), eager=True)

    @property
    def has_guessed(self) -> bool:
        """Whether the rows had to show how they write numbers or dates."""
        ordered = any(each.date_order != self.settings.date_order for each in self._times.values())
        return ordered or any(each.has_guessed for each in self._numbers.values())

    def keep(self, chosen: pl.Series) -> None:
        if not chosen.all():
            self.lines = self.lines.filter(chosen)
            self.cells = {name: cells.filter(chosen) for name, cells in self.cells.items()}

    def recode(self) -> None:
        for name, rules in self.settings.recode.items():
            cells = self.cells[name]
            text = self.cells[name] = Distinct(cells).map(_recoder(name, rules), pl.String)
            if cells.dtype == pl.Struct or cells.dtype.is_float():  # other numbers stay numbers
                stored = cells.struct["number"] if cells.dtype == pl.Struct else cells
                self.cells[name] = mixed(text, stored.set(text.ne_missing(as_text(cells)), None))

    def numbers(self, name: str) -> pl.Series:
        reader = NumberReader(self.path, name, self.settings.decimal, self._semicolons)
        return self._numbers.setdefault(name, reader).read(self.cells[name], self.lines)

    def amounts(self, name: str) -> tuple[pl.Series, pl.Series]:
        """Numbers, with durations as seconds, and which were durations."""
        cells, numbers = self.cells[name], self.numbers(name)
        if numbers.null_count() == cells.null_count():
            return numbers, numbers.is_not_null() & (cells.dtype == pl.Duration)
        unread = numbers.is_null()
        numbers.scatter(unread.arg_true(), seconds(cells.filter(unread)))
        return numbers, unread & numbers.is_not_null()

    def times(self, name: str) -> pl.Series:
        reader = TimeReader(self.path, name, self.settings.date_order, self.settings.time_format)
        return self._times.setdefault(name, reader).read(self.cells[name], self.lines)

    def sort_keys(self, name: str) -> pl.Series:
        """Numbers as they are, and times as epoch seconds."""
        first = as_text(self.cells[name].head(100)).drop_nulls().to_list()
        readers: list[Callable[[str], pl.Series]]
        readers = [self.numbers, lambda name: self.times(name).to_physical() / 1e6]
        if first and re.search(r"\d[-/:]\d", first[0]):
            readers.reverse()
        keys = readers[0](name)
        return keys.fill_null(readers[1](name)) if keys.has_nulls() else keys

    def meet(self, conditions: dict[str, Any]) -> pl.Series:
        """Which rows meet all the conditions."""
        met = ~self.none()
        for name, condition in conditions.items():
            if not isinstance(condition, dict):
                met &= self._is_among(name, condition)
                continue
            for test, value in condition.items():
                if test == "not":
                    met &= ~self._is_among(name, value)
                else:
                    met &= self._is_within(name, test, value).fill_null(False)
        return met

    def _is_among(self, name: str, values: Any) -> pl.Series:
        values = values if isinstance(values, list) else [values]
        if name == self.settings.columns.get("player"):
            names = ["" if value is None else str(value) for value in values]
            return as_text(self.cells[name]).fill_null("").is_in(names)
        return Distinct(self.cells[name]).map(Spellings(values).__contains__, pl.Boolean)

    def _is_within(self, name: str, side: str, bound: Any) -> pl.Series:
        text = pl.Series([str(bound)])
        if (number := text.cast(pl.Float64, strict=False).fill_null(seconds(text))[0]) is not None:
            values, limit = self.amounts(name)[0].fill_nan(None), number
        else:
            reader = TimeReader("The config", name, self.settings.date_order)
            limit = reader.read(text, pl.Series([1])).to_physical()[0]
            if limit is None:
                raise InputError(
                    f"`{side}: {bound}` for column '{name}' is neither a number nor a time. "
                    "Write a date as 2011-02-07."
                )
            if side == "max" and ":" not in str(bound):
                limit += 86_400 * 10**6 - 1  # a last day counts in full
            values = self.times(name).to_physical()
        return values >= limit if side == "min" else values <= limit


def _recoder(name: str, rules: dict[str, str]) -> Callable[[str], str]:
    patterns = []
    for pattern, label in rules.items():
        try:
            patterns.append((re.compile(str(pattern), re.IGNORECASE), str(label)))
        except re.error as error:
            raise InputError(
                f"`recode` for column '{name}': '{pattern}' is not a regular expression ({error}). "
                "Put a backslash before ( ) [ ] * + ? to mean the character itself."
            ) from None
    literal = {fold(str(pattern)): str(label) for pattern, label in rules.items()}

    def recode(cell: str) -> str:
        text = tidy(cell)
        matches = (label for pattern, label in patterns if text and pattern.fullmatch(text))
        return next(matches, literal.get(fold(text), cell))

    return recode
