"""What people put around a table: titles and a header above it, and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from runfit.ingest.block import Block
from runfit.ingest.names import holders, name_key
from runfit.ingest.settings import ParseSettings

NULLS = ("", "NULL", "\\N")  # as databases write a blank
_TOTAL = re.compile(
    r"(?i)(?:grand |overall )?(?:total[es]?|sum|summe|gesamt|average|mean|overall|итого|合[計计])"
    r"(?: (?:of|all|for|score|runs|points)\b.*| ?\(.*)?\W*(?:all)?"
)
_STATISTIC = re.compile(r"(?i)(?:min|max|minimum|maximum|median|count|std ?dev|sd):?")
# Among the runs, only what can hardly be a name or a cause. A tab parts a row's words by cell.
_SUBTOTAL = re.compile(r"[^\t]* Total|(?i:totals?:?|(.*\s)?(grand total|sub[- ]?total)s?\b.*)")
_BESIDE = re.compile(r"\w[^\0]*\0.*\w|^\W*\d")  # a second cell, or a number


class Header(NamedTuple):
    names: list[str]
    rows_above_data: int
    merit: tuple[int, ...]  # higher for the likelier reading of a file


def filled_width(cells: Sequence[str]) -> int:
    """The number of cells, less any empty ones at the end."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def find_header(rows: Sequence[list[str]], settings: ParseSettings) -> Header:
    """The row that names most wanted columns and spans the table.

    The names in `header` stand in unless the file turns out to have a header of its own.
    """
    widths, given = [filled_width(row) for row in rows], settings.header
    counts = Counter(filter(None, widths))
    usual = max(counts, key=lambda width: (counts[width], width), default=0)
    keys = [set(map(name_key, holders(name))) for name in settings.wanted or given or []]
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


def reject_totals(block: Block, rows: dict[int, str], separator: str, ends: bool = True) -> None:
    """Reject rows such as `Total,,81234`, which would pass for the best runs of all."""

    def words(line: int) -> str:
        cells = (cell.strip('" \r') for cell in rows[line].split(separator))
        return "\t".join(cell for cell in cells if not re.fullmatch(r"\W*[\d.,:]*\W*", cell))

    totals = {at for at in rows if "total" in rows[at].lower() and _SUBTOTAL.fullmatch(words(at))}
    foot = list[int]()
    for line in reversed(rows) if ends else ():
        if _TOTAL.fullmatch(words(line)) or line in totals:
            totals |= {line, *foot}
        elif _STATISTIC.fullmatch(words(line)):
            foot.append(line)  # Max is a player, unless a total stands above
        elif _BESIDE.search(rows[line].replace(separator, "\0")):  # notes and blanks are passed
            break
    places = [place for place, line in enumerate(block.lines) if line in totals] if totals else []
    block.reject(places, "the row is a total or another summary")
