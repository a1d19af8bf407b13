"""CSV and its relatives.

Polars pads short rows and can merge rows at a stray quote, so it gets only lines that are known
to be whole rows. The `csv` module reads the others.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import Block, Notation, line_numbers, split_lines
from runfit.ingest.formats.header import Header, filled_width, find_header, without_total
from runfit.ingest.limits import LONGEST_LINE, MOST_COLUMNS, MOST_LINES_IN_A_ROW, MOST_TITLE_ROWS
from runfit.ingest.names import locate, looks_numeric
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import Lines

_SEPARATORS = ",;\t|"
# With one column, a comma can only be part of a number.
_NO_SEPARATOR = "\x1f"
# With more columns, the pattern of a row outgrows the regular expression engine.
_WIDEST_PATTERN = 1_000
_LONGEST_TOTAL = 2**12
_CACHED_BYTES = 2**20  # that stay in the processor's cache
_STRAY_QUOTE = "the row has a stray or unclosed quote"

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


@dataclass(frozen=True)
class _Layout:
    separator: str
    names: list[str]
    width: int
    fewest: int  # a row may leave out unnamed columns at the end
    positions: dict[str, int]
    padded: bool  # spaces around the separators belong to no field
    header: bytes  # its line, where that could be no row

    @property
    def used(self) -> list[int]:
        return sorted(set(self.positions.values()))


def read_delimited(
    lines: Lines, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    if settings.separator and (settings.separator in '"\r\n' or not settings.separator.isascii()):
        raise InputError("`separator` must be one ASCII character, not a quote or a line break.")
    layout = None
    for text in lines:
        if layout is None:
            layout, text = _read_header(text, lines, settings, wanted)
        if layout is None or not text:
            continue
        broken: list[tuple[int, str]] = []
        rows = _read_plain(text, layout, lines)
        if rows is None:
            if layout.header and layout.header in text:  # files joined with cat
                text = (b"\n" + text).replace(b"\n" + layout.header, b"\n\n")[1:]
            rows = _read_messy(text, layout, lines, broken)
        fields = {name: rows[str(position)] for name, position in layout.positions.items()}
        if layout.padded:
            fields = {name: cells.str.strip_chars() for name, cells in fields.items()}
        notation: Notation = "semicolons" if layout.separator == ";" else "plain"
        block = Block(rows["line"], fields, broken, notation=notation, found=layout.names)
        yield without_total(block, _last_row(text, layout)) if lines.finished else block


def _last_row(text: bytes, layout: _Layout) -> list[str]:
    last = text[-_LONGEST_TOTAL:].rstrip(b"\r\n \t,;").rpartition(b"\n")[2]
    return last.decode(errors="ignore").replace('"', "").split(layout.separator)


def _read_header(
    text: bytes, lines: Lines, settings: ParseSettings, wanted: list[str] | None
) -> tuple[_Layout | None, bytes]:
    """The table's layout, if this block has anything in it, and the text below the header."""
    start = text.rfind(b"\n", 0, len(text) - len(text.lstrip(b"\r\n \t,;"))) + 1
    lines.next_number += text.count(b"\n", 0, start)
    stream = io.BytesIO(text)
    stream.seek(start)
    head = stream.readlines(LONGEST_LINE // 4)[: 2 * MOST_TITLE_ROWS]
    readings = _readings([line.decode() for line in head], settings, wanted)
    best = max(readings, key=lambda reading: reading[0].merit, default=None)
    if best is None:
        return None, b""
    header, separator, skipped, first_row = best
    place = f"{lines.path}, line {lines.next_number + max(skipped - 1, 0)}"
    names = header.names
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{place}: there are more than {MOST_COLUMNS:,} columns. Export fewer.")
    if not skipped and not header.merit[-1]:
        raise InputError(
            f"{place}: `header` names {len(names)} columns, but the rows have {len(first_row)}. "
            "Name every column, in order, or set `separator`."
        )
    if len(names) == 1 and not settings.separator:
        separator = _NO_SEPARATOR
    if wanted is None:
        positions = {name.strip(): index for index, name in enumerate(names) if name.strip()}
    else:
        positions = locate(wanted, names, place)
    raw_row = head[max(skipped - 1, 0)].decode()
    padded = len(names) > 1 and len(names) - 1 in (
        raw_row.count(separator + " "),
        raw_row.count(" " + separator),
    )
    lines.next_number += skipped
    line = raw_row.encode() if skipped and len(names) > 1 and "\n" not in "".join(names) else b""
    layout = _Layout(separator, names, len(names), filled_width(names), positions, padded, line)
    return layout, text[start + sum(map(len, head[:skipped])) :]


def _readings(
    head: list[str], settings: ParseSettings, wanted: list[str] | None
) -> Iterator[tuple[Header, str, int, list[str]]]:
    """Under each separator: the header, the number of lines above the data, and the first row."""
    sample = "".join(head)
    single = settings.header is not None and len(settings.header) == 1
    present = [mark for mark in _SEPARATORS if mark in sample and not single]
    for separator in settings.separator or present or _NO_SEPARATOR:
        reader = csv.reader(
            (line.replace("\r", "") for line in head),
            delimiter=separator,
            skipinitialspace=separator != " ",
        )
        rows, ends = [], [0]
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
        if header := find_header(rows, wanted, settings.header):
            yield header, separator, ends[header.rows_above_data], rows[0]


def _read_plain(text: bytes, layout: _Layout, lines: Lines) -> pl.DataFrame | None:
    """The rows, if there are no quotes and every line has the right number of separators."""
    if b'"' in text or layout.padded:
        return None
    count, separators = _occurrences(text, "\n" + layout.separator)
    if separators != count * (layout.width - 1):
        return None
    # With that total, a row can be too long only if another is too short, and lacks its last cell.
    last = layout.width - 1
    rows = _read_whole_rows(text, layout, sorted({*layout.used, last}))
    if rows[str(last)].has_nulls():
        row = (layout.separator * last + "\n").encode()
        others = bytes(set(range(256)) - set(row) - {ord(layout.separator)})
        empty = pl.all_horizontal(pl.all().is_null()).any()
        if text.translate(None, others) != row * count or rows.select(empty).item():
            return None
    # A repeated header shows in the last column, which is quicker to search than the text.
    heading = layout.header.decode().rstrip("\r\n").rpartition(layout.separator)[2] or None
    if layout.header and rows[str(last)].eq_missing(heading).any() and layout.header in text:
        return None
    numbers = line_numbers(lines.next_number, count)
    lines.next_number += count
    return rows.hstack([numbers])


def _occurrences(text: bytes, characters: str) -> list[int]:
    """Five times as fast as `bytes.count`, and other threads can run meanwhile."""
    pieces = np.array_split(np.frombuffer(text, np.uint8), len(text) // _CACHED_BYTES + 1)
    counts = [[np.count_nonzero(piece == ord(each)) for each in characters] for piece in pieces]
    return [int(total) for total in np.sum(counts, axis=0)]


def _read_whole_rows(text: bytes, layout: _Layout, columns: list[int]) -> pl.DataFrame:
    schema = {str(position): pl.String for position in range(layout.width)}
    return pl.read_csv(
        text,
        has_header=False,
        separator=layout.separator,
        schema=schema,
        columns=columns,
        extra_columns="ignore",
        missing_columns="insert",
        truncate_ragged_lines=True,
    )


def _read_messy(
    text: bytes, layout: _Layout, lines: Lines, broken: list[tuple[int, str]]
) -> pl.DataFrame:
    mark = f"\\x{ord(layout.separator):02x}"
    cell = f'(?:[^"{mark}\\r]*|"(?:[^"\\r]|"")*")'
    frame = split_lines(text, lines.next_number)
    regular = f"^{cell}(?:{mark}{cell}){{{layout.width - 1}}}{mark}*$"
    regular = regular if layout.width < _WIDEST_PATTERN else "^$"
    content = frame.filter(~pl.col("text").str.contains(f'^(?:[\\s{mark}]|" *")*$'))
    is_whole = content["text"].str.contains(regular)
    whole, odd = content.filter(is_whole), content.filter(~is_whole)["line"]

    schema = {str(position): pl.String for position in layout.used} | {"line": pl.Int64}
    parts = [pl.DataFrame(schema=schema)]
    if len(odd):
        records, taken = _read_odd_rows(frame["text"].to_list(), odd, layout, lines, broken)
        parts.append(pl.DataFrame(records, schema=schema, orient="row"))
        whole = whole.filter(~pl.col("line").is_in(taken))
    else:
        lines.next_number += frame.height
    if whole.height:
        if whole.height < frame.height:
            buffer = io.BytesIO()
            whole.select("text").write_csv(buffer, include_header=False, quote_style="never")
            text = buffer.getvalue()
        parts.append(_read_whole_rows(text, layout, layout.used).hstack([whole["line"]]))
    return pl.concat(parts).sort("line") if len(odd) else pl.concat(parts)


def _read_odd_rows(
    texts: list[str], odd: pl.Series, layout: _Layout, lines: Lines, broken: list[tuple[int, str]]
) -> tuple[list[list[str | int]], list[int]]:
    """The rows that start on the odd lines, and the further lines that they take up."""
    first, end, used = lines.next_number, 0, layout.used
    records: list[list[str | int]] = []
    taken: list[int] = []
    lines.next_number += len(texts)
    for line in odd:
        start = line - first
        if start < end:
            continue
        cells, span = _read_row(texts, start, layout)
        if cells is None and start + span == len(texts) and not lines.finished:
            # The closing quote may be in the next block.
            lines.put_back("".join(text + "\n" for text in texts[start:]).encode())
            lines.next_number = line
            taken.extend(range(line, first + len(texts)))
            break
        if cells is None or (span > 1 and _are_rows(texts[start : start + span], layout)):
            broken.append((line, _STRAY_QUOTE))
        elif len(cells) >= layout.fewest and not "".join(cells[layout.width :]).strip():
            records.append([*(cells[position] for position in used), line])
            end = start + span
            taken.extend(range(line + 1, line + span))
        else:
            fields = f"{len(cells)} field{'s' * (len(cells) != 1)}"
            broken.append((line, f"the row has {fields}, not {layout.fewest}"))
    return records, taken


def _read_row(texts: list[str], start: int, layout: _Layout) -> tuple[list[str] | None, int]:
    """One row's cells, or None if its quotes are wrong, and the number of lines looked at."""
    # Strictness forbids padding after a closing quote. Without it, a row keeps to its own line.
    strict = not layout.padded or texts[start].count('"') % 2 == 1
    following = range(start, min(start + (MOST_LINES_IN_A_ROW if strict else 1), len(texts)))
    reader = csv.reader(
        (texts[index] + "\n" for index in following),
        delimiter=layout.separator,
        skipinitialspace=layout.padded,
        strict=strict,
    )
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None, reader.line_num


def _are_rows(texts: list[str], layout: _Layout) -> bool:
    """Whether lines that two quotes join are really rows: full ones, with numbers in one place."""
    shapes = {tuple(map(looks_numeric, text.split(layout.separator))) for text in texts if text}
    return len(shapes) == 1 and len(shape := shapes.pop()) == layout.width and any(shape)
