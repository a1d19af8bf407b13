"""A table on the page: its cells as text, and the same rows as a download."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from runfit.formatting import P_VALUE, PLAIN, Form
from runfit.storage import as_csv

MOST_ROWS = 1000
_WORD = re.compile(r"\d(?:[\d,.:-]*\d)?|[^\W\d]+")


def ranged(estimate: str = "estimate", lower: str = "lower", upper: str = "upper") -> pl.Expr:
    """A column of a listing that shows an estimate with its interval, as `Form.ranged` does."""
    return pl.struct(estimate=estimate, lower=lower, upper=upper)


@dataclass
class Cell:
    text: str
    value: float | None = None  # what it sorts by
    marked: bool = False


@dataclass
class Listing:
    """Its column names are its headings. A column with nothing in it is left out."""

    title: str
    name: str  # what a finding calls it; no other listing or chart of the report has it
    rows: pl.DataFrame
    forms: Mapping[str, Form] = field(default_factory=dict)  # by heading

    def __post_init__(self) -> None:
        self.rows = self.rows.drop(column.name for column in self.rows if _is_empty(column))
        p_values = [heading for heading in self.rows.columns if heading.split()[-1:] == ["p"]]
        self.forms = {**dict.fromkeys(p_values, P_VALUE), **self.forms}

    @property
    def numeric(self) -> list[bool]:
        return [kind.is_numeric() or kind.is_nested() for kind in self.rows.dtypes]

    def cells(self, sentences: Iterable[str] = ()) -> list[list[Cell]]:
        """The leading rows. The cells that these sentences quote are marked."""
        rows = [
            [_cell(value, self.forms.get(heading, PLAIN)) for heading, value in row.items()]
            for row in self.rows.head(MOST_ROWS).iter_rows(named=True)
        ]
        for sentence in sentences:
            _mark(rows, set(_WORD.findall(sentence)))
        return rows

    def download(self) -> bytes:
        """The rows on the page as CSV, unrounded, with each interval's ends beside its estimate."""
        columns: list[pl.Series] = []
        for column in self.rows.head(MOST_ROWS):
            if column.dtype.is_nested():
                names = (column.name, f"{column.name}: from", f"{column.name}: to")
                columns += map(pl.Series.alias, column.struct.unnest(), names)
            else:
                columns.append(column)
        return as_csv(pl.DataFrame(columns))


def _is_empty(column: pl.Series) -> bool:
    return not (column.struct[0] if column.dtype.is_nested() else column).count()


def _mark(rows: list[list[Cell]], words: set[str]) -> None:
    """In the row that is quoted most, and in others that are named and add a number."""
    quoted = [[cell for cell in row if _is_among(cell.text, words)] for row in rows]
    named = {id(row[0]) for row in rows}
    shown: set[str] = set()
    for cells in sorted(quoted, key=lambda cells: -sum(len(cell.text) for cell in cells)):
        numbers = {cell.text for cell in cells[1:] if cell.value is not None}
        if not shown or (numbers - shown and id(cells[0]) in named):
            shown |= {cell.text for cell in cells}
            for cell in cells:
                cell.marked = True


def _is_among(text: str, words: set[str]) -> bool:
    own = set(_WORD.findall(text)) - {"to"}
    return bool(own) and own <= words


def _cell(value: Any, form: Form) -> Cell:
    match value:
        case None | {"estimate": None}:
            return Cell("–")
        case bool():
            return Cell("yes" if value else "no")
        case dict():
            return Cell(form.ranged(**value), value["estimate"])
        case int() if form is PLAIN:
            return Cell(f"{value:,}", value)
        case int() | float():
            return Cell(form(value), value)
    return Cell(str(value))
