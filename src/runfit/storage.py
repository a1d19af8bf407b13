"""Tables and tallies on disk."""

import dataclasses
import importlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from runfit.files import FORMAT_VERSION

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"
_CSV_ROWS = 100_000  # written at a time
_TEXT = (pl.String, pl.Enum, pl.Categorical)


def write_table(table: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as stream:
        if path.suffix == ".parquet":
            table.rechunk().write_parquet(stream, metadata={"runfit_format": str(FORMAT_VERSION)})
        else:
            for start in range(0, max(table.height, 1), _CSV_ROWS):
                stream.write(as_csv(table.slice(start, _CSV_ROWS), header=not start))


def as_csv(table: pl.DataFrame, *, header: bool = True) -> bytes:
    """With labels and headings that a spreadsheet will show as text."""

    def as_text(labels: pl.Series) -> pl.Series:
        risky = labels.str.contains(_FORMULA) & ~labels.str.contains(_NUMBER)
        return ("'" + labels).zip_with(risky.fill_null(False), labels)

    columns = [as_text(each.cast(pl.String)) if each.dtype in _TEXT else each for each in table]
    headings = as_text(pl.Series(table.columns))
    safe = pl.DataFrame(dict(zip(headings, columns, strict=True)))
    return safe.write_csv(include_header=header).encode()


def write_tables(tables: Mapping[str, pl.DataFrame], paths: list[Path]) -> None:
    """Each table to the paths that bear its name."""
    if set(tables) != {path.stem for path in paths}:
        raise KeyError(f"the rule's outputs are not the tables {sorted(tables)}")
    for path in paths:
        write_table(tables[path.stem], path)


def read_table(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path, glob=False, hive_partitioning=False)


class StoredTables(Mapping[str, pl.DataFrame]):
    """Parquet files by their stems, each read when it is first wanted."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = {path.stem: path for path in paths if path.suffix == ".parquet"}
        self._read: dict[str, pl.DataFrame] = {}

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self._read:
            self._read[name] = read_table(self._paths[name])
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def write_tallies(tallies: Any, folder: Path) -> None:
    """Store a dataclass of frames and plain values. Lazy frames are lazy again when read."""
    folder.mkdir()
    plain = {}
    for field in dataclasses.fields(tallies):
        if isinstance(value := getattr(tallies, field.name), pl.DataFrame | pl.LazyFrame):
            with (folder / f"{field.name}.arrow").open("wb") as stream:
                # Every analysis reads these, so speed counts for more than size.
                value.lazy().sink_ipc(stream)
        else:
            plain[field.name] = value
    facts = [type(tallies).__module__, type(tallies).__name__, plain]
    (folder / "facts.json").write_text(json.dumps(facts))


def read_tallies(folder: Path) -> Any:
    module, name, plain = json.loads((folder / "facts.json").read_bytes())
    kind = getattr(importlib.import_module(module), name)
    for field in dataclasses.fields(kind):
        if field.name not in plain:
            rows = pl.scan_ipc(folder / f"{field.name}.arrow", glob=False, hive_partitioning=False)
            plain[field.name] = rows if field.type is pl.LazyFrame else rows.collect()
    return kind(**plain)


def scan_rows(folder: Path) -> pl.LazyFrame:
    """A data set's ingested rows, in order."""
    return pl.scan_parquet(sorted(folder.glob("*.parquet")), glob=False, hive_partitioning=False)
