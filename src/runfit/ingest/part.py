"""The folder that a raw file, or a bundle of small ones, parses to.

It holds `summary.json` and, for each block that has any, Parquet files of the kept rows, the
rejected rows and the ids. In the last two, `line` also says which file: see `FILE_STRIDE`.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import polars as pl

# A line and its file travel as one number: the line, plus this much for each earlier file.
FILE_STRIDE = 2**40
COUNTS = ("rows_read", "rows_kept", "rows_rejected", "clock_times")


@dataclass
class Summary:
    files: dict[str, list[int]] = field(default_factory=dict)  # the COUNTS of each
    kept: dict[str, int] = field(default_factory=dict)  # rows, by the name of their block
    rejected: list[str] = field(default_factory=list)  # blocks
    unmatched: int = 0  # lines that `pattern` passed over
    spellings: dict[str, dict[str, int]] = field(default_factory=dict)
    absent: list[str] | None = None  # wanted keys that no record has; None without records
    found: list[str] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        (folder / "summary.json").write_text(json.dumps(vars(self)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / "summary.json").read_text()))


def piece(folder: Path, content: str, block: str) -> Path:
    """The file of one block's `kept` rows, `rejected` rows or `ids`."""
    return folder / f"{content}-{block}.parquet"


# Open files, unlike paths, are never taken for a glob, a URL or a home folder.
def write(rows: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        # Small row groups keep the writer's dictionary of players in the processor's cache.
        rows.write_parquet(file, compression="lz4", statistics=False, row_group_size=2**16)


def read(path: Path) -> pl.DataFrame:
    with path.open("rb") as file:
        return pl.read_parquet(file)
