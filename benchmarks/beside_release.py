"""Small builds, reruns and awkward shapes of data, beside the first release."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from benchmarks import inputs
from benchmarks.harness import CHECKOUT, Cost, Row, agree, median_cost, run, table_bytes

RELEASE = "8a45561"
CHECK_FIT = """
import time, polars as pl, runfit
tallies = runfit.tally(pl.read_parquet("runs.parquet"), groups=["device"])
families = runfit.rank_families(tallies)["families"]
started = time.process_time()
tests = runfit.check_fit(tallies, families=families)["goodness_of_fit"]
print(time.process_time() - started, tests.filter(status="ok").height, file=open("cost", "w"))
"""


class Pair:
    """The same project twice: for this checkout, and for the release."""

    def __init__(self, scratch: Path, name: str, *datasets: dict) -> None:
        self.programs = [Path(sys.executable).parent, install_release(scratch)]
        self.folders = [scratch / "beside-release" / name / side for side in ("ours", "release")]
        for programs, folder in zip(self.programs, self.folders, strict=True):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            # As a user starts, for the Snakefile and the profile that each version writes.
            run([programs / "runfit", "init", CHECKOUT / "examples/simulated/game.csv"], folder)
            if datasets:
                named = [{"name": "d", **dataset} for dataset in datasets]
                (folder / "config.yaml").write_text(yaml.safe_dump({"datasets": named}))

    def build(self, *, clean: bool = True) -> list[Cost]:
        costs = []
        for programs, folder in zip(self.programs, self.folders, strict=True):
            for made in ("results", ".snakemake") * clean:
                shutil.rmtree(folder / made, ignore_errors=True)
            costs.append(run([programs / "snakemake"], folder))
        return costs

    def check_counts(self) -> None:
        ours, theirs = (
            sum(pl.read_parquet(path)["rows_kept"].sum() for path in folder.rglob("ingest.parquet"))
            for folder in self.folders
        )
        agree("rows", ours, theirs, 0)


def install_release(scratch: Path) -> Path:
    home = scratch / "release"
    if not (home / "bin/snakemake").exists():
        run([sys.executable, "-m", "venv", home], scratch)
        pins = subprocess.check_output(["git", "show", f"{RELEASE}:constraints.txt"], cwd=CHECKOUT)
        (home / "pins.txt").write_bytes(pins)
        source = f"git+{CHECKOUT.as_uri()}@{RELEASE}"
        run([home / "bin/pip", "install", "-c", home / "pins.txt", source], scratch)
    # A PYTHONPATH that names the checkout would have it timed against itself.
    run(
        [home / "bin/python", "-c", "import runfit; assert not hasattr(runfit, 'analyse')"], scratch
    )
    return home / "bin"


def _medians(turn: Callable[[], list[Cost]], repeats: int) -> list[Cost]:
    """Taking turns lets a slow spell of the machine fall on both alike."""
    return list(map(median_cost, zip(*(turn() for _ in range(repeats)), strict=True)))


def _row(work: str, costs: list[Cost], target: str) -> Row:
    ours, theirs = costs
    note = f"peak {ours.megabytes:,.0f} MB against {theirs.megabytes:,.0f}"
    return Row(f"{work}; the release", ours.seconds, theirs.seconds, target, note)


def _streaks(path: Path, n: int, seed: int) -> dict:
    pl.DataFrame({"length": np.random.default_rng(seed).geometric(0.4, n)}).write_csv(path)
    return {"kind": "streaks", "files": [str(path)], "columns": {"length": "length"}}


def small_builds(scratch: Path, canabalt: Path) -> Iterator[Row]:
    game = Pair(scratch, "game")
    yield _row("A small build of scores", _medians(game.build, 5), "≤ 0.6×")
    game.check_counts()
    lists = [_streaks(scratch / f"list{n}.csv", 200, n) | {"name": f"d{n}"} for n in range(30)]
    many = Pair(scratch, "lists", *lists)
    yield _row("30 lists of 200 streaks", many.build(), "≤ 0.35×")
    many.check_counts()


def reruns(scratch: Path, canabalt: Path) -> Iterator[Row]:
    raw = scratch / "raw-20000000-365"
    pair = Pair(
        scratch, "year", {"files": inputs.write_runs(raw, 20_000_000, 365), **inputs.DATASET}
    )
    days = iter(range(365, 368))

    def add_a_day() -> list[Cost]:
        day = next(days)
        inputs.runs(55_000, day=day, days=1).write_csv(raw / f"extra-{day}.csv")
        return pair.build(clean=False)

    try:
        time.sleep(2)  # files younger than this are hashed again
        pair.build()
        unchanged = _medians(lambda: pair.build(clean=False), 5)
        yield _row("Nothing changed, 365 files", unchanged, "≤ 1×")
        yield _row("One more daily file on 365", _medians(add_a_day, 3), "≤ 1×")
        pair.check_counts()
        stepwise = table_bytes(pair.folders[0] / "results")
        pair.build()
        if stepwise != table_bytes(pair.folders[0] / "results"):
            raise AssertionError("adding files one by one gives other tables than a clean build")
    finally:
        for path in raw.glob("extra*"):
            path.unlink()


def shapes(scratch: Path, canabalt: Path) -> Iterator[Row]:
    rng, n = np.random.default_rng(1), 1_000_000
    groups = {f"g{k}": rng.integers(0, 2 + k, n) for k in range(7)}
    floats = inputs.runs(n, players=n // 10).with_columns(pl.col("score") + rng.random(n), **groups)
    floats.write_csv(scratch / "floats.csv")
    for compared in (["device"], ["device", *groups]):
        dataset = {**inputs.DATASET, "files": [str(scratch / "floats.csv")], "groups": compared}
        costs = Pair(scratch, "floats", dataset).build()
        yield _row(f"A million distinct scores, groupings: {len(compared)}", costs, "700 MB")

    streaks = Pair(scratch, "streaks", _streaks(scratch / "streaks.csv", n, 1))
    yield _row("A million streaks", streaks.build(), "half the memory")

    files = 20_000
    (tiny := scratch / "tiny").mkdir(exist_ok=True)
    for number, record in enumerate(inputs.runs(files, players=2000).iter_rows(named=True)):
        (tiny / f"{number:05}.json").write_text(json.dumps(record))
    inputs.runs(files, players=2000).write_ndjson(scratch / "together.jsonl")
    time.sleep(2)
    together = Pair(
        scratch, "together", {**inputs.DATASET, "files": [str(scratch / "together.jsonl")]}
    )
    apart = Pair(scratch, "tiny", {**inputs.DATASET, "files": [str(tiny)]})
    each = [
        (a.seconds - b.seconds) / files
        for a, b in zip(apart.build(), together.build(), strict=True)
    ]
    apart.check_counts()
    yield Row("Each of 20,000 files of one run, above one file of all; the release", *each, "1 ms")

    pair, costs = Pair(scratch, "groups"), []
    for programs, folder in zip(pair.programs, pair.folders, strict=True):
        runs = inputs.runs(150_000).select("score", device=np.arange(150_000) % 3000)
        runs.write_parquet(folder / "runs.parquet")
        run([programs / "python", "-c", CHECK_FIT], folder)
        costs.append(list(map(float, (folder / "cost").read_text().split())))
    (ours, tested), (theirs, tested_then) = costs
    agree("tests made", tested, tested_then, 0.02)
    yield Row("`check_fit` for 3,000 groups, CPU time; the release", ours, theirs, "≥ 5×")
