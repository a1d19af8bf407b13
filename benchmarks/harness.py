"""Timing, and the rows that every benchmark reports."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml

CHECKOUT = Path(__file__).parents[1]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", str(CHECKOUT / "Snakefile")]
# Without cached bytecode, every import is several times slower than users find it.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    peer: float
    target: str = ""
    note: str = ""

    def __str__(self) -> str:
        ratio = (
            f"{self.peer / self.ours:,.1f}× faster"
            if self.target.startswith("≥")
            else f"{self.ours / self.peer:.2f}× as long"
        )
        return (
            f"| {self.work} | {self.ours:.3g} s | {self.peer:.3g} s | {ratio} | {self.target} "
            f"| {self.note} |"
        )


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of all processes together


def run(command: list[str | Path], folder: Path) -> Cost:
    started, peak, ended = time.perf_counter(), 0, threading.Event()
    process = subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.2):
            with contextlib.suppress(psutil.Error):
                top = psutil.Process(process.pid)
                family = [top, *top.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))

    threading.Thread(target=watch, daemon=True).start()
    output, _ = process.communicate()
    ended.set()
    if process.returncode:
        raise RuntimeError(output.decode()[-3000:])
    return Cost(time.perf_counter() - started, peak / 1e6)


def configure(folder: Path, **dataset: Any) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump({"datasets": [{"name": "d", **dataset}]}))
    return folder


def clean_build(folder: Path, *targets: str, repeats: int = 1) -> Cost:
    """The median of some builds from nothing."""
    costs = []
    for _ in range(repeats):
        for made in ("results", ".snakemake"):
            shutil.rmtree(folder / made, ignore_errors=True)
        costs.append(run([*SNAKEMAKE, *targets], folder))
    return median_cost(costs)


def median_cost(costs: Sequence[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def table_bytes(results: Path) -> dict[str, bytes]:
    """Each table file of the data set that `configure` sets up."""
    return {path.name: path.read_bytes() for path in (results / "d/tables").iterdir()}


def timed(call: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median time of some calls, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def agree(what: str, ours: float, theirs: float, tolerance: float) -> None:
    if not abs(ours - theirs) <= tolerance * abs(theirs):
        raise AssertionError(f"{what}: runfit gives {ours}, and the peer {theirs}")
