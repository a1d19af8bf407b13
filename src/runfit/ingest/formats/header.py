"""Finding the header among the first rows of a table, below any titles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from runfit.ingest.names import name_key


@dataclass(frozen=True)
class Header:
    names: list[str]
    rows_above_data: int
    merit: tuple[int, ...]  # higher for the likelier reading of a file


def filled_width(cells: Sequence[str]) -> int:
    """The number of cells, less any empty ones at the end."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def find_header(
    rows: list[list[str]], wanted: list[str] | None, given: list[str] | None
) -> Header | None:
    """The row that names most wanted columns and spans the table; None if all rows are empty.

    The `given` names stand in unless the file turns out to have a header of its own.
    """
    widths = [filled_width(row) for row in rows]
    counts = Counter(filter(None, widths))
    if not counts:
        return None
    usual = max(counts, key=lambda width: (counts[width], width))
    keys = {name_key(name) for name in wanted or given or []}
    best = Header([], 0, ())
    for index, row in enumerate(rows):
        named = len(keys.intersection(map(name_key, row)))
        spans = sum(bool(cell.strip()) for cell in row) >= usual or widths[index] == usual
        merit = (named, spans, usual > 1, counts[usual], usual)
        if widths[index] and merit > best.merit:
            best = Header(row, index + 1, merit)
            if named == len(keys) and spans:
                break
    if given and best.merit[0] < len(keys):
        fitting = sum(filled_width(row) <= len(given) <= len(row) for row in rows if row)
        return Header(given, 0, (len(keys), False, False, fitting))
    return best
