import numpy as np
import polars as pl
import pytest
from support import claims, results_of, tally_of, unsupported_numbers

from benchmarks.calibration import difficulty as calibration
from runfit.analyses.course.difficulty import trace_difficulty


@pytest.fixture
def score():
    """Exponential scores, among them 40 that end at 300."""
    rng = np.random.default_rng(0)
    return rng.permutation(np.append(rng.exponential(1000, 2000), np.full(40, 300.0)))


def spikes_at(score, **columns):
    return trace_difficulty(tally_of(score, **columns))["spikes"]["start"].to_list()


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_ties_among_unrounded_scores_are_a_spike_in_any_unit(score, scale):
    assert spikes_at(score * scale, resolution=0) == pytest.approx([300 * scale], 0.01)


@pytest.mark.parametrize("ending", ["censored", "won"])
def test_quits_and_wins_are_no_spike(score, ending):
    assert spikes_at(score, **{ending: score == 300}) == []


def test_one_players_habit_is_no_spike(score):
    player = np.arange(len(score)) % 200
    assert spikes_at(score.round(), player=player) == [300]
    assert spikes_at(score.round(), player=np.where(score == 300, 0, player)) == []


def test_copies_of_a_row_count_once_but_a_sorted_file_has_none(score):
    assert spikes_at(np.append(score[score != 300], np.full(40, 300)).round()) == []
    assert spikes_at(np.sort(score.round())) == [300]


def test_points_in_steps_are_no_spikes_and_hide_no_wall():
    rng = np.random.default_rng(0)
    score = 10 * np.rint(rng.exponential(100, 20_000)) + (rng.random(20_000) < 0.1)
    assert spikes_at(score) == spikes_at(score, resolution=10) == []
    score[(score > 800) & (rng.random(20_000) < 0.15)] = 800
    assert spikes_at(score) == pytest.approx([800], abs=60)


def test_a_few_bosses_that_end_most_runs_are_no_grid():
    rng = np.random.default_rng(0)
    score = np.minimum(rng.exponential(8000, 5000), 500 * rng.geometric(0.5, 5000)).round()
    assert {500, 1000, 1500, 2000} <= set(spikes_at(score))


@pytest.mark.parametrize("case", calibration.NO_SPIKE)
def test_dull_data_have_no_spike(case):
    simulate, *settings = calibration.NO_SPIKE[case]
    assert spikes_at(**simulate(np.random.default_rng(1), *settings)) == []


def test_the_boss_floors_of_slay_the_spire(shared):
    runs = pl.read_ndjson(shared / "data/slay_the_spire.jsonl")
    runs = runs.unique("play_id", maintain_order=True)
    results = results_of(tally_of(runs["floor_reached"], won=runs["victory"]), "course")
    assert {16, 33, 50} <= set(results.tables["spikes"]["start"])
    assert all(floor in " ".join(claims(results)["text"]) for floor in ("16", "33", "50"))
    assert not unsupported_numbers(results)


def test_a_short_modes_usual_score_is_no_spike_but_its_wall_is():
    rng = np.random.default_rng(1)
    short = rng.random(10_000) < 0.3
    score = rng.normal(np.where(short, 200, 1000), np.where(short, 25, 250)).clip(1).round()
    assert trace_difficulty(tally_of(score))["spikes"].height
    assert trace_difficulty(tally_of(score, mode=short))["spikes"].is_empty()

    score = rng.gamma(2, 500, 10_000).round()
    score[short & (score > 700) & (rng.random(10_000) < 0.3)] = 700
    spikes = trace_difficulty(tally_of(score, mode=short))["spikes"]
    assert spikes.select("start", "end").rows() == [(700, 700)]
