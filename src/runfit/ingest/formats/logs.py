"""A record to each line: JSON, the key=value of roguelikes, or free text read through a pattern."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce

import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import FEW_BYTES, Block, line_numbers
from runfit.ingest.formats.json_records import from_records, load
from runfit.ingest.names import locate, looks_numeric, name_key
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import Text, occurrences

_BEFORE_KEY = re.compile(r"([\t:;,| ])(?= ?[^\d\s=:;,|][^\t=:;,|]{0,50}=)")


def read_json_lines(texts: Iterable[Text], path: str, settings: ParseSettings) -> Iterator[Block]:
    for text in texts:
        if not (block := _flat_records(text, settings.wanted)):
            lines = text.filled_lines()
            block = from_records(list(lines), map(load, lines.values()), settings.wanted)
        yield block


def _flat_records(text: Text, wanted: list[str]) -> Block | None:
    """By Polars, at twice the speed, where nothing nests and each column keeps to one type."""
    content, schema = text.content, pl.Schema()
    if len(content) < FEW_BYTES or b"[" in content or occurrences(content, ord("{")) != text.lines:
        return None
    # It mends half an emoji in its own way, and takes some names for patterns.
    if b"\\ud" in content or any(name.startswith(("^", "*")) for name in wanted):
        return None
    sample = content.decode().split("\n")[: -1 : text.lines // 1000 + 1]
    seen = from_records([*range(len(sample))], map(load, sample), wanted)
    for name in wanted:
        cells = [cell for cell in seen.fields.get(name, []) if cell is not None]
        kinds, texts = set(map(type, cells)), map(str, cells)
        # Asked for text, Polars would pass a number off as that, to be read by its notation.
        if name not in seen.found or not kinds or (str in kinds and any(map(looks_numeric, texts))):
            return None
        schema[name] = pl.DataType.from_python(float if float in kinds else kinds.pop())
    with suppress(pl.exceptions.PolarsError):
        if schema and (rows := pl.read_ndjson(content, schema=schema)).height == text.lines:
            lines = line_numbers(text.first_line, text.lines)
            return Block(lines, {each.name: each for each in rows}, seen.found, keyed=True)
    return None


def read_key_values(texts: Iterable[Text], path: str, settings: ParseSettings) -> Iterator[Block]:
    separator, found = settings.separator, list[str]()
    for lines in map(Text.filled_lines, texts):
        pairs = pl.Series(list(lines.values()), dtype=pl.String)
        marks = _BEFORE_KEY.findall("".join(pairs.head(100)))
        separator = separator or min(marks, key="\t:;,| ".index, default=":")
        pairs = "\0" + pairs.str.replace_all(separator, "\0", literal=True)  # no text has that byte
        pairs = pairs.str.replace_all("\0\0", ":") if separator == ":" else pairs
        sample = "".join([*pairs[:100], *pairs[100 :: len(pairs) // 100 + 1]])
        found = list(dict.fromkeys(found + re.findall("\0([^\0=]+)=", sample)))
        block = Block(pl.Series(list(lines), dtype=pl.Int64), {}, found, keyed=True)
        for name in settings.wanted or found:
            keys = [key for key in found if name_key(key) == name_key(name)] or [name]
            rests = (pairs.str.splitn(f"\0{key}=", 2).struct[1] for key in keys)
            if (rest := reduce(pl.Series.fill_null, rests)).count():
                block.fields[name] = rest.str.splitn("\0", 2).struct[0]
        # Every field needs its key, or some value has been cut at a bare separator.
        bad = pairs.str.contains(r"\x00\s*[^\x00=\s][^\x00=]*(?:\x00|$)")
        block.reject(bad.arg_true().to_list(), "the row has a field that is not key=value")
        yield block


def read_text(texts: Iterable[Text], path: str, settings: ParseSettings) -> Iterator[Block]:
    if not (pattern := settings.pattern):
        raise InputError(f"{path}: `format: text` needs a `pattern` with the columns as groups.")
    for lines in map(Text.filled_lines, texts):
        records = pl.Series(list(lines.values()), dtype=pl.String)
        try:
            # Text that people paste has doubled and non-breaking spaces.
            missed = (~records.str.contains(pattern)).arg_true()
        except pl.exceptions.PolarsError as error:
            detail = re.search(r"^error: (.*)", str(error), re.MULTILINE)
            raise InputError(
                f"`pattern` is not a valid regular expression ({detail[1] if detail else error}). "
                r"Name each column with a group, as in 'I ran (?P<score>\d+)m'."
            ) from None
        records.scatter(missed, records[missed].str.replace_all(r"\s+", " ").str.strip_chars())
        matched = records.str.contains(pattern)
        groups = records.filter(matched).str.extract_groups(pattern).struct.unnest()
        found = [name for name in groups.columns if not name.isdigit()]
        fields = locate(settings.wanted, found, "`pattern`").items()
        block = Block(pl.Series(list(lines)).filter(matched), {}, found or ["none"])
        block.fields = {name: groups[found[position]] for name, position in fields}
        block.unmatched = len(lines) - len(groups)
        yield block
