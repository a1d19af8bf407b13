"""The folder that one raw file parses to.

It holds `summary.json` and, for each block that has any, Parquet files of the kept rows, the
rejected rows and the ids.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import polars as pl


@dataclass
class Summary:
    file: str
    kept: dict[str, int] = field(default_factory=dict)  # rows, by the name of their block
    rejected: dict[str, int] = field(default_factory=dict)
    filtered: int = 0
    unmatched: int = 0  # those of the filtered that `pattern` passed over
    clock_times: int = 0  # kept scores that were written as durations
    spellings: dict[str, dict[str, int]] = field(default_factory=dict)
    absent: list[str] | None = None  # wanted keys that no record has; None without records
    found: list[str] = field(default_factory=list)

    @property
    def rows_kept(self) -> int:
        return sum(self.kept.values())

    @property
    def rows_rejected(self) -> int:
        return sum(self.rejected.values())

    @property
    def rows_read(self) -> int:
        return self.rows_kept + self.rows_rejected + self.filtered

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
