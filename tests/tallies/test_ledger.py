"""Counting in steps, or from a stored ledger, must give the tallies of counting all at once."""

import json
import logging
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runfit.ingest.parse import parse_file
from runfit.ingest.settings import ParseSettings
from runfit.planning.sources import sha256
from runfit.steps import collect, tally_scores
from runfit.storage import read_tallies, scan_rows
from runfit.tallies import cells, checkpoint, ledger, reduce, sampling
from runfit.tallies.ledger import Ledger, add_runs

OPTIONAL = ("player", "time", "won", "censored")


def simulated(n, seed):
    rng = np.random.default_rng(seed)
    player = pl.Series((60 * rng.random(n) ** 4).astype(int)).cast(pl.String)
    return pl.DataFrame(
        {
            "score": 1e5 + rng.geometric(0.05, n) / 8,
            "cause": rng.choice(["wall", "pit", "saw"], n),
            "device": rng.choice(["phone", "pad"], n),
            "player": player.set(pl.Series(rng.random(n) < 0.05), None),
            "time": np.datetime64("2026-01-01", "us") + rng.integers(0, 4 * 86_400 * 10**6, n),
            "won": rng.random(n) < 0.1,
            "censored": rng.random(n) < 0.1,
        }
    )


def assert_same(found, expected):
    for name, value in vars(expected).items():
        other = getattr(found, name)
        assert value.equals(other) if isinstance(value, pl.DataFrame) else value == other, name


@settings(max_examples=15)
@given(
    st.integers(0, 999),
    st.sets(st.integers(1, 899), max_size=3),
    st.sets(st.sampled_from(OPTIONAL)),
)
def test_any_split_of_the_rows_gives_the_same_tallies(seed, cuts, absent):
    rows = simulated(900, seed).drop(absent).with_row_index("line").with_columns(file=pl.lit("a"))
    empty = counted = Ledger(["device"], "death", seed)
    # Both thresholds are crossed on the way.
    with patch.object(sampling, "SAMPLE_RUNS", 120), patch.object(cells, "MOST_EXACT_ROWS", 500):
        whole = reduce.tallies_from(add_runs(empty, rows.lazy()))
        with patch.object(ledger, "SLICE_ROWS", 400):
            for start, end in pairwise([0, *sorted(cuts), 900]):
                counted = add_runs(counted, rows[start:end].lazy())
        assert_same(reduce.tallies_from(counted), whole)


def test_the_shortlist_loses_no_run_that_all_rows_would_give(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_RUNS", 500)
    rows = simulated(20_000, 1).with_row_index("line").with_columns(file=pl.lit("a")).lazy()
    counted = add_runs(Ledger([], None, 1), rows)
    short, every = (
        sampling.draw_runs(candidates, counted.roster, counted.n, 1)["position"].sort()
        for candidates in (counted.candidates, sampling.numbered(rows, 0).collect())
    )
    assert short.equals(every)
    assert counted.candidates.height < 4_000


@pytest.mark.parametrize("seed", range(20))
def test_one_busy_player_does_not_fill_the_shortlist(monkeypatch, seed):
    monkeypatch.setattr(sampling, "SAMPLE_RUNS", 200)
    rows = sampling.numbered(pl.LazyFrame({"player": ["a"] * 4_000}), 0)
    roster = sampling.enrol(pl.DataFrame(), rows, seed)
    assert sampling.shortlist(pl.DataFrame(), rows, roster, 4_000, seed).height < 260


def test_runs_without_a_player_are_counted_but_not_held(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_RUNS", 500)
    rows = simulated(20_000, 1).with_row_index("line").with_columns(file=pl.lit("a"))
    rows = rows.with_columns(player=pl.when(pl.col("line") < 30).then(pl.lit("regular")))
    counted = add_runs(Ledger(["device"], None, 1), rows.lazy())
    assert counted.candidates.height < 600
    tallies = reduce.tallies_from(counted)
    assert tallies.overall(solo=True).n == 20_000 - 29
    assert tallies.panel().players == pytest.approx(500, abs=70)


class Builds:
    """The steps from raw files to tallies, in one folder."""

    def __init__(self, folder, caplog):
        self.folder, self.caplog, self.count = folder, caplog, 0
        (folder / "work/batches").mkdir(parents=True)
        self.parsing = {
            "kind": "scores",
            "columns": {role: role for role in ("score", "cause", "player", "time")},
            "groups": ["device"],
            "censored": ["saw"],
        }

    def write(self, name, rows):
        rows.write_csv(self.folder / name)

    def reused(self, seed=1, code="a"):
        """Build, compare with a fresh count, and give the number of rows not counted again."""
        work, names = self.folder / "work", {}
        for path in self.folder.glob("*.csv"):
            names[str(path)] = name = f"{path.stem}-{sha256(path)[:9]}-{len(self.parsing)}"
            if not (work / "parsed" / name).exists():
                (work / "parsed" / name).mkdir(parents=True)
                parse_file(str(path), ParseSettings(**self.parsing), work / "parsed" / name)
        (work / "batches/0.json").write_text(json.dumps(names))
        self.count += 1
        data, tallies = work / f"data{self.count}", work / f"tallies{self.count}"
        tables = [work / f"{name}.parquet" for name in ("parts", "ingest", "rejected")]
        collect.run(
            [work / "batches/0.json"], [data, *tables], parsing=self.parsing, max_rejected=0
        )
        chosen = {
            "groups": self.parsing.get("groups", []),
            "cause": self.parsing["columns"].get("cause"),
            "seed": seed,
        }
        with self.caplog.at_level(logging.INFO, "runfit"):
            tally_scores.run([data, tables[0]], [tallies], counter=code, **chosen)
        assert_same(read_tallies(tallies), reduce.tally_scores(scan_rows(data), **chosen))
        assert len(list((work / "counted").iterdir())) <= 1
        return self.caplog.records[-1].args[0]


@pytest.fixture
def builds(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(checkpoint, "FEWEST_ROWS", 150)
    monkeypatch.setattr(sampling, "SAMPLE_RUNS", 100)
    builds = Builds(tmp_path, caplog)
    for day in (2, 3, 4):
        builds.write(f"{day}.csv", simulated(100, day))
    assert builds.reused() == 0
    return builds


def test_files_that_come_last_or_grow_spare_the_earlier_rows(builds):
    builds.write("4.csv", simulated(130, 4))
    assert builds.reused() == 200
    for day, reused in ((5, 200), (6, 200), (7, 430)):
        builds.write(f"{day}.csv", simulated(100, day))
        assert builds.reused() == reused
    for day in (6, 7):
        (builds.folder / f"{day}.csv").unlink()
    assert builds.reused() == 430


@pytest.mark.parametrize("change", ["earlier", "edited", "removed", "respelled", "seed", "code"])
def test_any_change_to_the_counted_rows_has_them_counted_again(builds, change):
    if change == "removed":
        (builds.folder / "2.csv").unlink()
    elif change == "respelled":
        builds.write("5.csv", simulated(400, 5).with_columns(device=pl.lit("PAD")))
    elif change in ("earlier", "edited"):
        builds.write("1.csv" if change == "earlier" else "3.csv", simulated(100, 9))
    assert builds.reused(**{change: 2} if change in ("seed", "code") else {}) == 0


@pytest.mark.parametrize("damage", ["emptied", "missing", "facts"])
def test_a_damaged_ledger_is_counted_again(builds, damage):
    [stored] = (builds.folder / "work/counted").iterdir()
    if damage == "missing":
        (stored / "days.parquet").unlink()
    else:
        (stored / ("facts.json" if damage == "facts" else "cells.parquet")).write_bytes(b"")
    assert [builds.reused(), builds.reused()] == [0, 200]


def test_stray_files_in_the_caches_do_no_harm(builds):
    for name in ("counted/.DS_Store", "counted/2 x-copy", "parsed/.DS_Store"):
        (builds.folder / "work" / name).touch()
    assert builds.reused() == 200


def test_a_score_alone_is_counted_in_steps_too(builds):
    builds.parsing = {"kind": "scores", "columns": {"score": "score"}}
    assert [builds.reused(), builds.reused()] == [0, 200]


def test_repeats_and_respellings_in_old_files_are_kept_until_they_change(builds):
    builds.parsing["id"] = ["player", "time"]
    shouted = simulated(100, 3).with_columns(pl.col("device").str.to_uppercase())
    builds.write("3.csv", pl.concat([shouted, simulated(100, 2).drop_nulls().head(7)]))
    assert builds.reused() == 0
    builds.write("5.csv", simulated(100, 5))
    assert builds.reused() == 200
    builds.write("2.csv", simulated(100, 2).tail(-3))
    builds.reused()
    rows = scan_rows(builds.folder / f"work/data{builds.count}").collect()
    assert (rows.height, set(rows["device"])) == (400, {"phone", "pad"})
    assert len(list(builds.folder.glob("work/parsed/3-*/kept-*"))) == 2
