"""Effects on the chance of success."""

import numpy as np
import polars as pl
import pytest
from effects.reading import OLD, covers, report, row, sentence
from pytest import approx
from support import claims

import runfit
from benchmarks.calibration import effects as study
from benchmarks.calibration import levels, scenarios
from benchmarks.calibration.reports import tally_attempts


@pytest.mark.parametrize(("first_offered", "status"), [(0, "ok"), (2, "after failures")])
def test_a_booster_for_the_stuck_is_not_blamed(rng, first_offered, status):
    game = levels.play(rng, levels.WALLED, 300, taste=1)
    visits = pl.DataFrame({name: game[name] for name in ("player", "level")})
    failures = visits.select(pl.int_range(pl.len()).over("player", "level")).to_series().to_numpy()
    booster = (failures >= first_offered) & (rng.random(len(failures)) < 0.4)
    results = report(tally_attempts(**game, booster=booster))
    assert row(results, "true")["status"] == status
    assert claims(results).is_empty()


def test_attempts_allow_for_the_level(rng):
    results = report(tally_attempts(**study.later_levels(rng, 0)), **OLD)
    assert covers(row(results), 0) and row(results, basis="recorded")["upper"] < -0.05
    assert "the level explains the gap" in sentence(results, "allowing for the level")["text"]


def test_a_build_met_on_the_way_through_levels_is_not_judged_within_players(rng):
    game = levels.play(rng, scenarios.LEVEL_DIFFICULTY, 2000, days=10)
    time = game.pop("time")
    results = report(tally_attempts(**game, build=time > np.sort(time)[len(time) // 2]))
    effects = results.tables["effects"]
    assert effects["status"].to_list() == ["ok", "ok", "undetermined"]
    assert effects["headline"].to_list() == [False, True, False]


def test_two_rows_of_counts_are_a_test_of_two_shares():
    """Cookie Cats' totals."""
    tallies = tally_attempts([8502, 8279], tries=[44_700, 45_489], build=["old", "new"])
    assert row(report(tallies, **OLD))["p_value"] == approx(0.001554, abs=2e-6)


def test_past_the_limit_on_attempts_whole_players_are_drawn(monkeypatch):
    monkeypatch.setattr("runfit.analyses.effects.runs._MOST_CELLS", 2000)
    monkeypatch.setattr("runfit.analyses.effects.runs._BLOCK_ROWS", 1000)
    player = np.repeat(np.arange(4000), 2)
    made, arm = np.random.default_rng(1).integers(0, 2, 8000), np.tile(["a", "b"], 4000)
    columns = {"made": made, "player": player, "arm": arm}
    tallies = runfit.tally(columns, made="made", player="player", groups=["arm"])
    found = runfit.estimate_effects(tallies)["effects"].filter("headline").row(0, named=True)
    assert (found["basis"], found["players"], found["n"]) == ("same_player", 1000, 1000)
