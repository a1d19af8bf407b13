"""Tallies from arrays, data frames or files, read by the same rules as in the workflow."""

import dataclasses
import os
import tempfile
import warnings
from pathlib import Path
from typing import Any, Literal, overload

import polars as pl

from runfit.ingest.collect import collect
from runfit.ingest.formats.frames import read_frame
from runfit.ingest.parse import parse_blocks, parse_files
from runfit.ingest.settings import ROLES, ParseSettings
from runfit.planning.config import Settings, load_config
from runfit.planning.sources import expand
from runfit.results import Tables
from runfit.storage import scan_rows
from runfit.tallies.reduce import tally_scores
from runfit.tallies.reduce_streaks import tally_streaks
from runfit.tallies.scores import ScoreTallies
from runfit.tallies.streaks import StreakTallies


@dataclasses.dataclass(frozen=True)
class Reading:
    tallies: ScoreTallies | StreakTallies
    dataset: Settings  # as in a config, with its defaults
    accounts: Tables  # `ingest` and `rejected`
    paths: list[str]  # the files that were read, if any


@overload
def tally(data: Any, *, made: str, seed: int = ..., **settings: Any) -> StreakTallies: ...
@overload
def tally(data: Any, *, length: str, seed: int = ..., **settings: Any) -> StreakTallies: ...
@overload
def tally(
    data: Any, *, kind: Literal["streaks", "attempts"], seed: int = ..., **settings: Any
) -> StreakTallies: ...
@overload
def tally(data: Any, *, seed: int = ..., **settings: Any) -> ScoreTallies: ...
def tally(data: Any, *, seed: int = 2011, **settings: Any) -> ScoreTallies | StreakTallies:
    """Reduce runs, streaks or attempts to the tallies that every analysis takes.

    `data` is an array, a pandas or Polars frame, a dict of columns, or a path or glob. `settings`
    are the column roles (`score="points"`, `player="user"`) and any key of a data set's config.
    """
    return read(data, seed, settings).tallies


def read(data: Any, seed: int, settings: dict[str, Any]) -> Reading:
    settings = {key: value for key, value in settings.items() if value is not None}
    if isinstance(settings.get("groups"), str):
        settings["groups"] = [settings["groups"]]
    every_role = {role for roles in ROLES.values() for role in roles}
    columns = {role: settings.pop(role) for role in sorted(every_role) if role in settings}
    named = [kind for kind, roles in ROLES.items() if roles[0] in columns]
    kind = settings.pop("kind", named[0] if named else "scores")
    main = ROLES.get(kind, ROLES["scores"])[0]
    columns.setdefault(main, main)
    given = {"name": "data", "kind": kind, "files": ["data"], "columns": columns, **settings}
    dataset = load_config({"seed": seed, "datasets": [given]})["datasets"][0]
    parsing = ParseSettings(**ParseSettings.pick(dataset))

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        paths = sorted(expand(os.fspath(data))) if isinstance(data, str | os.PathLike) else []
        if paths:
            parse_files(paths, parsing, scratch)
        else:
            parse_blocks(read_frame(data, parsing.wanted), parsing, scratch)
        limit = dataset["max_rejected"]
        accounts = collect([scratch], parsing, max_rejected=limit, data=scratch / "rows")
        if (rejected := accounts["rejected"]).height:
            _, line, reason = rejected.row(0)
            message = f"Rows left out: {rejected.height:,}. The first is line {line}: {reason}"
            warnings.warn(message, stacklevel=3)
        tallies = _reduce(scan_rows(scratch / "rows"), dataset, seed)
    if isinstance(tallies, ScoreTallies):
        tallies = dataclasses.replace(tallies, baseline=dataset["baseline"])
    return Reading(tallies, dataset, accounts, paths)


def _reduce(rows: pl.LazyFrame, dataset: Settings, seed: int) -> ScoreTallies | StreakTallies:
    def pick(*keys: str) -> Settings:
        return {key: dataset[key] for key in keys if key in dataset}

    if dataset["kind"] != "scores":
        return tally_streaks(rows, **pick("kind", "zeros_recorded", "groups", "baseline"))
    settings = pick("groups", "resolution", "min_score", "better")
    return tally_scores(rows, cause=dataset["columns"].get("cause"), seed=seed, **settings)
