"""Kill `runfit rerun`, fill its disk and corrupt its input: python -m benchmarks.faults [KILLS]

After each fault `latest` must be whole, and the next good run must equal a clean build. The full
disk is a small tmpfs, so that part needs root.
"""

import contextlib
import gzip
import hashlib
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks import inputs
from benchmarks.harness import CHECKOUT, ENVIRONMENT, clean_build, configure, table_bytes

RERUN = [str(Path(sys.executable).with_name("runfit")), "rerun"]

Dataset = dict[str, Any]


class Site:
    """A folder that is rebuilt every night, and whose exports alternate between two versions."""

    def __init__(self, folder: Path, scratch: Path, dataset: Dataset = inputs.DATASET) -> None:
        self.folder, self.dataset, self.version, self.clean = folder, dataset, 0, []
        for version in (0, 1):
            twin = scratch / f"clean-{version}"
            self._lay_out(twin, version)
            self.seconds = clean_build(twin).seconds
            self.clean.append(table_bytes(twin / "results"))
        self._lay_out(folder, 0)
        self.recover()

    def _lay_out(self, folder: Path, version: int) -> None:
        configure(folder, files=["exports/*"], **self.dataset)
        shutil.copy(CHECKOUT / "Snakefile", folder)
        shutil.copytree(CHECKOUT / "profiles", folder / "profiles", dirs_exist_ok=True)
        (folder / "exports").mkdir(exist_ok=True)
        for name, seed in {"old": 9, "new": version}.items():
            runs = inputs.runs(150, seed=seed, players=50)
            runs.with_columns(length=runs["score"] % 5 + 1).write_csv(
                folder / f"exports/{name}.csv"
            )

    def change(self) -> None:
        self.version = 1 - self.version
        self._lay_out(self.folder, self.version)

    def rerun(self) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            RERUN, cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True
        )

    def check_latest(self) -> None:
        latest = self.folder / "results/history/latest"
        files = json.loads((latest / "manifest.json").read_bytes())["datasets"]["d"]["files"]
        for name, digest in files.items():
            assert hashlib.sha256((latest / "d" / name).read_bytes()).hexdigest() == digest, name
        for page in ("index.html", "changes.html", "d/report.html"):
            assert (latest / page).read_text().rstrip().endswith("</html>"), page
        assert table_bytes(latest) in self.clean

    def recover(self) -> None:
        done = self.rerun()
        assert done.returncode == 0, done.stderr[-3000:]
        self.check_latest()
        for root in ("results", "results/history/latest"):
            assert table_bytes(self.folder / root) == self.clean[self.version], root


def survive_kills(scratch: Path, kills: int, seed: int, dataset: Dataset = inputs.DATASET) -> int:
    """Returns the number of kills that hit a live run."""
    rng, site, hits = random.Random(seed), Site(scratch / "kills", scratch, dataset), 0
    while hits < kills:
        site.change()
        quiet = subprocess.DEVNULL
        run = psutil.Popen(RERUN, cwd=site.folder, env=ENVIRONMENT, stdout=quiet, stderr=quiet)
        with contextlib.suppress(psutil.TimeoutExpired):
            run.wait(rng.uniform(0, 1.1 * site.seconds))
        if run.poll() is None:
            victims = [run, *run.children(recursive=True)]
            # Half of the time only runfit and Snakemake die, and workers must end by themselves.
            for victim in victims if rng.random() < 0.5 else victims[:2]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    victim.kill()
            run.wait()
            hits += 1
        site.check_latest()
        site.recover()
    return hits


def survive_corrupt_file(scratch: Path) -> None:
    site = Site(scratch / "corrupt", scratch)
    whole = gzip.compress(inputs.runs(500).write_csv().encode())
    corrupt = site.folder / "exports/today.csv.gz"
    corrupt.write_bytes(whole[: len(whole) // 2])
    done = site.rerun()
    assert done.returncode == 1, done.stderr
    assert "today.csv.gz" in done.stderr.splitlines()[-1], done.stderr
    site.check_latest()
    corrupt.unlink()
    site.change()
    site.recover()


def survive_full_disk(scratch: Path) -> int:
    """Returns the number of runs that ran out of room, each at a different point."""
    disk, failures = scratch / "disk", 0
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", disk], check=True)
    try:
        site = Site(disk, scratch)
        for room in (0, 20_000, 60_000, 150_000, 400_000, 1_000_000):
            site.change()
            (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - room))
            done = site.rerun()
            if done.returncode:
                failures += 1
                assert "No space left" in "".join(done.stderr.splitlines()[-8:]), done.stderr
            site.check_latest()
            (disk / "filler").unlink()
            site.recover()
    finally:
        subprocess.run(["umount", disk], check=True)
    return failures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        started = time.monotonic()
        survive_corrupt_file(Path(name))
        print("A corrupt file: survived", flush=True)
        print(f"A full disk: survived {survive_full_disk(Path(name))} times", flush=True)
        wanted = int(sys.argv[1]) if sys.argv[1:] else 50
        print(f"kill -9: survived {survive_kills(Path(name), wanted, seed=2011)} times")
        print(f"{time.monotonic() - started:.0f} s")
