"""Each reader and analysis at a usual size and at ten times that, through the Python API."""

import gzip
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

import runfit
from benchmarks import inputs
from benchmarks.harness import Row, timed

Work = Callable[[], Any]
SETTINGS = {**inputs.COLUMNS, "groups": ["device"]}


def _lines(runs: pl.DataFrame, template: str) -> bytes:
    return "\n".join(runs.select(pl.format(template, *runs.columns)).to_series()).encode()


def _workbook(runs: pl.DataFrame, path: Path) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [runs.columns, *runs.iter_rows()]:
        sheet.append(row)
    book.save(path)


WRITERS: dict[str, Callable[[pl.DataFrame, Path], Any]] = {
    "CSV": pl.DataFrame.write_csv,
    "CSV, gzip": lambda runs, path: path.write_bytes(gzip.compress(runs.write_csv().encode(), 1)),
    "CSV, zstd": lambda runs, path: path.write_bytes(
        pa.compress(runs.write_csv().encode(), "zstd")
    ),
    "CSV, UTF-16, quoted": lambda runs, path: path.write_text(
        runs.write_csv(quote_style="always"), "utf-16"
    ),
    "JSON Lines": pl.DataFrame.write_ndjson,
    "JSON array": pl.DataFrame.write_json,
    "Parquet": pl.DataFrame.write_parquet,
    "key=value": lambda runs, path: path.write_bytes(
        _lines(runs, "score={}\tdeath={}\tdevice={}\tplayer={}\ttime={}")
    ),
    "text": lambda runs, path: path.write_bytes(_lines(runs, "I ran {}m, {} on my {}. {} {}")),
    "xlsx": _workbook,
}
PATTERN = (
    r"I ran (?P<score>\d+)m, (?P<death>.+) on my (?P<device>\w+)\. (?P<player>\w+) (?P<time>.+)"
)


def _reading(form: str, scratch: Path, n: int, **settings: Any) -> Work:
    path = scratch / "growth.data"
    WRITERS[form](inputs.runs(n, players=n // 10), path)
    settings |= {"pattern": PATTERN} if form == "text" else {}
    return partial(runfit.tally, path, **SETTINGS, **settings)


def _analyse_scores(runs: pl.DataFrame, **settings: Any) -> None:
    runfit.analyse(runs, **SETTINGS, **settings)


def _scores(n: int, **settings: Any) -> Work:
    return partial(_analyse_scores, inputs.runs(n, players=n // 10), **settings)


def _distinct(n: int) -> Work:
    jitter = np.random.default_rng(1).random(n)
    runs = inputs.runs(n, players=n // 10).with_columns(pl.col("score") + jitter)
    return partial(_analyse_scores, runs)


def _groups(count: int) -> Work:
    device = np.random.default_rng(1).integers(0, count, 50 * count)
    runs = inputs.runs(50 * count, players=5 * count).with_columns(device=device)
    return partial(_analyse_scores, runs)


def _attempts(n: int) -> Work:
    return partial(runfit.analyse, inputs.attempts(n), made="made", player="player")


def benchmark(scratch: Path, canabalt: Path) -> Iterator[Row]:
    cases: list[tuple[str, int, Callable[[int], Work]]] = [
        (
            f"Read and tally {form}",
            10_000 if form == "xlsx" else 100_000,
            partial(_reading, form, scratch),
        )
        for form in WRITERS
    ]
    cases += [
        (
            "The same for CSV with `id`",
            100_000,
            partial(_reading, "CSV", scratch, id=["player", "time"]),
        ),
        ("Every analysis of scores", 100_000, _scores),
        ("The same, censored", 100_000, partial(_scores, censored=["missed a window"])),
        ("The same, all scores distinct", 100_000, _distinct),
        ("The same, groups of 50 runs", 200, _groups),
        ("Every analysis of attempts, 100 per player", 100_000, _attempts),
    ]
    warnings.filterwarnings("ignore", "Rows left out")  # some simulated ids collide
    _scores(100)()  # imports
    for name, size, prepare in cases:
        usual, tenfold = (timed(prepare(each))[0] for each in (size, 10 * size))
        yield Row(f"{name}: {10 * size:,}; {size:,}", tenfold, usual, "≤ 10×")
