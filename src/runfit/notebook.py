"""Tallies from arrays, data frames or files, read by the same rules as in the workflow."""

import dataclasses
import os
import tempfile
import warnings
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
import polars as pl

from runfit.errors import InputError
from runfit.ingest.collect import collect
from runfit.ingest.parse import parse_file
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
        if isinstance(data, str | os.PathLike):
            paths = sorted(expand(os.fspath(data)))
        else:
            paths = [str(scratch / "data")]
            _as_frame(data, columns[main]).write_parquet(paths[0], compression="uncompressed")
        parts = [scratch / str(number) for number in range(len(paths))]
        try:
            for path, part in zip(paths, parts, strict=True):
                part.mkdir()
                parse_file(path, parsing, part)
            limit = dataset["max_rejected"]
            accounts = collect(parts, parsing, max_rejected=limit, data=scratch / "rows")
        except InputError as error:
            raise InputError(str(error).replace(f"{scratch}/", "")) from None
        if (rejected := accounts["rejected"]).height:
            _, line, reason = rejected.row(0)
            message = f"Rows left out: {rejected.height:,}. The first is line {line}: {reason}"
            warnings.warn(message, stacklevel=3)
        tallies = _reduce(scan_rows(scratch / "rows"), dataset, seed)
    unnamed = pl.col("file").str.strip_prefix(f"{scratch}/")
    if isinstance(tallies, ScoreTallies):
        extremes = tallies.extremes.with_columns(unnamed)
        tallies = dataclasses.replace(tallies, extremes=extremes, baseline=dataset["baseline"])
    accounts = {name: accounts[name].with_columns(unnamed) for name in ("ingest", "rejected")}
    return Reading(tallies, dataset, accounts, paths if isinstance(data, str | os.PathLike) else [])


def _reduce(rows: pl.LazyFrame, dataset: Settings, seed: int) -> ScoreTallies | StreakTallies:
    def pick(*keys: str) -> Settings:
        return {key: dataset[key] for key in keys if key in dataset}

    if dataset["kind"] != "scores":
        return tally_streaks(rows, **pick("kind", "zeros_recorded", "groups", "baseline"))
    settings = pick("groups", "resolution", "min_score", "better")
    return tally_scores(rows, cause=dataset["columns"].get("cause"), seed=seed, **settings)


def _as_frame(data: Any, only_column: str) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame):
        return data
    if hasattr(data, "columns") or isinstance(data, dict):
        return pl.DataFrame({str(name): _as_series(values) for name, values in data.items()})
    return pl.DataFrame({only_column: _as_series(data)})


def _as_series(values: Any) -> pl.Series:
    if hasattr(values, "isna"):
        # Polars converts pandas' own types only with PyArrow, which runfit does not need.
        plain = isinstance(values.dtype, np.dtype) and values.dtype != object
        values = values.to_numpy() if plain else values.to_numpy(object, na_value=None).tolist()
    series = pl.Series(values, strict=False)
    return series.fill_nan(None) if series.dtype.is_float() else series
