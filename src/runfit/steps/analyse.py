"""Call one analysis on the tallies, and on any tables that it builds on."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from runfit.storage import StoredTables, read_tallies, write_tables


def run(inputs: list[Path], outputs: list[Path], *, function: str, **settings: Any) -> None:
    tallies, *tables = inputs
    analysis = resolve_name(f"runfit.analyses.{function}")
    write_tables(analysis(read_tallies(tallies), **StoredTables(tables), **settings), outputs)
