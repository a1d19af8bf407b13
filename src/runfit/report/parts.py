"""What a section of the report is made of. All text here is plain, and escaped on the page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

import polars as pl

from runfit.formatting import PERCENT, PLAIN, Form
from runfit.report.cells import Cell, cell

_MOST_ROWS = 200
# The headings of an interval's ends, and the columns that hold them.
INTERVAL = {"95% from": "lower", "to": "upper"}


class Question(Enum):
    """What a reader asks, in the order of the page."""

    HOW_FAR = auto()
    ABILITY = auto()
    LEVELS = auto()
    WHAT_CHANGED = auto()
    WHAT_ENDS = auto()
    STREAKS = auto()
    TIME = auto()
    SUSPECTS = auto()
    DATA = auto()
    STATISTICS = auto()  # the part for statisticians


def ranged(estimate: str = "estimate", lower: str = "lower", upper: str = "upper") -> pl.Expr:
    """A column of a listing that shows an estimate with its interval, as `Form.ranged` does."""
    return pl.struct(estimate=estimate, lower=lower, upper=upper)


@dataclass(frozen=True)
class Listing:
    """A table on the page, whose column names are its headings. Its download is these rows."""

    title: str
    name: str  # what a finding calls it; no other listing or chart of the report has it
    rows: pl.DataFrame
    forms: Mapping[str, Form] = field(default_factory=dict)  # by heading; PLAIN otherwise

    @property
    def numeric(self) -> list[bool]:
        return [kind.is_numeric() or kind.is_nested() for kind in self.rows.dtypes]

    def cells(self) -> list[list[Cell]]:
        forms = dict.fromkeys(self.forms, PERCENT) if isinstance(self.forms, tuple) else self.forms
        return [
            [cell(value, forms.get(heading, PLAIN)) for heading, value in row.items()]
            for row in self.rows.head(_MOST_ROWS).iter_rows(named=True)
        ]


@dataclass(frozen=True)
class Section:
    id: str  # what its charts call it
    title: str
    findings: list[str] = field(default_factory=list)
    paragraphs: list[str] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    method: str = ""  # a few sentences for the methods at the end
    question: Question = Question.STATISTICS
