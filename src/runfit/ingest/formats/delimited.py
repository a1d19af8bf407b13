"""CSV and its relatives.

Polars pads short rows and can merge rows at a stray quote, so it gets only rows that are known
to be whole. The `csv` module reads the others, and says what is wrong with them.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runfit.errors import InputError
from runfit.ingest.block import FEW_BYTES, Block, line_numbers
from runfit.ingest.formats.table import NULLS, filled_width, find_header, reject_totals
from runfit.ingest.limits import LONGEST_LINE, MOST_COLUMNS, MOST_LINES_IN_A_ROW, MOST_TITLE_ROWS
from runfit.ingest.names import locate, looks_numeric
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import Text, occurrences

_SEPARATORS = ",;\t|"
# With one column, a comma can only be part of a number.
_NO_SEPARATOR = "\x1f"
_FILLED = re.compile(rb"[^\s,;]")
# The rules and the count that a database's shell prints around its rows.
_FRAME = re.compile(r"[+:| ]*--[-+:|,;\s]*|\(\d+ rows?(?: affected)?\)\s*")
_SAMPLE_BYTES = 2**16
_SHEET_ROWS = 2**20  # subtotals come from spreadsheets, which have no more
_QUOTE, _BREAK = b'"\n'

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


class _Layout(NamedTuple):
    separator: str
    names: list[str]
    positions: dict[str, int]
    padded: bool  # spaces around the separators belong to no field
    header: list[str]  # the cells of a row that repeats it, as in files joined with cat


def read_delimited(texts: Iterable[Text], path: str, settings: ParseSettings) -> Iterator[Block]:
    if settings.separator and (settings.separator in '"\r\n' or not settings.separator.isascii()):
        raise InputError("`separator` must be one ASCII character, not a quote or a line break.")
    layout, held = None, b""
    for text in texts:
        content, above = text.content, -held.count(b"\n")
        if layout is None:
            if not _FILLED.search(content):
                continue
            layout, start = _read_header(text, path, settings)
            above, content = content.count(b"\n", 0, start), content[start:]
        content = _with_doubled_quotes(content, layout.separator)
        text = Text(held + content, text.first_line + above, text.lines - above, text.is_last)
        block, held = _read_block(text, layout)
        if text.first_line > _SHEET_ROWS or b"total" not in text.content.lower():
            foot = text.content[text.content.rfind(b"\n", 0, -_SAMPLE_BYTES) + 1 :]
            text = Text(foot, text.first_line + text.lines - foot.count(b"\n"), 0, text.is_last)
        reject_totals(block, text.filled_lines(), layout.separator, text.is_last)
        yield block


def _with_doubled_quotes(content: bytes, separator: str) -> bytes:
    """Spark and MySQL put a backslash before a quote in a field, where others double it."""
    escaped = rf'(?m)(?:^|[{re.escape(separator)}])"[^"\n]*\\"[^"\s{re.escape(separator)}]'
    if b"\\" not in content or not re.search(escaped.encode(), content[:_SAMPLE_BYTES]):
        return content
    return b"\\".join(each.replace(b'\\"', b'""') for each in content.split(b"\\\\"))


def _read_header(text: Text, path: str, settings: ParseSettings) -> tuple[_Layout, int]:
    """The table's layout under the likeliest separator, and where its rows start."""
    content = text.content
    start = content.rfind(b"\n", 0, next(_FILLED.finditer(content)).start()) + 1
    head = [*islice(io.BytesIO(content[start : start + LONGEST_LINE]), 2 * MOST_TITLE_ROWS)]
    lines = [line.decode(errors="ignore").replace("\r", "") for line in head]
    sample = "" if len(settings.header or ()) == 1 else "".join(lines)
    readings = []
    for mark in settings.separator or [*filter(sample.__contains__, _SEPARATORS)] or _NO_SEPARATOR:
        reader = csv.reader(lines, delimiter=mark, skipinitialspace=mark != " ")
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        header = find_header(rows, settings)
        readings.append((header, mark, (0, *ends)[header.rows_above_data], len(rows[0])))
    header, separator, skipped, width = max(readings, key=lambda reading: reading[0].merit)
    names, last = header.names, max(skipped - 1, 0)
    line = text.first_line + content.count(b"\n", 0, start) + last
    place = f"{path}, line {line}"
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{place}: there are more than {MOST_COLUMNS:,} columns. Export fewer.")
    if settings.header and not skipped and not header.merit[-1]:
        raise InputError(
            f"{place}: `header` names {len(names)} columns, but the rows have {width}. "
            "Name every column, in order, or set `separator`."
        )
    if len(names) == 1 and not settings.separator:
        separator = _NO_SEPARATOR
    gaps = lines[last].count(separator + " "), lines[last].count(" " + separator)
    padded = (len(names) > 1 and len(names) - 1 in gaps) or lines[last].startswith("| ")
    repeated = [name.strip() for name in names] if skipped and len(names) > 1 else []
    layout = _Layout(separator, names, locate(settings.wanted, names, place), padded, repeated)
    skipped += bool(skipped and _FRAME.fullmatch("".join(lines[skipped : skipped + 1])))
    return layout, start + sum(map(len, head[:skipped]))


def _read_block(text: Text, layout: _Layout) -> tuple[Block, bytes]:
    """The rows, and the start of one that goes on in the next block."""
    block = Block([], {}, layout.names, semicolons=layout.separator == ";")
    if len(text.content) < FEW_BYTES or not layout.positions:
        return block, _read_odd_rows(text, range(text.lines), layout, block)[0]
    (frame, odd), held = _read_whole_rows(text, layout), b""
    # Empty rows and repeated headers are whole too, but only a closer look can tell them.
    first = min(layout.positions.values())
    if (doubtful := frame[str(first)].lt("!").fill_null(True)).any():
        doubtful = frame.select(pl.all_horizontal(pl.exclude("line").fill_null("") < "!"))[:, 0]
    doubtful |= frame[str(first)].eq_missing(layout.header[first]) if layout.header else False
    if len(odd := np.union1d(odd, frame["line"].filter(doubtful).to_numpy() - text.first_line)):
        held, taken = _read_odd_rows(text, odd.tolist(), layout, block)
        others = {str(at): block.fields[name] for name, at in layout.positions.items()}
        mended = pl.DataFrame({**others, "line": block.lines}, schema=frame.schema)
        frame = frame.filter(~pl.col("line").is_in(taken)).merge_sorted(mended, "line")
    block.lines = frame["line"]
    block.fields = {name: frame[str(position)] for name, position in layout.positions.items()}
    return block, held


def _read_whole_rows(text: Text, layout: _Layout) -> tuple[pl.DataFrame, NDArray[np.intp]]:
    """Those rows, and the places of the lines that belong to none."""
    content, last, separator = text.content, len(layout.names) - 1, ord(layout.separator)
    lines = line_numbers(text.first_line, text.lines)
    plain = _QUOTE not in content and content.count(separator, 0, content.find(_BREAK)) == last
    if plain and occurrences(content, separator) == last * text.lines:
        frame, others = _parse(content, layout), bytes(set(range(256)) - {_BREAK, separator})
        # With that many in all, no row is long unless another is short, and so ends in a null.
        filled = str(last) in frame and frame[str(last)].count() == text.lines
        row = bytes([separator] * last + [_BREAK])
        if filled or content.translate(None, others) == row * text.lines:
            return frame.with_columns(lines), np.empty(0, np.intp)
    data = np.frombuffer(content, np.uint8)
    whole, spans, ends = _find_rows(data, separator, last)
    lines, odd = lines[(spans.cumsum() - spans)[whole]], np.flatnonzero((~whole).repeat(spans))
    content = data[whole.repeat(np.diff(ends, prepend=-1))].tobytes() if len(odd) else content
    return _parse(content, layout).with_columns(lines), odd


def _parse(content: bytes, layout: _Layout) -> pl.DataFrame:
    padding = b"\n" * content.startswith(b"x")  # or Polars would take x^ for zlib
    frame = pl.read_csv(
        padding + content,
        skip_lines=len(padding),
        has_header=False,
        separator=layout.separator,
        schema={str(position): pl.String for position in range(len(layout.names))},
        columns=sorted(set(layout.positions.values())),
        null_values=list(NULLS) if b"N" in content else None,
        raise_if_empty=False,
        truncate_ragged_lines=True,
    )
    trimmed = [pl.all().str.strip_chars().replace(NULLS, None)] if layout.padded else []
    return frame.with_columns(trimmed)


def _find_rows(
    data: NDArray[np.uint8], separator: int, separators: int
) -> tuple[NDArray[np.bool_], NDArray[np.intp], NDArray[np.intp]]:
    """For each row: whether it is whole, how many lines it takes, and where it ends."""
    places = np.flatnonzero((data == _QUOTE) | (data == _BREAK) | (data == separator))
    marks = data[places]
    quotes, breaks, between = marks == _QUOTE, np.flatnonzero(marks == _BREAK), marks == separator
    at, edges = places[quotes], np.zeros(256, np.bool_)
    edges[[separator, *b'"\n\r']] = True
    # Unless all quotes open or close a field, each line stands alone, and one with a quote is odd.
    orderly = edges[data[at[::2] - 1]].all() and edges[data[at[1::2] + 1]].all()
    inside = np.logical_xor.accumulate(quotes) if orderly else np.zeros_like(quotes)
    last_lines = np.append(np.flatnonzero(~inside[breaks[:-1]]), len(breaks) - 1)
    spans, ends = np.diff(last_lines, prepend=-1), breaks[last_lines]

    def count(flags: NDArray[np.bool_]) -> NDArray[np.int32]:
        return np.diff(flags.cumsum(dtype=np.int32)[ends], prepend=0)

    whole = (count(between & ~inside) == separators) & ~inside[ends]
    if not orderly:
        whole &= count(quotes) == 0
    elif spans.max() > 1:  # two stray quotes may have joined rows
        joined = (spans > 1) & (count(between) == spans * separators)
        whole &= ~joined & (spans <= MOST_LINES_IN_A_ROW)
    return whole, spans, places[ends]


def _read_odd_rows(
    text: Text, starts: Iterable[int], layout: _Layout, block: Block
) -> tuple[bytes, list[int]]:
    """Fill the block from these lines on. Gives an unfinished row, and every line that was used."""
    texts, width, fewest = text.content.split(b"\n"), len(layout.names), filled_width(layout.names)
    rows, taken, held = {}, list[int](), b""
    end = stray_end = 0
    for start in starts:
        if start < end:
            continue
        # Up to where a quote was seen to go wrong, rows keep to their line, or time would square.
        stop = start + 1 if start < stray_end else text.lines
        cells, span = _read_row(texts, start, stop, layout)
        line, end = text.first_line + start, start + span
        is_open = cells is None and end == text.lines and not text.is_last
        if is_open and len(rest := b"\n".join(texts[start:])) < LONGEST_LINE:
            held, taken = rest, [*taken, *range(line, line + span)]
            break
        if cells is None or (span > 1 and _are_rows(texts[start:end], layout)):
            block.broken.append((line, "the row has a stray or unclosed quote"))
            stray_end, end = max(stray_end, end - 1), start + 1
        elif span > MOST_LINES_IN_A_ROW:
            block.broken.append((line, f"the row has more than {MOST_LINES_IN_A_ROW:,} lines"))
        elif not "".join(cells).strip() or list(map(str.strip, cells)) == layout.header:
            pass
        elif len(cells) >= fewest and not "".join(cells[width:]).strip():
            rows[line] = list(map(str.strip, cells)) if layout.padded else cells
        elif len(cells) > 1 or not _FRAME.fullmatch(cells[0]):
            fields = f"{len(cells)} field{'s' * (len(cells) != 1)}"
            block.broken.append((line, f"the row has {fields}, not {fewest}"))
            end = start + 1
        taken += range(line, text.first_line + end)
    block.lines = list(rows)
    for name, at in layout.positions.items():
        block.fields[name] = [None if row[at] in NULLS else row[at] for row in rows.values()]
    return held, taken


def _read_row(
    texts: list[bytes], start: int, stop: int, layout: _Layout
) -> tuple[list[str] | None, int]:
    """One row's cells, or None if its quotes are wrong, and the number of lines looked at."""
    mark = layout.separator
    if _QUOTE not in texts[start]:
        return texts[start].decode().strip("\r\ufeff").split(mark), 1
    # Strictness forbids padding after a closing quote. Without it, a row keeps to its own line.
    strict = not layout.padded or texts[start].count(_QUOTE) % 2 == 1
    lines = (texts[at].decode() + "\n" for at in range(start, stop if strict else start + 1))
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=layout.padded, strict=strict)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None, reader.line_num


def _are_rows(texts: list[bytes], layout: _Layout) -> bool:
    """Whether lines that two quotes join are really rows: full ones, with numbers in one place."""
    rows = (text.decode().split(layout.separator) for text in texts if text)
    shapes = {tuple(map(looks_numeric, row)) for row in rows}
    return len(shapes) == 1 and len(shape := shapes.pop()) == len(layout.names) and any(shape)
