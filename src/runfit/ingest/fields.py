"""A block's columns as numbers, times and labels, with `recode` and conditions on them."""

import re
from collections.abc import Callable
from typing import Any

import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import Block
from runfit.ingest.cells import Distinct, as_series, as_text, fold, mixed, spelled_as, tidy
from runfit.ingest.durations import seconds
from runfit.ingest.numbers import NumberReader
from runfit.ingest.settings import ParseSettings
from runfit.ingest.times import TimeReader


class Fields:
    """One file's columns, a block at a time; what a block shows of their notation is kept."""

    def __init__(self, path: str, settings: ParseSettings) -> None:
        self.path, self.settings = path, settings
        self._numbers, self._times = dict[str, NumberReader](), dict[str, TimeReader]()

    def load(self, block: Block) -> None:
        """Take the rows that pass `where`, after `recode`."""
        self.lines, self._semicolons = pl.Series(block.lines, dtype=pl.Int64), block.semicolons
        self.cells = {name: as_series(cells) for name, cells in block.fields.items()}
        if self.settings.where:
            self.lines = self.lines.filter(chosen := self.meet(self.settings.where))
            self.cells = {name: cells.filter(chosen) for name, cells in self.cells.items()}
        self.none = pl.repeat(False, len(self.lines), eager=True)
        for name, rules in self.settings.recode.items():
            cells = self.cells[name]
            text = self.cells[name] = Distinct(cells).map(_recoder(name, rules), pl.String)
            if cells.dtype == pl.Struct or cells.dtype.is_float():  # other numbers stay numbers
                stored = cells.struct["number"] if cells.dtype == pl.Struct else cells
                self.cells[name] = mixed(text, stored.set(text.ne_missing(as_text(cells)), None))

    @property
    def has_guessed(self) -> bool:
        """Whether the rows had to show how they write numbers or dates."""
        ordered = any(each.date_order != self.settings.date_order for each in self._times.values())
        return ordered or any(each.has_guessed for each in self._numbers.values())

    def numbers(self, name: str) -> pl.Series:
        reader = NumberReader(self.path, name, self.settings.decimal, self._semicolons)
        return self._numbers.setdefault(name, reader).read(self.cells[name], self.lines)

    def amounts(self, name: str) -> tuple[pl.Series, pl.Series]:
        """Numbers, with durations as seconds, and which were durations."""
        cells, numbers = self.cells[name], self.numbers(name)
        if (unread := numbers.is_null() & cells.is_not_null()).any():
            numbers.scatter(unread.arg_true(), seconds(cells.filter(unread)))
        return numbers, numbers.is_not_null() & (unread | (cells.dtype == pl.Duration))

    def times(self, name: str) -> pl.Series:
        reader = TimeReader(self.path, name, self.settings.date_order, self.settings.time_format)
        return self._times.setdefault(name, reader).read(self.cells[name], self.lines)

    def meet(self, conditions: dict[str, Any]) -> pl.Series:
        """Which rows meet all the conditions."""
        met = pl.repeat(True, len(self.lines), eager=True)
        for name, condition in conditions.items():
            tests = condition if isinstance(condition, dict) else {"in": condition}
            for test, value in tests.items():
                if test in ("in", "not"):
                    met &= self._is_among(name, value) == (test == "in")
                else:
                    met &= self._is_within(name, test, value).fill_null(False)
        return met

    def _is_among(self, name: str, values: Any) -> pl.Series:
        values = values if isinstance(values, list) else [values]
        if name == self.settings.columns.get("player"):
            names = ["" if value is None else str(value) for value in values]
            return as_text(self.cells[name]).fill_null("").is_in(names)
        return Distinct(self.cells[name]).map(spelled_as(values), pl.Boolean)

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
    try:
        patterns = [(re.compile(str(each), re.IGNORECASE), str(rules[each])) for each in rules]
    except re.error as error:
        raise InputError(
            f"`recode` for column '{name}': {error.pattern!r} is not a regular expression "
            f"({error}). Put a backslash before ( ) [ ] * + ? to mean the character itself."
        ) from None
    literal = {fold(str(pattern)): str(label) for pattern, label in rules.items()}

    def recode(cell: str) -> str:
        text = tidy(cell)
        matches = (label for pattern, label in patterns if text and pattern.fullmatch(text))
        return next(matches, literal.get(fold(text), cell))

    return recode
