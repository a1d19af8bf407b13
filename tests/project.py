"""A user's folder, and the commands that they run in it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import yaml

CHECKOUT = Path(__file__).parents[1]
SNAKEFILE = ["-s", str(CHECKOUT / "Snakefile")]
STUB = (CHECKOUT / "Snakefile").read_text()
RUNFIT = str(Path(sys.executable).with_name("runfit"))


def streaks(name="d", **settings):
    """The settings of a data set that builds in seconds."""
    files = [f"{name}/*.csv"]
    return {
        "name": name,
        "kind": "streaks",
        "files": files,
        "columns": {"length": "length"},
    } | settings


def lengths(*values):
    return "length\n" + "".join(f"{value}\n" for value in values)


class Project:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.results = self.folder / "results"

    def configure(self, *datasets, **settings):
        self.write("config.yaml", yaml.safe_dump({"datasets": list(datasets), **settings}))
        return self

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *command, ok=True, env=None):
        """The command's output. `ok` is whether it must succeed or fail, or None for either."""
        environment = {**os.environ, **(env or {})}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        self.status = done.returncode
        assert ok is None or (done.returncode == 0) == ok, done.stdout[-4000:]
        return done.stdout

    def snakemake(self, *options, **expected):
        return self.run(sys.executable, "-m", "snakemake", *SNAKEFILE, *options, **expected)

    def rerun(self, *options, **expected):
        """As a user's folder has it, which spares `runfit` the reading of options."""
        self.write("Snakefile", STUB)
        shutil.copytree(CHECKOUT / "profiles", self.folder / "profiles", dirs_exist_ok=True)
        return self.run(RUNFIT, "rerun", *options, **expected)

    def copy_to(self, folder):
        return Project(shutil.copytree(self.folder, folder, symlinks=True))

    def table(self, name, dataset="d"):
        return pl.read_parquet((self.results / dataset / f"tables/{name}.parquet").read_bytes())

    def tables(self, under=""):
        """The bytes of every table of the data sets that the index lists."""
        root = self.results / under
        names = json.loads((root / "manifest.json").read_text())["datasets"]
        paths = [path for name in names for path in (root / name / "tables").iterdir()]
        return {str(path.relative_to(root)): path.read_bytes() for path in paths}


def jobs(output):
    """The rules that a run executed or, in a dry run, would execute."""
    return set(re.findall(r"^ *(?:local)?rule (\w+):", output, re.MULTILINE)) - {"all", "default"}
