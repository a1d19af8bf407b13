"""Line-based logs: the key=value records of roguelikes, and free text read through a pattern."""

import re
from collections.abc import Iterable, Iterator
from functools import reduce

import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import Block, filled_lines, sample_of
from runfit.ingest.names import locate, name_key
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import Text

# Separators become a byte that no text has.
_BOUNDARY = "\0"


def read_key_values(
    texts: Iterable[Text], path: str, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    separator, found = settings.separator, list[str]()
    for lines, records in map(filled_lines, texts):
        sample = "".join(sample_of(records))
        marks = re.findall(r"([\t:;,| ])(?= ?[^\d\s=:;,|][^\t=:;,|]{0,50}=)", sample)
        separator = separator or min(marks, key="\t:;,| ".index, default=":")
        pairs = records.str.replace_all(separator, _BOUNDARY, literal=True)
        if separator == ":":
            pairs = pairs.str.replace_all(2 * _BOUNDARY, ":", literal=True)
        pairs = _BOUNDARY + pairs
        keys = re.findall("\0([^\0=]+)=", "".join(sample_of(pairs)))
        found = list(dict.fromkeys(found + keys))
        block = Block(lines, {}, found, keyed=True)
        for name in wanted or found:
            keys = [key for key in found if name_key(key) == name_key(name)] or [name]
            rests = (pairs.str.splitn(f"{_BOUNDARY}{key}=", 2).struct[1] for key in keys)
            rest = reduce(pl.Series.fill_null, rests)
            if rest.count():
                block.fields[name] = rest.str.splitn(_BOUNDARY, 2).struct[0]
        # Every field needs its key, or some value has been cut at a bare separator.
        bad = pairs.str.contains(r"\x00\s*[^\x00=\s][^\x00=]*(?:\x00|$)")
        block.reject(bad.arg_true().to_list(), "the row has a field that is not key=value")
        yield block


def read_text(
    texts: Iterable[Text], path: str, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    if not (pattern := settings.pattern):
        raise InputError(f"{path}: `format: text` needs a `pattern` with the columns as groups.")
    for lines, records in map(filled_lines, texts):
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
        block = Block(lines.filter(matched), {}, found or ["none"], unmatched=int((~matched).sum()))
        for name, position in locate(wanted, found, "`pattern`").items():
            block.fields[name] = groups[found[position]]
        yield block
