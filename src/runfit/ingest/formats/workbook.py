"""Excel workbooks, where a row's `line` is its number in the sheet."""

import io
import itertools
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

from runfit.errors import InputError, Question
from runfit.ingest.block import Block
from runfit.ingest.formats.table import NULLS, find_header, reject_totals
from runfit.ingest.limits import LARGEST_WORKBOOK, MEGABYTE, MOST_SHEET_CELLS, MOST_TITLE_ROWS
from runfit.ingest.names import locate, matches
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import damaged

_CELL = rb"""<(?:\w+:)?c(?=[^<>]*?( r=["']([A-Z]+)\d+["']))%b.*?</(?:\w+:)?c>"""
_FORMULA = rb"[^<>]*><f\b[^<>]*"
# Calamine reads these as empty or plain cells. A formula that gave empty text has t="str".
_FAULTS = {
    "holds an error, such as #N/A": rb'[^<>]* t="e"[^<>/]*>',
    "is a subtotal": _FORMULA + rb">(?:SUBTOTAL\(|[A-Z]+\(\$?\2\$?\d+:\$?\2\$?\d+\)<)",
    "is a formula without a stored value; open the workbook and save it": (
        rb'(?![^<>]*t="str")' + _FORMULA + rb"(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?(?=</c>)"
    ),
}
_FILLED = rb""" r=["']([A-Z]{1,7})(\d{1,10})["'][^<>/]*>"""


def read_workbook(archive: zipfile.ZipFile, path: str, settings: ParseSettings) -> Iterator[Block]:
    """The one sheet that has the wanted columns, or else the likeliest, to say what it lacks."""
    try:
        sheets, wanted = dict(_sheets(archive, path, settings.sheet)), settings.wanted
    except (CalamineError, RuntimeError) as error:
        raise damaged(path, "workbook", error) from None
    tops = {name: [*map(_texts, rows[: 2 * MOST_TITLE_ROWS])] for name, rows in sheets.items()}
    headers = {name: find_header(rows, settings) for name, rows in tops.items()}
    complete = [{"sheet": name} for name in headers if headers[name].merit[0] >= len(wanted) > 0]
    if len(complete) > 1:
        raise Question(f"{path}: several sheets have these columns.", complete)
    for name, header in sorted(headers.items(), key=lambda item: item[1].merit, reverse=True)[:1]:
        place, width = f"{path}, sheet {name}", max(map(len, tops[name]), default=0)
        if len(header.names) > width > 0:
            raise InputError(f"{place}: `header` has more names than the {width} columns.")
        below = itertools.islice(enumerate(sheets[name], 1), header.rows_above_data, None)
        rows = {line: row for line, row in below if any(str(cell).strip() for cell in row)}
        block, blanks = Block(list(rows), {}, header.names), NULLS if wanted else (*NULLS, *_FAULTS)
        for column, at in locate(wanted, header.names, place).items():
            block.fields[column] = [None if row[at] in blanks else row[at] for row in rows.values()]
        for column, fault in itertools.product(list(block.fields), _FAULTS):
            faulty = [row for row, cell in enumerate(block.fields[column]) if cell == fault]
            block.reject(faulty, f"{column} {fault}")
        reject_totals(block, {line: "\t".join(map(str, row)) for line, row in rows.items()}, "\t")
        yield block


def _texts(row: list[Any]) -> list[str]:
    return [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row]


def _sheets(archive: zipfile.ZipFile, path: str, chosen: str | None) -> Iterator[tuple[str, Any]]:
    """The name and rows of each visible sheet, or of the chosen one."""
    book = load_workbook(_with_faults_as_text(archive, path))
    names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    if chosen and not (names := [name for name in book.sheet_names if matches(chosen, [name])]):
        answers = [{"sheet": name} for name in book.sheet_names]
        raise Question(f"{path}: there is no sheet '{chosen}'.", answers)
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        rows = sheet.to_python(skip_empty_area=False)
        # Only downwards: a title that is merged across the table would pass for its header.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        yield name, rows


def _with_faults_as_text(archive: zipfile.ZipFile, path: str) -> io.BytesIO:
    """A copy, whose making also checks the workbook's size and checksums."""
    too_large = InputError(
        f"{path}: the workbook is past the limit of {LARGEST_WORKBOOK // MEGABYTE} MB unpacked, or "
        f"of {MOST_SHEET_CELLS:,} cells up to a sheet's last row and column. Export it as CSV."
    )
    if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
        raise too_large
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            content = archive.read(name)
            # Calamine allocates a sheet's whole rectangle, so a far-off cell could take gigabytes.
            last_rows = {cell[1]: cell[2] for cell in re.finditer(_FILLED, content)}
            for letters in last_rows:
                width = sum((each - 64) * 26**power for power, each in enumerate(letters[::-1]))
                if width * max(map(int, last_rows.values())) > MOST_SHEET_CELLS:
                    raise too_large
            for fault, form in _FAULTS.items() if re.search(b'<f|t="e"', content) else []:
                cell = rb'<c\1 t="str"><v>%b</v></c>' % fault.encode()
                content = re.sub(_CELL % form, cell, content, flags=re.DOTALL)
            copy.writestr(name, content)
    file.seek(0)
    return file
