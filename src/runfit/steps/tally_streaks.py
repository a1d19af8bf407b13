"""Reduce ingested streaks or attempts to tallies."""

from pathlib import Path
from typing import Any

from runfit.storage import scan_rows, write_tallies
from runfit.tallies.reduce_streaks import tally_streaks


def run(inputs: list[Path], outputs: list[Path], **settings: Any) -> None:
    tallies = tally_streaks(scan_rows(inputs[0]), scratch=outputs[0].parent, **settings)
    write_tallies(tallies, outputs[0])
