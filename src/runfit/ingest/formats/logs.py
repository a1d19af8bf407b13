"""Line-based logs: the key=value records of roguelikes, and free text read through a pattern."""

import re
from collections.abc import Iterator

import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import Block, filled_lines, sample_of
from runfit.ingest.formats.nested import KeyPath, matching_paths
from runfit.ingest.names import locate
from runfit.ingest.settings import ParseSettings
from runfit.ingest.source import Lines

# Separators become a byte that no text has.
_BOUNDARY = "\0"


def read_key_values(
    lines: Lines, settings: ParseSettings, wanted: list[str] | None
) -> Iterator[Block]:
    separator = settings.separator
    known: dict[KeyPath, None] = {}
    for text in lines:
        records = filled_lines(text, lines)
        if records.is_empty():
            continue
        sample = "".join(sample_of(records["text"]))
        separator = separator or ("\t" if re.search(r"\t[^\t=:]+=", sample) else ":")
        pairs = _BOUNDARY + records["text"].str.replace_all(separator, _BOUNDARY, literal=True)
        if separator == ":":
            pairs = _BOUNDARY + pairs.str.slice(1).str.replace_all(2 * _BOUNDARY, ":", literal=True)
        # Every field needs its key, or some value has been cut at a bare separator.
        bad = pairs.str.contains(r"\x00\s*[^\x00=\s][^\x00=]*(?:\x00|$)")
        broken = [
            (line, "the row has a field that is not key=value")
            for line in records["line"].filter(bad)
        ]
        pairs = pairs.filter(~bad)
        for record in sample_of(pairs):
            known |= dict.fromkeys((key,) for key in re.findall("\0([^\0=]+)=", record))
        found = [key for (key,) in known]
        fields = {
            name: _values(pairs, (matching_paths(name, known) or [(name,)])[0][0])
            for name in wanted or found
        }
        absent = frozenset(name for name, cells in fields.items() if not cells.count())
        good = records["line"].filter(~bad)
        yield Block(good, fields, broken, found=found, keyed=True, absent=absent)


def _values(pairs: pl.Series, key: str) -> pl.Series:
    rest = pairs.str.splitn(f"{_BOUNDARY}{key}=", 2).struct[1]
    return rest.str.splitn(_BOUNDARY, 2).struct[0]


def match_pattern(texts: pl.Series, pattern: str) -> pl.DataFrame:
    """A column per named group, all null where the pattern is not found."""
    try:
        groups = texts.str.extract_groups(pattern).struct.unnest()
    except pl.exceptions.PolarsError as error:
        detail = re.search(r"^error: (.*)", str(error), re.MULTILINE)
        raise InputError(
            f"`pattern` is not a valid regular expression ({detail[1] if detail else error}). "
            r"Name each column with a group, as in 'I ran (?P<score>\d+)m'."
        ) from None
    return groups.drop(name for name in groups.columns if name.isdigit())


def read_text(lines: Lines, settings: ParseSettings, wanted: list[str] | None) -> Iterator[Block]:
    if not settings.pattern:
        raise InputError(
            f"{lines.path}: `format: text` needs a `pattern` whose named groups are the columns."
        )
    for text in lines:
        records = filled_lines(text, lines)
        # Text that people paste has doubled and non-breaking spaces.
        texts = records["text"]
        missed = ~texts.str.contains(settings.pattern, strict=False).fill_null(False)
        if missed.any():
            tidied = texts.filter(missed).str.replace_all(r"\s+", " ").str.strip_chars()
            texts = texts.scatter(missed.arg_true(), tidied)
        groups = match_pattern(texts, settings.pattern)
        positions = locate(wanted or groups.columns, groups.columns, "`pattern`")
        matched = texts.str.contains(settings.pattern)
        fields = {
            name: groups.to_series(index).filter(matched) for name, index in positions.items()
        }
        yield Block(records["line"].filter(matched), fields, unmatched=int((~matched).sum()))
