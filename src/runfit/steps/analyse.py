"""Call one analysis on the tallies, and on any tables that it builds on."""

from pathlib import Path
from typing import Any

from runfit.analyses.catalogue import ANALYSES
from runfit.analyses.running import run_analysis
from runfit.storage import StoredTables, read_tallies, write_tables


def run(inputs: list[Path], outputs: list[Path], *, analysis: str, **settings: Any) -> None:
    tallies, *earlier = inputs
    arguments = {**StoredTables(earlier), **settings}
    write_tables(run_analysis(ANALYSES[analysis], read_tallies(tallies), **arguments), outputs)
