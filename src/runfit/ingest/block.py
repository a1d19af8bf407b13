"""What every format reads to: some rows of the wanted columns, not yet interpreted."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from runfit.ingest.source import Lines

REJECTS = pl.Schema({"line": pl.Int64, "reason": pl.String})

# What a format suggests about 1.234: between semicolons it may be a thousand and more, while a
# format with numbers of its own writes them with a point in any country.
Notation = Literal["plain", "semicolons", "typed"]

_SAMPLED_RECORDS = 100


@dataclass(frozen=True)
class Block:
    """Fields are keyed by the config's names, which Polars could take for patterns."""

    lines: pl.Series
    fields: dict[str, pl.Series]  # text, or the file's own numbers and times
    broken: list[tuple[int, str]] = field(default_factory=list)  # line, reason
    unmatched: int = 0  # lines of free text that are about something else
    notation: Notation = "plain"
    found: list[str] = field(default_factory=list)  # the header, or the keys seen
    # Where each record names its own keys, a column may be absent from a whole block or file.
    keyed: bool = False
    absent: frozenset[str] = frozenset()


def line_numbers(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, dtype=pl.Int64, eager=True).alias("line")


def split_lines(text: bytes, first: int) -> pl.DataFrame:
    """The columns `line` and `text`."""
    lines = pl.read_lines(text, name="text")
    return lines.with_columns(line_numbers(first, lines.height))


def filled_lines(text: bytes, lines: Lines) -> pl.DataFrame:
    """`line` and `text` for the lines of a block that are not blank."""
    frame = split_lines(text, lines.next_number)
    lines.next_number += frame.height
    return frame.filter(pl.col("text").str.strip_chars() != "")


def sample_of(records: pl.Series) -> list[str]:
    """Records from all over a block, from which to learn its keys."""
    return records.gather_every(len(records) // _SAMPLED_RECORDS + 1).to_list()
