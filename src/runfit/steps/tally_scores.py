"""Reduce ingested runs to tallies."""

from pathlib import Path
from typing import Any

from runfit.storage import scan_rows, write_tallies
from runfit.tallies.reduce import tally_scores


def run(inputs: list[Path], outputs: list[Path], **settings: Any) -> None:
    write_tallies(tally_scores(scan_rows(inputs[0]), **settings), outputs[0])
