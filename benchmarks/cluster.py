"""Build through Slurm and compare with a local build: python -m benchmarks.cluster"""

import subprocess
import tempfile
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness import CHECKOUT, SNAKEMAKE, configure, run, table_bytes

# Without an accounting database, sacct knows of no job.
SLURM = ["--profile", f"{CHECKOUT}/profiles/slurm", "--slurm-status-command", "squeue"]

with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    files = inputs.write_runs(scratch / "raw", 6_000_000, 12)
    tables = {}
    for place, options in {"slurm": SLURM, "local": []}.items():
        folder = configure(scratch / place, files=files, published=True, **inputs.DATASET)
        print(f"{place}: {run([*SNAKEMAKE, *options], folder).seconds:.0f} s")
        tables[place] = table_bytes(folder / "results")
    subprocess.run(["squeue", "--states=all", "--format=%i %T %C %m %k"], check=True)
    if not tables["local"] or tables["local"] != tables["slurm"]:
        raise SystemExit("The tables differ.")
    print(f"All {len(tables['local'])} table files are equal.")
