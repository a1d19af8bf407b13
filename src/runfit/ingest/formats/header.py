"""What people put around a table: titles and a header above it, and a total below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from runfit.ingest.block import Block
from runfit.ingest.names import looks_numeric, name_key

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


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
    # A row like others, such as "made" among made and missed, is no header.
    if given and (best.merit[0] < len(keys) or rows.count(best.names) > 1):
        fitting = sum(filled_width(row) <= len(given) <= len(row) for row in rows if row)
        return Header(given, 0, (len(keys), False, False, fitting))
    return best


def without_total(block: Block, last_row: Sequence[str]) -> Block:
    """Reject a last row such as `Total,,81234`, which would pass for the best run of all."""
    words = [cell.strip() for cell in last_row if cell.strip() and not looks_numeric(cell)]
    if len(words) != 1 or not _TOTAL.fullmatch(words[0]) or not len(block.lines):
        return block
    if block.broken and block.broken[-1][0] > block.lines[-1]:
        return block
    return replace(
        block,
        lines=block.lines[:-1],
        fields={name: cells[:-1] for name, cells in block.fields.items()},
        broken=[*block.broken, (block.lines[-1], f"the last row is a summary, '{words[0]}'")],
    )
