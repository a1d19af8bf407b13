import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from support import claims, results_of, tally_of, unsupported_numbers

import runfit
from benchmarks.calibration import practice as calibration
from benchmarks.calibration import scenarios
from benchmarks.calibration.populations import misses
from runfit.analyses.practice.curve import measure_practice


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_curve_is_not_inflated_by_churn(rng):
    runs = scenarios.practice_and_churn(rng)
    results = results_of(tally_of(**runs), "practice")
    tenth = results.tables["practice"].row(9, named=True)
    assert tenth["lower"] < 10**0.15 < tenth["upper"] < tenth["recorded"]
    played = np.bincount(runs["player"])
    returns = results.tables["practice_summary"]["second", "fifth", "tenth"].row(0)
    assert returns == tuple(np.sum(played >= run) for run in (2, 5, 10))
    assert tenth["players"] == returns[2]
    assert "get better" in claims(results)["text"].item()
    assert not unsupported_numbers(results)


def test_few_players_get_the_power_law_of_least_squares(rng):
    player, number = np.repeat(np.arange(8), 30), np.tile(np.arange(1, 31), 8)
    logs = player / 5 + 0.2 * np.log(number) + rng.normal(0, 0.3, 240)
    runs = {"y": logs, "player": player, "x": np.log(number)}
    slope = smf.ols("y ~ x + C(player)", pd.DataFrame(runs)).fit().params["x"]
    curve = measure_practice(tally_of(np.exp(logs), player=player))["practice"]
    np.testing.assert_allclose(curve["estimate"], np.arange(1, 31) ** slope)
    recorded = logs.reshape(8, 30).mean(axis=0)
    np.testing.assert_allclose(curve["recorded"], np.exp(recorded - recorded[0]))


def test_the_spread_between_players(rng):
    player = np.repeat(np.arange(3000), rng.geometric(0.3, 3000))
    logs = rng.normal(0, 1, 3000)[player] + rng.normal(0, 2, len(player))
    summary = measure_practice(tally_of(np.exp(logs), player=player))["practice_summary"]
    assert summary["between_players"].item() == pytest.approx(1 / 5, abs=0.025)


def test_a_favourite_track_is_no_difference_between_players(rng):
    player = np.repeat(np.arange(3000), 5)
    long = rng.random(len(player)) < rng.choice([0.1, 0.9], 3000)[player]
    logs = rng.normal(0, 1, 3000)[player] + rng.normal(0, 2, len(player)) + 5 * long
    tallies = tally_of(np.exp(logs), player=player, track=np.where(long, "long", "short"))
    summary = measure_practice(tallies)["practice_summary"]
    assert summary["between_players"].item() == pytest.approx(1 / 5, abs=0.025)


def test_one_player_must_be_declared(rng):
    runs = pl.DataFrame(calibration.simulate(rng, 0.3, players=1, most=400)).drop("player")
    assert "practice" not in results_of(tally_of(**runs.to_dict()), "practice").tables
    assert measure_practice(tally_of(**runs.to_dict()))["practice"].is_empty()
    found = runfit.analyse(runs.reverse(), time="time", one_player=True)
    last = found.tables["practice"].row(-1, named=True)
    assert last["run"] == 400
    assert 1 < last["lower"] < 400**0.3 < last["upper"]
    assert "cannot be told apart" in found.findings.filter(topic="practice")["text"].item()


def test_spells_of_good_form_widen_one_players_curve(rng):
    form = np.repeat(rng.normal(size=100), 10)

    def width(logs):
        curve = measure_practice(tally_of(np.exp(logs)), one_player=True)["practice"]
        return np.log(curve["upper"][-1] / curve["lower"][-1])

    assert width(form) > 2 * width(rng.permutation(form))


def test_players_who_play_daily_hide_whether_it_was_the_game(rng):
    player, day = np.divmod(np.arange(6000), 30)
    score = rng.gamma(2, 500, 6000) * 1.02**day
    tallies = tally_of(score, player=player, time=scenarios.START + day.astype("m8[D]"))
    results = results_of(tallies, "practice", "trends")
    assert results.tables["practice_summary"]["calendar"].item() == "inseparable"
    assert claims(results).is_empty()


def test_a_leaderboard_is_no_history(rng):
    tallies = tally_of(np.sort(rng.gamma(2, 500, 1000)), player=rng.integers(50, size=1000))
    assert "order of size" in measure_practice(tallies)["practice_summary"]["reason"].item()


def test_falling_lap_times_are_an_improvement(rng):
    runs = calibration.simulate(rng, -0.2)
    results = results_of(tally_of(**runs, better="lower"), "practice")
    assert "get better" in claims(results)["text"].item()


def test_moving_on_to_an_easy_mode_is_no_practice(rng):
    runs = calibration.simulate(rng, 0)
    easy = rng.random(24_000) < np.tile(np.linspace(0, 2, 40), 600)
    tallies = tally_of(**runs | {"score": runs["score"] * 3.0**easy}, mode=easy)
    assert claims(results_of(tallies, "practice")).is_empty()


@pytest.mark.parametrize(
    "case",
    ["players stop after a good run", "the game gets easier", "one player who learns nothing"],
)
def test_calibration(case):
    assert not misses(calibration.study(15, seed=1, cases=[case]))


def test_blocks_of_players_give_the_same_curve(monkeypatch):
    tallies = tally_of(**scenarios.practice_and_churn(np.random.default_rng(1)))
    whole = measure_practice(tallies)["practice"]
    monkeypatch.setattr("runfit.analyses.practice.history._BLOCK_RUNS", 500)
    assert measure_practice(tallies)["practice"].to_numpy() == pytest.approx(whole.to_numpy())
