"""Widths of the groups' intervals over the release's: python -m benchmarks.widths SCRATCH"""

import sys
from pathlib import Path

import polars as pl

from benchmarks.beside_release import install_release
from benchmarks.calibration import groups
from benchmarks.harness import run
from runfit.arrays import stream

REPLICATES = 100
FIT = """
import polars as pl, runfit
fits = []
for (replicate,), runs in pl.read_parquet("runs.parquet").group_by("replicate"):
    roles = {"player": "player"} if "player" in runs else {}
    tallies = runfit.tally(runs, groups=["g"], won={"won": True}, **roles)
    fit = runfit.fit_pooled(tallies, grouping="g")["groups"]
    fits.append(fit.with_columns(replicate=replicate))
pl.concat(fits).write_parquet("fits.parquet")
"""


def widths(programs: Path, folder: Path) -> pl.DataFrame:
    run([programs / "python", "-c", FIT], folder)
    fits = pl.read_parquet(folder / "fits.parquet")
    return fits.select("replicate", "group", "quantity", width=pl.col("upper") - pl.col("lower"))


def main(scratch: Path) -> None:
    (folder := scratch / "widths").mkdir(parents=True, exist_ok=True)
    real = groups.real_runs(groups.REAL_DATA) if groups.REAL_DATA.is_dir() else {}
    print("| Case | All | Mean | Sd | Median | 90th percentile |\n|---|---|---|---|---|---|")
    for case in (*groups.CASES, *(groups.resampled(*game) for game in real.items())):
        rng = stream(2011, "widths", case.name)
        drawn = (pl.DataFrame({**case.draw(rng)[0], "replicate": n}) for n in range(REPLICATES))
        pl.concat(drawn).write_parquet(folder / "runs.parquet")
        ours, theirs = (
            widths(each, folder) for each in (Path(sys.executable).parent, install_release(scratch))
        )
        pairs = ours.join(theirs, ["replicate", "group", "quantity"])
        ratio = (pl.col("width") / pl.col("width_right")).fill_nan(None)
        chosen = [list(case.truth), *([each] for each in case.truth)]
        medians = (
            pairs.filter(pl.col("quantity").is_in(each)).select(ratio.median()) for each in chosen
        )
        print(f"| {case.name} |", *(f"{each.item():.2f} |" for each in medians), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
