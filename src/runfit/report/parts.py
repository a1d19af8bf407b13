"""What a section of the report is made of. All text here is plain, and escaped on the page."""

from dataclasses import dataclass, field

import polars as pl

from runfit.report.cells import Cell, cell

_MOST_ROWS = 200
# The headings of an interval's ends, and the columns that hold them.
INTERVAL = {"95% from": "lower", "to": "upper"}


@dataclass(frozen=True)
class Listing:
    """A sortable table on the page.

    Column names are the headings. Numbers are formatted on the page, and those in `percent`
    columns as percentages. Only the leading rows are shown; the download has them all.
    """

    title: str
    table: str | None  # the table offered as the CSV download
    rows: pl.DataFrame
    percent: tuple[str, ...] = ()

    @property
    def numeric(self) -> list[bool]:
        return [kind.is_numeric() for kind in self.rows.dtypes]

    def cells(self) -> list[list[Cell]]:
        return [
            [cell(value, heading in self.percent) for heading, value in row.items()]
            for row in self.rows.head(_MOST_ROWS).iter_rows(named=True)
        ]


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    # Sentences for the top of the report, with their uncertainty. Each links to this section.
    findings: list[str] = field(default_factory=list)
    paragraphs: list[str] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    method: str = ""  # a few sentences for the methods at the end
