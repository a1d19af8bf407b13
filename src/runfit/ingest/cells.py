"""Cells as text, and work on labels that costs per distinct value rather than per row."""

import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import polars as pl

_INVISIBLE = re.compile("[\u200b\u2060\ufeff\u00ad]")
_YES = {"1", "1.0", "true", "t", "yes", "y", "on"}
_NO = {"0", "0.0", "false", "f", "no", "n", "off"}


def tidy(label: str | None) -> str:
    """A label with its spaces trimmed and collapsed; empty if it is missing."""
    if label and not label.isascii():
        label = unicodedata.normalize("NFC", _INVISIBLE.sub("", label))
    return " ".join((label or "").split())


def fold(label: str | None) -> str:
    """What all spellings of a label have in common."""
    return tidy(unicodedata.normalize("NFKC", label or "")).casefold()


def truth(cell: str | None) -> bool | None:
    return True if fold(cell) in _YES else False if fold(cell) in _NO else None


def mixed(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column in which some cells were stored as numbers, and so have no notation to guess."""
    return pl.DataFrame({"text": text.fill_null(as_text(numbers)), "number": numbers}).to_struct()


def as_series(cells: pl.Series | list[Any]) -> pl.Series:
    if isinstance(cells, pl.Series):
        if cells.dtype == pl.Float32:  # through text, so that 0.1 stays 0.1
            return cells.cast(pl.String).cast(pl.Float64)
        if cells.dtype not in (pl.List, pl.Array, pl.Object, pl.Binary):
            return cells
        cells = cells.to_list()
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str} or kinds in ({int}, {float}):
        with suppress(UnicodeError, TypeError, OverflowError):
            series = pl.Series(cells, dtype=None if kinds else pl.String)
            return series.fill_nan(None) if series.dtype.is_float() else series
    stored = [float(cell) if isinstance(cell, float | Decimal) else None for cell in cells]
    numbers = pl.Series(stored, dtype=pl.Float64).fill_nan(None)
    text = pl.Series(list(map(_written, cells)), dtype=pl.String)
    return mixed(text, numbers) if numbers.count() else text


def _written(cell: Any) -> str | None:
    if isinstance(cell, bool | list | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if cell is None or isinstance(cell, float):
        return None
    return str(cell).encode(errors="replace").decode()  # JavaScript may cut an emoji in half


def as_text(cells: pl.Series) -> pl.Series:
    """Cells as a CSV file would have them, so that 20.0 in a workbook is the label 20."""
    if cells.dtype == pl.Struct:
        return cells.struct["text"]
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 1e6
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Datetime:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    return cells.cast(pl.String)


def blank_to_null(cells: pl.Series) -> pl.Series:
    text = as_text(cells)
    # Blank cells sort before all others, and comparing is cheaper than stripping.
    return text.set(text.str.strip_chars(" \t\r\n") == "", None) if (text < "!").any() else text


class Distinct:
    """A column as its distinct values, and each row's place among them."""

    def __init__(self, cells: pl.Series) -> None:
        text = as_text(cells).fill_null("")
        # The first rows mostly show every label, which saves a pass over the others.
        values = text.head(5_000).unique(maintain_order=True)
        if (codes := text.cast(pl.Enum(values), strict=False)).has_nulls():
            codes = text.cast(pl.Enum(values := text.unique(maintain_order=True)))
        self.values, self.codes = values.to_list(), codes.to_physical()

    def map(self, function: Callable[[str], Any], dtype: Any) -> pl.Series:
        return self.spread([function(value) for value in self.values], dtype)

    def spread(self, results: list[Any], dtype: Any) -> pl.Series:
        """One result per distinct value, as one per row."""
        return pl.Series("cell", results, dtype).gather(self.codes)


def spelled_as(values: list[Any]) -> Callable[[str], bool]:
    """Recognises values from the config, however a file writes them."""
    truths = {value for value in values if isinstance(value, bool)}
    numbers = {value for value in values if type(value) in (int, float)}
    others = (value for value in values if not isinstance(value, int | float))
    texts = {fold(None if value is None else str(value)) for value in others}
    return lambda cell: fold(cell) in texts or truth(cell) in truths or _number(cell) in numbers


def _number(cell: str) -> float | None:
    cell = tidy(cell)
    if re.fullmatch(r"[-+]?\d{1,30}", cell):
        return int(cell)  # exact, as ids outgrow a float
    try:
        return float(re.sub(r",(?!\d{3}\b)", ".", cell).replace(",", ""))
    except ValueError:
        return truth(cell)
