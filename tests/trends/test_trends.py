import datetime

import numpy as np
import polars as pl
import pytest
from course_results import drawn, results_of
from support import tally_of

from benchmarks.calibration import trends as calibration
from benchmarks.calibration.populations import misses
from runfit.analyses.causes import figures as causes
from runfit.analyses.causes import section as causes_section
from runfit.analyses.trends import figures as trends
from runfit.analyses.trends.over_time import find_trends
from runfit.analyses.trends.section import section

START = np.datetime64("2025-01-06")


def times(day):
    return (START + np.asarray(day)).astype("M8[us]")


def shifts_of(score, day, **columns):
    return find_trends(tally_of(score, time=times(day), **columns))["shifts"]


def days_of(shifts):
    return (shifts["date"].to_numpy() - START).astype(int).tolist()


@pytest.fixture
def game():
    """Scores and days of an unchanging game, and random numbers to change it with."""
    rng = np.random.default_rng(0)
    return rng.gamma(1.8, 500, 12_000), rng.integers(100, size=12_000), rng


def test_means_are_those_of_the_rows(game):
    score, day, _ = game
    results = results_of(tally_of(score, time=times(day)), find_trends)
    means = results.tables["trend"].filter(quantity="mean")["estimate"]
    np.testing.assert_allclose(means, np.bincount(day // 7, score) / np.bincount(day // 7))
    medians = results.tables["trend"].filter(quantity="median")["estimate"]
    np.testing.assert_allclose(medians, [np.median(score[day // 7 == week]) for week in range(15)])
    assert results.tables["shifts"].is_empty()
    assert not section(results).findings


def test_several_patches_are_found_and_described(game):
    score, day, rng = game
    score *= np.select([day >= 50, day >= 20], [0.9, 0.5], 1)
    cause = np.where((day >= 80) & (rng.random(len(day)) < 0.2), "laser", "wall")
    results = results_of(tally_of(score, time=times(day), cause=cause), find_trends)
    shifts = results.tables["shifts"]
    assert days_of(shifts) == [20, 50, 80, 80]
    assert shifts["direction"].to_list() == ["down", "up", "down", "up"]
    assert shifts["after"][0] / shifts["before"][0] == pytest.approx(0.5, abs=0.05)
    assert "“laser” rose from 0%" in section(results).findings[0]
    assert "laser" in drawn(trends.charts(results))["trends"]


def test_yesterdays_patch_is_found(game):
    score, day, _ = game
    assert days_of(shifts_of(score * np.where(day == 99, 0.5, 1), day)) == [99]


def test_more_wins_are_no_shift_in_causes(game):
    score, day, rng = game
    won = rng.random(len(day)) < np.where(day >= 60, 0.8, 0.1)
    cause = np.where(won, "(won)", rng.choice(["wall", "fall"], len(day)))
    assert shifts_of(score, day, won=won, cause=cause)["quantity"].to_list() == ["win_rate"]


def test_a_strong_players_week_is_no_patch(game):
    score, day, rng = game
    player = rng.integers(1, 500, len(day))
    player[(day >= 93) & (rng.random(len(day)) < 0.6)] = 0
    score[player == 0] *= 5
    assert shifts_of(score, day).height
    assert shifts_of(score, day, player=player).is_empty()


def test_weekends_are_no_patch(game):
    score, day, _ = game
    assert shifts_of(score * np.where(day % 7 >= 5, 0.5, 1), np.where(day < 98, day, 0)).is_empty()


def test_wild_and_missing_times_are_left_out(game):
    score, day, _ = game
    time = times(day % 20)
    time[:3] = np.array(["1970-01-01", "2099-12-31", "NaT"], "M8[us]")
    span = find_trends(tally_of(score, time=time))["trend_span"].row(0, named=True)
    assert (span["period"], span["runs_left_out"]) == ("day", 3)
    assert (span["first"], span["last"]) == (datetime.date(2025, 1, 6), datetime.date(2025, 1, 25))


ODD = {
    "one run": {"score": [5]},
    "all equal": {"score": np.full(60, 70)},
    "all zero": {"score": np.zeros(60)},
    "all censored": {"censored": np.full(60, True), "cause": ["quit"] * 60},
    "all won": {"won": np.full(60, True), "cause": ["(won)"] * 60},
    "27 of 30 censored": {"score": np.arange(30), "censored": np.arange(30) % 10 > 0},
    "tiny": {"score": np.linspace(0.021, 0.028, 10)},
    "six orders": {"score": np.geomspace(1, 1e7, 60), "player": np.arange(60) % 2},
    "one player": {"player": np.zeros(60)},
    "no times": {"time": pl.Series([None] * 60, dtype=pl.Datetime("us", "UTC"))},
}


@pytest.mark.parametrize("case", ODD)
def test_odd_data_give_the_same_tables_and_a_report(case):
    n = len(ODD[case].get("score", range(60)))
    run = np.arange(n)
    usual = {"score": run, "time": times(run // 3), "cause": run % 3, "player": run % 7}
    results = results_of(tally_of(**usual | {"device": run % 2} | ODD[case]))
    plain = results_of(tally_of([1, 2]))
    for name, table in results.tables.items():
        assert table.schema == plain.tables[name].schema
    for text in (causes_section.section, section):
        assert "None" not in "".join(getattr(text(results), "paragraphs", []))
    for topic in (causes, trends):
        assert all(chart.draw().axes for chart in topic.charts(results))


def test_calibration():
    assert not misses(calibration.study(6, seed=1))
