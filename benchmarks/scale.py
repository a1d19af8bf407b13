"""The whole workflow on large and many files."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks import inputs
from benchmarks.harness import (
    Cost,
    Row,
    agree,
    clean_build,
    configure,
    median_cost,
    run,
)

# The writer's settings are runfit's own, which save Polars a fifth of its default time.
POLARS = """
import sys, polars as pl
fast = {"compression": "lz4", "statistics": False, "row_group_size": 2**16}
pl.scan_csv(sys.argv[1]).sink_parquet("peer.parquet", **fast)
counts = pl.scan_parquet("peer.parquet").group_by("death", "device", "score").len()
counts.collect(engine="streaming").write_parquet("counts.parquet")
"""


def _folder(scratch: Path, rows: int, files: int = 1) -> Path:
    pattern = inputs.write_runs(scratch / f"raw-{rows}-{files}", rows, files)
    return configure(scratch / f"run-{rows}-{files}", files=pattern, **inputs.DATASET)


def _memory(cost: Cost) -> str:
    return f"peak {cost.megabytes:,.0f} MB"


def twenty_million(scratch: Path, canabalt: Path) -> Iterator[Row]:
    little, folder = _folder(scratch, 2_000), _folder(scratch, 20_000_000)
    polars = [sys.executable, "-c", POLARS, f"{scratch}/raw-20000000-1/0000.csv"]
    # Taking turns lets a slow spell of the machine fall on all three alike.
    turns = [(clean_build(little), clean_build(folder), run(polars, folder)) for _ in range(3)]
    small_cost, single, peer_cost = map(median_cost, zip(*turns, strict=True))
    small, peer = small_cost.seconds, peer_cost.seconds
    counted = pl.read_parquet(folder / "counts.parquet").group_by("death").agg(pl.col("len").sum())
    causes = pl.read_parquet(folder / "results/d/tables/causes.parquet")
    for cause, count in counted.iter_rows():
        agree(cause, causes.filter(cause=cause)["n"].item(), count, 0)
    note = f"{single.seconds:.1f} s less {small:.1f} s; {_memory(single)}"
    yield Row(
        "20 million rows above a small run; Polars", single.seconds - small, peer, "≤ 2.5×", note
    )

    split = _folder(scratch, 20_000_000, 1000)
    many = clean_build(split)
    for name in ("groups", "causes", "goodness_of_fit"):
        one, other = (each / f"results/d/tables/{name}.csv" for each in (folder, split))
        if one.read_bytes() != other.read_bytes():
            raise AssertionError(f"{name} depends on how the rows are split into files")
    yield Row(
        "The same in 1,000 files; one file", many.seconds, single.seconds, "≤ 2×", _memory(many)
    )


def hundred_million(scratch: Path, canabalt: Path) -> Iterator[Row]:
    base = clean_build(_folder(scratch, 10_000_000)).seconds
    for files in (1, 100):
        folder = _folder(scratch, 100_000_000, files)
        cost = clean_build(folder)
        kept = pl.read_parquet(folder / "results/d/tables/ingest.parquet")["rows_kept"].sum()
        agree("rows", float(kept), 100_000_000, 0)
        shutil.rmtree(folder)
        work = f"100 million rows in {files} file{'s' * (files > 1)}; 10 million"
        yield Row(work, cost.seconds, base, "≤ 11×, 2 GB", _memory(cost))


def levels_build(scratch: Path, rows: int) -> Cost:
    files = inputs.write_level_attempts(scratch / f"raw-levels-{rows}", rows)
    columns = {role: role for role in ("made", "player", "level", "time")}
    folder = configure(
        scratch / "levels", kind="attempts", files=files, columns=columns, groups=["device"]
    )
    cost = clean_build(folder)
    rates = pl.read_parquet(folder / "results/d/tables/levels.parquet").filter(quantity="pass_rate")
    agree("attempts", float(rates["attempts"].sum()), rows, 0)
    shutil.rmtree(folder)
    return cost


def hundred_million_attempts(scratch: Path, canabalt: Path) -> Iterator[Row]:
    base, cost = (levels_build(scratch, rows) for rows in (10_000_000, 100_000_000))
    work = "100 million attempts at 300 levels; 10 million"
    yield Row(work, cost.seconds, base.seconds, "≤ 11×, 2 GB", _memory(cost))


def million_attempts(scratch: Path, canabalt: Path) -> Iterator[Row]:
    def build(n: int, per_player: int) -> float:
        columns = {"made": "made", "player": "player"}
        folder = configure(scratch / "shots", kind="attempts", files=["shots.csv"], columns=columns)
        inputs.attempts(n, per_player).write_csv(folder / "shots.csv")
        return clean_build(folder, repeats=3).seconds

    small = build(2_600, 100)
    for per_player in (100, 10_000, 1_000_000):
        work = f"A million attempts, {per_player:,} per player; 26 players of 100"
        yield Row(work, build(1_000_000, per_player), small, "≤ 2×")
