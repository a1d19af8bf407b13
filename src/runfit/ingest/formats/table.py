"""What people put around a table: titles and a header above it, and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from runfit.ingest.block import Block
from runfit.ingest.names import holders, looks_numeric, name_key

NULLS = ("", "NULL", "\\N")  # as databases write a blank
_TOTAL = re.compile(r"(grand\s)?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
# Among the runs, only what can hardly be a name or a cause. A tab parts a row's words by cell.
_SUBTOTAL = re.compile(r"[^\t]* Total|(?i:totals?:?|(.*\s)?(grand total|sub[- ]?total)s?\b.*)")


@dataclass(frozen=True)
class Header:
    names: list[str]
    rows_above_data: int
    merit: tuple[int, ...]  # higher for the likelier reading of a file


def filled_width(cells: Sequence[str]) -> int:
    """The number of cells, less any empty ones at the end."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def find_header(
    rows: Sequence[list[str]], wanted: list[str] | None, given: list[str] | None
) -> Header:
    """The row that names most wanted columns and spans the table.

    The `given` names stand in unless the file turns out to have a header of its own.
    """
    widths = [filled_width(row) for row in rows]
    counts = Counter(filter(None, widths))
    usual = max(counts, key=lambda width: (counts[width], width), default=0)
    keys = [set(map(name_key, holders(name))) for name in wanted or given or []]
    best = Header([], 0, (-1,))
    for index, row in enumerate(rows):
        cells = set(map(name_key, row))
        named = sum(not cells.isdisjoint(key) for key in keys)
        spans = sum(bool(cell.strip()) for cell in row) >= usual or widths[index] == usual
        merit = (named, spans, usual > 1, counts[usual], usual)
        if widths[index] and merit > best.merit:
            best = Header(row, index + 1, merit)
            if named == len(keys) and spans:
                break
    # A row like others, such as "made" among made and missed, is no header.
    if given and (best.merit[0] < len(keys) or rows.count(best.names) > 1):
        fitting = sum(filled_width(row) <= len(given) <= len(row) for row in rows if row)
        return Header(given, 0, (len(keys), False, False, fitting))
    return best


def reject_totals(block: Block, rows_upwards: Iterable[Sequence[str]]) -> None:
    """Reject last rows such as `Total,,81234`, which would pass for the best runs of all."""
    broken = max((line for line, _ in block.broken), default=0)
    for row in filter(filled_width, rows_upwards):
        words = _words(row)
        if not (_TOTAL.fullmatch(words) and len(block.lines) and block.lines[-1] > broken):
            break
        block.reject([len(block.lines) - 1], f"the row is a summary, '{words}'")


def reject_subtotals(block: Block, rows: Iterable[tuple[int, Sequence[str]]]) -> None:
    """Reject rows such as `Grand total` or `iPad Total` wherever they are. `rows` have lines."""
    if lines := {line for line, row in rows if _SUBTOTAL.fullmatch(_words(row))}:
        places = [place for place, line in enumerate(block.lines) if line in lines]
        block.reject(places, "the row is a total")


def _words(row: Sequence[str]) -> str:
    return "\t".join(cell.strip() for cell in row if cell.strip() and not looks_numeric(cell))
