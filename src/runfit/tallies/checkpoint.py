"""A ledger kept between builds, so that a new file does not have the old ones counted again."""

import logging
from contextlib import suppress
from pathlib import Path

import polars as pl

from runfit.files import digest, remove_folder
from runfit.storage import read_tallies, scan_parts, write_tallies
from runfit.tallies.ledger import Ledger, add_runs

# Counting fewer rows again takes less time than storing them.
FEWEST_ROWS = 1_000_000


def count_parts(empty: Ledger, data: Path, parts: pl.DataFrame, cache: Path, code: str) -> Ledger:
    """Count the rows in `data`, whose files `parts` lists in order, with a digest of each.

    A stored ledger serves while the parts that it counted still come first. It leaves out the last
    raw file, which may yet grow.
    """
    paths = [data / name for name in parts["name"]]

    def folder(count: int) -> Path:
        counted = parts["digest"].head(count).to_list()
        return cache / f"{count}-{digest([empty.groups, empty.cause, empty.seed, code, counted])}"

    cache.mkdir(exist_ok=True)
    ledger, done = empty, 0
    for stored in cache.iterdir():
        count = int(start) if (start := stored.name.partition("-")[0]).isdecimal() else 0
        if count > done and stored == folder(count):
            # A power cut can leave it damaged, and then the rows are simply counted again.
            with suppress(OSError, ValueError, pl.exceptions.PolarsError):
                ledger, done = read_tallies(stored), count
    logging.getLogger("runfit").info("Rows already counted: %d", ledger.n)
    for unused in set(cache.iterdir()) - {folder(done)}:
        remove_folder(unused)
    settled = parts.filter(pl.col("source") < pl.col("source").max()).height
    if parts["rows"][done:settled].sum() >= FEWEST_ROWS:
        ledger = add_runs(ledger, scan_parts(paths[done:settled]))
        write_tallies(ledger, cache / "draft")
        (cache / "draft").rename(folder(settled))
        if done:
            remove_folder(folder(done))
        done = settled
    return add_runs(ledger, scan_parts(paths[done:])) if paths[done:] else ledger
