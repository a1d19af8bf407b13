"""Cells as text, and work on labels that costs per distinct value rather than per row."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import polars as pl

_LEADING_ROWS = 5_000
_INVISIBLE = re.compile("[\u200b\u2060\ufeff\u00ad]")
_TRUTHS = dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), True) | dict.fromkeys(
    ("0", "0.0", "false", "f", "no", "n"), False
)


def tidy(label: str | None) -> str:
    """A label with its spaces trimmed and collapsed; empty if it is missing."""
    if label and not label.isascii():
        label = unicodedata.normalize("NFC", _INVISIBLE.sub("", label))
    return " ".join((label or "").split())


def fold(label: str | None) -> str:
    """What all spellings of a label have in common."""
    return tidy(label).casefold()


def truth(cell: str | None) -> bool | None:
    return _TRUTHS.get(fold(cell))


def as_text(cells: pl.Series) -> pl.Series:
    """Cells as a CSV file would have them, so that 20.0 in a workbook is the label 20."""
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 1e6
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Datetime:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    return cells if cells.dtype == pl.String else cells.cast(pl.String)


def blank_to_null(cells: pl.Series) -> pl.Series:
    text = as_text(cells)
    # Blank cells sort before all others, and comparing is cheaper than stripping.
    return text.set(text.str.strip_chars(" \t\r\n") == "", None) if (text < "!").any() else text


class Distinct:
    """A column as its distinct values, and each row's place among them."""

    def __init__(self, cells: pl.Series) -> None:
        text = as_text(cells)
        text = text.fill_null("") if text.has_nulls() else text
        # The first rows mostly show every label, which saves a pass over the others.
        values = text.head(_LEADING_ROWS).unique(maintain_order=True)
        codes = text.cast(pl.Enum(values), strict=False)
        if codes.has_nulls():
            values = pl.concat([values, text.filter(codes.is_null()).unique(maintain_order=True)])
            codes = text.cast(pl.Enum(values))
        self.values: list[str] = values.to_list()
        self.codes = codes.to_physical()

    def map(self, function: Callable[[str], Any], dtype: Any) -> pl.Series:
        return self.spread([function(value) for value in self.values], dtype)

    def spread(self, results: list[Any], dtype: Any) -> pl.Series:
        """One result per distinct value, as one per row."""
        return pl.Series("cell", results, dtype).gather(self.codes)


class Spellings:
    """Values from the config, to be recognised however a file writes them."""

    def __init__(self, values: list[Any]) -> None:
        self._truths = {value for value in values if isinstance(value, bool)}
        self._numbers = {value for value in values if type(value) in (int, float)}
        self._texts = {
            fold(None if value is None else str(value))
            for value in values
            if not isinstance(value, int | float)
        }

    def __contains__(self, cell: str) -> bool:
        return (
            fold(cell) in self._texts
            or (bool(self._truths) and truth(cell) in self._truths)
            or (bool(self._numbers) and _number(cell) in self._numbers)
        )


def _number(cell: str) -> float | None:
    cell = tidy(cell)
    if re.fullmatch(r"[-+]?\d{1,30}", cell):
        return int(cell)  # exact, as ids outgrow a float
    try:
        return float(re.sub(r",(?!\d{3}\b)", ".", cell).replace(",", ""))
    except ValueError:
        return truth(cell)
