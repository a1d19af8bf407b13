"""What every format reads to: some rows of the wanted columns, not yet interpreted."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

# A call to Polars costs more than reading a tiny file, so few cells stay a list.
Cells = pl.Series | list[Any]
FEW_BYTES = 2**16


@dataclass
class Block:
    """Fields are keyed by the config's names, which Polars could take for patterns."""

    lines: Cells = field(default_factory=list)
    fields: dict[str, Cells] = field(default_factory=dict)  # text, or the file's own types
    found: list[str] = field(default_factory=list)  # the header, or the keys seen
    broken: list[tuple[int, str]] = field(default_factory=list)  # line, reason
    unmatched: int = 0  # lines of free text that are about something else
    semicolons: bool = False  # between which 1.234 may be a thousand and more
    keyed: bool = False  # each record names its own keys, so a whole file may lack one
    absent: set[str] = field(default_factory=set)
    file: str = ""

    def reject(self, rows: Collection[int], reason: str) -> None:
        """Take out the rows at these places."""

        def others(cells: Cells) -> Cells:
            if isinstance(cells, list):
                return [cell for row, cell in enumerate(cells) if row not in gone]
            return cells.filter(~line_numbers(0, len(cells)).is_in(gone))

        if gone := set(rows):
            self.broken += [(self.lines[row], reason) for row in rows]
            self.lines = others(self.lines)
            self.fields = {name: others(cells) for name, cells in self.fields.items()}


def line_numbers(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, dtype=pl.Int64, eager=True).alias("line")


def side_by_side(columns: Iterable[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(index): cells for index, cells in enumerate(columns)})
