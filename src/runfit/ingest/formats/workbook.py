"""Excel workbooks, where a row's `line` is its number in the sheet."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import fastexcel
import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import Block, line_numbers
from runfit.ingest.formats.header import Header, find_header, without_total
from runfit.ingest.limits import LARGEST_WORKBOOK, MEGABYTE, MOST_SHEET_CELLS, MOST_TITLE_ROWS
from runfit.ingest.names import locate, name_key
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import CHUNK_BYTES, damaged

_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_FAULTS = (fastexcel.FastExcelError, pl.exceptions.PanicException, zipfile.BadZipFile, zlib.error)


def read_workbook(
    file: BinaryIO, path: str, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    if file.seek(0, io.SEEK_END) > LARGEST_WORKBOOK:
        raise _too_large(path)
    file.seek(0)
    content = file.read()
    try:
        _check_size(content, path)
        book = fastexcel.read_excel(content)
        if chosen := _choose_sheet(book, path, settings, wanted):
            yield _read_sheet(book, *chosen, path, wanted)
    except _FAULTS as error:
        raise damaged(path, "workbook", error) from None


def _too_large(path: str) -> InputError:
    return InputError(
        f"{path}: the workbook is past the limit of {LARGEST_WORKBOOK // MEGABYTE} MB unpacked, or "
        f"of {MOST_SHEET_CELLS:,} cells up to a sheet's last row and column. Export it as CSV."
    )


def _check_size(content: bytes, path: str) -> None:
    """The reader allocates a sheet's whole rectangle, so one far-off cell could take gigabytes."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
            raise _too_large(path)
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{path}: this zip archive is no xlsx workbook. Unpack or export it.")
        for name in archive.namelist():
            rows = columns = 0
            with archive.open(name) as member:
                # Reading every member to its end also verifies the checksums.
                while chunk := member.read(CHUNK_BYTES) + member.readline(MEGABYTE):
                    if "worksheets/" in name and (cells := _FILLED_CELL.findall(chunk)):
                        letters, numbers = map(set, zip(*cells, strict=True))
                        rows = max(rows, *map(int, numbers))
                        columns = max(columns, *map(_column_number, letters))
                    if rows * columns > MOST_SHEET_CELLS:
                        raise _too_large(path)
    except InputError:
        raise
    except (EOFError, ValueError, RuntimeError, OSError) as error:
        raise zipfile.BadZipFile(error) from None


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


def _choose_sheet(
    book: fastexcel.ExcelReader, path: str, settings: ParseSettings, wanted: list[str] | None
) -> tuple[str, Header] | None:
    """The one sheet that has the wanted columns, or else the likeliest, to say what it lacks."""
    names = book.sheet_names
    if settings.sheet:
        names = [name for name in names if name_key(name) == name_key(settings.sheet)]
        if not names:
            listed = ", ".join(book.sheet_names)
            raise InputError(f"{path}: there is no sheet '{settings.sheet}'. It has: {listed}.")
    headers = {}
    for name in names:
        sheet = book.load_sheet(
            name, header_row=None, skip_rows=0, n_rows=2 * MOST_TITLE_ROWS, dtypes="string"
        )
        rows = [[cell or "" for cell in row] for row in sheet.to_polars().rows()]
        header = find_header(rows, wanted, settings.header)
        if header and (settings.sheet or sheet.visible == "visible"):
            headers[name] = header
    needed = len(set(map(name_key, wanted or [])))
    complete = [name for name, header in headers.items() if needed and header.merit[0] >= needed]
    if len(complete) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(complete)} all have these columns. Choose with `sheet`."
        )
    return max(headers.items(), key=lambda item: item[1].merit, default=None)


def _read_sheet(
    book: fastexcel.ExcelReader, name: str, header: Header, path: str, wanted: list[str] | None
) -> Block:
    def load(dtype: fastexcel.DType) -> pl.DataFrame:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        return sheet.to_polars().slice(header.rows_above_data)

    place = f"{path}, sheet {name}"
    positions = locate(wanted or [cell for cell in header.names if cell], header.names, place)
    texts = load("string")
    if texts.width < len(header.names):
        raise InputError(
            f"{place}: `header` names {len(header.names)} columns, but there are {texts.width}."
        )
    fields = {column: texts.to_series(index) for column, index in positions.items()}
    # As text, numbers are cut to nine decimals.
    if any(cells.str.contains(r"^-?\d+\.\d+$").any() for cells in fields.values()):
        numbers = load("float")
        for column, cells in fields.items():
            exact = numbers.to_series(positions[column])
            cut = (exact != cells.cast(pl.Float64, strict=False)).fill_null(False)
            fields[column] = exact.cast(pl.String).zip_with(cut, cells)
    filled = texts.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
    lines = line_numbers(header.rows_above_data + 1, texts.height).filter(filled)
    fields = {column: cells.filter(filled) for column, cells in fields.items()}
    last_row = [cell or "" for row in texts.filter(filled).tail(1).rows() for cell in row]
    return without_total(Block(lines, fields, notation="typed", found=header.names), last_row)
