import io
import itertools
import re

import numpy as np
import polars as pl
import pytest
from support import claims, evidence_of, results_of, tally_of, unsupported_numbers

from benchmarks.calibration import difficulty as calibration
from benchmarks.calibration.populations import misses
from runfit.analyses.course import difficulty
from runfit.analyses.course.difficulty import trace_difficulty
from runfit.analyses.course.figures import charts


def overall(table):
    return table.filter(pl.col("grouping") == "all")


def test_the_first_hallway_stands_out(canabalt):
    results = results_of(canabalt, "course")
    assert results.tables["spikes"].select("start", "end", "deaths").row(0) == (102, 104, 14)
    assert "first hallway" in claims(results)["text"].item()
    assert overall(results.tables["hazard"]).filter(start=101.5)["deaths"].item() == 14
    assert not unsupported_numbers(results)
    figures = {chart.name: chart.figure() for chart in charts(results)}
    assert set(figures) == {"difficulty", "difficulty-device"}
    # The chart peaks at the share that the sentence gives.
    risk = figures["difficulty"].axes[1].lines[0].get_ydata()
    assert max(risk) == pytest.approx(14 / 1208, rel=0.01)
    for figure in figures.values():
        figure.savefig(svg := io.StringIO(), format="svg")
        assert len(svg.getvalue()) < 60_000


def test_a_wild_score_decides_neither_the_risk_nor_the_axis():
    score = np.append(np.random.default_rng(0).exponential(1000, 2000).round(), 1e9)
    results = results_of(tally_of(score), "course")
    assert results.tables["hazard"]["estimate"][-1] == pytest.approx(1e-3, rel=0.5)
    assert next(charts(results)).figure().axes[0].get_xlim()[1] < 20_000


def test_lap_times_have_no_risk_of_dying():
    laps = np.random.default_rng(0).normal(84, 4, 500).round(2)
    results = results_of(tally_of(laps, better="lower", car=np.arange(500) % 2), "course")
    assert all(results.tables[name].is_empty() for name in ("hazard", "spikes", "incidence"))
    shown = " ".join(evidence_of(results).values())
    assert "runs finished" in shown
    assert not re.search("risk|die|dying", shown, re.IGNORECASE)


def test_the_finish_curve_ends_at_the_share_that_finished():
    laps, unfinished = np.linspace(70, 90, 500).round(2), np.arange(500) % 5 == 0
    player = np.arange(500) // 4
    tallies = tally_of(laps * ~unfinished, censored=unfinished, player=player, better="lower")
    curve = results_of(tallies, "course").tables["survival"]
    finished = [np.mean(~unfinished & (laps <= score)) for score in curve["score"]]
    assert (1 - curve["estimate"]).to_list() == pytest.approx(finished)
    assert curve["lower"][-1] < 0.2 < curve["upper"][-1] < 0.25


def test_nethack_survival_equals_that_of_r(shared):
    lines = (shared / "data/nethack.xlog").read_text().splitlines()
    runs = pl.DataFrame([dict(pair.split("=", 1) for pair in line.split("\t")) for line in lines])
    alive = runs["death"].is_in(["quit", "escaped", "ascended"])
    tallies = tally_of(runs["points"], cause=runs["death"], censored=alive, player=runs["name"])
    tables = results_of(tallies, "course").tables
    curve = overall(tables["survival"])
    at = np.searchsorted(curve["score"], [100, 1000, 10_000, 100_000], side="right") - 1
    # From survfit in R's survival package.
    assert curve["estimate"][at].round(6).to_list() == [0.923175, 0.528820, 0.120441, 0.043036]
    assert "quit" not in tables["incidence"]["cause"]


@pytest.mark.parametrize(
    "runs", list(itertools.permutations([(100, "wall"), (100, "fall"), (200, "wall")]))
)
def test_tied_causes_end_at_exact_incidences(runs):
    score, cause = zip(*runs, strict=True)
    incidence = trace_difficulty(tally_of(score, cause=cause))["incidence"]
    assert incidence.filter(score=200).rows() == [("fall", 200, 1 / 3), ("wall", 200, 2 / 3)]


def test_a_win_is_final_and_no_death():
    cause = ["(won)", "(won)", "wall", "wall"]
    tallies = tally_of([10, 10, 20, 30], cause=cause, won=[True, True, False, False])
    tables = trace_difficulty(tallies)
    assert overall(tables["survival"])["estimate"].to_list() == [0.5, 0.25, 0]
    # Censoring the wins would make this 1.
    assert tables["incidence"].row(-1) == ("wall", 30, 0.5)
    assert tables["hazard"]["deaths"].sum() == 2


@pytest.mark.parametrize("table", ["survival", "hazard"])
def test_a_players_identical_runs_narrow_no_band(table):
    score = np.random.default_rng(0).exponential(1000, 2000).round()

    def width(**columns):
        rows = trace_difficulty(tally_of(score.repeat(4), **columns))[table]
        return (rows["upper"] - rows["lower"]).median()

    assert width(player=np.arange(8000) // 4) / width() == pytest.approx(2, rel=0.05)


def test_a_floor_leaves_the_risk_as_it_was():
    score = np.random.default_rng(0).exponential(1000, 50_000).round()
    tables = trace_difficulty(tally_of(score[score >= 223], min_score=223))
    assert tables["hazard"]["estimate"][0] == pytest.approx(1e-3, rel=0.1)
    assert tables["spikes"].is_empty()


def test_the_cause_behind_a_spike_is_the_one_that_adds_to_it():
    rng = np.random.default_rng(0)
    score = np.append(rng.exponential(1000, 300_000).round(), np.full(170, 500))
    cause = np.repeat(["wall", "boss"], [300_000, 170])
    spikes = trace_difficulty(tally_of(score, cause=cause))["spikes"]
    assert spikes.select("start", "cause", "cause_deaths").rows() == [(500, "boss", 170)]


def test_binned_scores_keep_a_constant_risk():
    rng = np.random.default_rng(0)
    tallies = tally_of(rng.exponential(1, 100_000), player=rng.integers(5000, size=100_000))
    tables = results_of(tallies, "course").tables
    assert tallies.binned
    assert tables["spikes"].is_empty()
    np.testing.assert_allclose(tables["hazard"]["estimate"], 1, rtol=0.25)


def test_thinned_curves_keep_exact_rows_and_their_ends(monkeypatch):
    rng = np.random.default_rng(0)
    tallies = tally_of(rng.exponential(1, 3000), cause=rng.integers(3, size=3000))
    whole = trace_difficulty(tallies)
    monkeypatch.setattr(difficulty, "MOST_ROWS", 300)
    thin = trace_difficulty(tallies)
    for name in ("survival", "incidence"):
        assert thin[name].height <= 603
        assert set(thin[name].rows()) <= set(whole[name].rows())
        assert thin[name].row(-1) == whole[name].row(-1)


def test_calibration():
    assert not misses(calibration.study(20, seed=1))
