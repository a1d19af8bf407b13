"""Excel workbooks, where a row's `line` is its number in the sheet."""

import functools
import itertools
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any
from xml.etree import ElementTree

from python_calamine import CalamineError, load_workbook

from runfit.errors import InputError, Question
from runfit.ingest.block import Block
from runfit.ingest.formats.table import NULLS, find_header, reject_subtotals, reject_totals
from runfit.ingest.limits import LARGEST_WORKBOOK, MEGABYTE, MOST_SHEET_CELLS, MOST_TITLE_ROWS
from runfit.ingest.names import locate, matches
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import damaged

_PLACE = rb"""\sr=["']([A-Z]{1,7})(\d{1,10})["']"""
_FILLED = re.compile(_PLACE + rb"[^<>]*(?<!/)>")
# Calamine reads these as empty or plain cells. A formula that gave empty text has t="str".
_FAULTS = {
    "holds an error, such as #N/A": re.compile(_PLACE + rb'[^<>]*\st="e"'),
    "is a formula without a stored value; open the workbook and save it": re.compile(
        _PLACE + rb'(?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
    ),
    "is a subtotal": re.compile(_PLACE + rb"[^<>]*><f\b[^<>]*>SUBTOTAL\("),
}


def read_workbook(
    file: IO[bytes], path: str, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    """The one sheet that has the wanted columns, or else the likeliest, to say what it lacks."""
    try:
        sheets = dict(_sheets(file, path, settings.sheet))
    except (CalamineError, ElementTree.ParseError, KeyError, RuntimeError) as error:
        raise damaged(path, "workbook", error) from None
    headers = {
        name: find_header(list(map(_texts, rows[: 2 * MOST_TITLE_ROWS])), wanted, settings.header)
        for name, rows in sheets.items()
    }
    complete = [name for name, each in headers.items() if wanted and each.merit[0] >= len(wanted)]
    if len(complete) > 1:
        answers = [{"sheet": name} for name in complete]
        raise Question(f"{path}: several sheets have these columns.", answers)
    for name, header in sorted(headers.items(), key=lambda item: item[1].merit, reverse=True)[:1]:
        place, width = f"{path}, sheet {name}", max(map(len, sheets[name]), default=0)
        if len(header.names) > width > 0:
            raise InputError(
                f"{place}: `header` has {len(header.names)} names for {width} columns."
            )
        below = itertools.islice(enumerate(sheets[name], 1), header.rows_above_data, None)
        rows = {line: row for line, row in below if any(str(cell).strip() for cell in row)}
        block = Block(list(rows), {}, header.names)
        for column, position in locate(wanted, header.names, place).items():
            cells = (row[position] for row in rows.values())
            blanks = NULLS if wanted else (*NULLS, *_FAULTS)
            block.fields[column] = [None if cell in blanks else cell for cell in cells]
        for column, fault in itertools.product(list(block.fields), _FAULTS):
            faulty = [row for row, cell in enumerate(block.fields[column]) if cell is fault]
            block.reject(faulty, f"{column} {fault}")
        reject_totals(block, map(_texts, reversed(rows.values())))
        totals = (line for line, row in rows.items() if "total" in str(row).lower())
        reject_subtotals(block, ((line, _texts(rows[line])) for line in totals))
        yield block


def _texts(row: list[Any]) -> list[str]:
    return [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row]


def _sheets(file: IO[bytes], path: str, chosen: str | None) -> Iterator[tuple[str, list[Any]]]:
    """The name and rows of each visible sheet, or of the chosen one."""
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
        raise _too_large(path)
    if broken := archive.testzip():
        raise damaged(path, "workbook", f"{broken} fails its checksum")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    listed = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall(".//{*}sheet")
    names = [entry.attrib["name"] for entry in listed]
    if chosen and not matches(chosen, names):
        raise Question(
            f"{path}: there is no sheet '{chosen}'.", [{"sheet": each} for each in names]
        )
    for name, entry in zip(names, listed, strict=True):
        if not (matches(chosen, [name]) if chosen else entry.get("state", "visible") == "visible"):
            continue
        target = next(targets[link] for key, link in entry.items() if key.endswith("}id"))
        content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
        # Calamine allocates a sheet's whole rectangle, so one far-off cell could take gigabytes.
        height = width = 0
        for letters, number in map(re.Match.groups, _FILLED.finditer(content)):
            height, width = max(height, int(number)), max(width, _column_number(letters))
        if height * width > MOST_SHEET_CELLS:
            raise _too_large(path)
        file.seek(0)
        sheet = load_workbook(file).get_sheet_by_name(name, load_merged_cells=True)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        rows += [[] for _ in range(height - len(rows))]
        for row in rows:
            row += [""] * (width - len(row))
        for fault, pattern in _FAULTS.items() if re.search(b'<f|t="e"', content) else []:
            for letters, number in pattern.findall(content):
                rows[int(number) - 1][_column_number(letters) - 1] = fault  # in place of the cell
        # Only downwards: a title that is merged across the table would pass for its header.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
            for row in rows[top + 1 : bottom + 1] if left < width else []:
                row[left] = rows[top][left]
        yield name, rows


def _too_large(path: str) -> InputError:
    return InputError(
        f"{path}: the workbook is past the limit of {LARGEST_WORKBOOK // MEGABYTE} MB unpacked, or "
        f"of {MOST_SHEET_CELLS:,} cells up to a sheet's last row and column. Export it as CSV."
    )


@functools.cache
def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))
