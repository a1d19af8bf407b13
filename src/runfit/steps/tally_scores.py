"""Reduce ingested runs to tallies."""

from pathlib import Path
from typing import Any

from runfit.storage import read_table, scan_rows, write_tallies
from runfit.tallies.checkpoint import count_parts
from runfit.tallies.ledger import Ledger
from runfit.tallies.reduce import tallies_from


def run(
    inputs: list[Path],
    outputs: list[Path],
    *,
    groups: list[str],
    cause: str | None,
    seed: int,
    counter: str,
    **settings: Any,
) -> None:
    data, parts = inputs
    cache = outputs[0].with_name("counted")
    ledger = count_parts(Ledger(groups, cause, seed), data, read_table(parts), cache, counter)
    write_tallies(tallies_from(ledger, scan_rows(data), **settings), outputs[0])
