import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from support import claims, evidence_of, results_of, tally_of, unsupported_numbers

from benchmarks.calibration import scenarios
from benchmarks.calibration import trends as calibration
from benchmarks.calibration.populations import misses
from runfit.analyses.trends.figures import charts
from runfit.analyses.trends.over_time import find_trends
from runfit.analyses.trends.timeline import Timeline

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
    results = results_of(tally_of(score, time=times(day)), "trends")
    means = results.tables["trend"].filter(quantity="mean")["estimate"]
    np.testing.assert_allclose(means, np.bincount(day // 7, score) / np.bincount(day // 7))
    medians = results.tables["trend"].filter(quantity="median")["estimate"]
    np.testing.assert_allclose(medians, [np.median(score[day // 7 == week]) for week in range(15)])
    assert results.tables["shifts"].is_empty()
    assert claims(results).is_empty()


def test_several_patches_are_found_and_described(game):
    score, day, rng = game
    score *= np.select([day >= 50, day >= 20], [0.9, 0.5], 1)
    cause = np.where((day >= 80) & (rng.random(len(day)) < 0.2), "laser", "wall")
    results = results_of(tally_of(score, time=times(day), cause=cause), "trends")
    shifts = results.tables["shifts"]
    assert days_of(shifts) == [20, 50, 80, 80]
    assert shifts["direction"].to_list() == ["down", "up", "down", "up"]
    assert shifts["after"][0] / shifts["before"][0] == pytest.approx(0.5, abs=0.05)
    assert "“laser” rose by" in claims(results)["text"][1]
    assert "laser" in evidence_of(results)["trends"]
    assert not unsupported_numbers(results)


def test_a_new_cause_makes_no_drift_in_the_others(game):
    score, day, rng = game
    laser = (day >= 50) & (rng.random(len(day)) < 0.15)
    cause = np.where(laser, "laser", rng.choice(["wall", "fall", "pit"], len(day)))
    results = results_of(tally_of(score, time=times(day), cause=cause), "trends")
    assert "“laser” rose by" in claims(results)["text"].item()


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
def test_odd_data_give_a_report(case):
    run = np.arange(len(ODD[case].get("score", range(60))))
    usual = {"score": run * 37 % 60, "time": times(run // 3), "cause": run % 3, "player": run % 7}
    tallies = tally_of(**usual | {"device": run % 2} | ODD[case])
    results = results_of(tallies, "course", "trends", "practice")
    for table in results.tables.values():
        if "lower" in table.columns:
            assert table.filter(~pl.col("estimate").is_between("lower", "upper")).is_empty()
    shown = " ".join([*evidence_of(results).values(), *results.tables["findings"]["text"]])
    assert not {"None", "nan", "?"} & set(shown.split())


def test_the_scan_is_least_squares_with_an_effect_per_player():
    rng = np.random.default_rng(0)
    day, player, kind = (rng.integers(size, size=400) for size in (30, 25, 2))
    runs = {"y": rng.normal(size=400) + player / 9, "day": day, "player": player, "kind": kind}
    terms = {"kind": (kind, np.eye(2)[:, 1:])}
    timeline = Timeline(np.arange(30), day, player, terms, [runs["y"]])

    def left(calendar):
        return smf.ols(f"y ~ C(player) + kind + {calendar}", pd.DataFrame(runs)).fit().ssr

    curve, smooth = timeline.fit(0, 2), "day + I(day ** 2)"
    assert curve.deviance == pytest.approx(left(smooth) - left("C(day)"))
    assert curve.gains[12] == pytest.approx(left(smooth) - left(smooth + " + I(day >= 12)"))


def test_drift_is_a_ratio_per_30_days_and_has_no_date(game):
    score, day, _ = game
    results = results_of(tally_of(score * 1.2 ** (day / 30), time=times(day)), "trends")
    drift = results.tables["drift"].row(0, named=True)
    assert drift["lower"] < 1.2 < drift["upper"] < 1.05 * drift["lower"]
    assert results.tables["shifts"].is_empty()
    assert "per 30 days, gradually" in claims(results)["text"].item()
    assert not unsupported_numbers(results)


def test_a_change_that_may_be_a_step_or_drift_is_given_no_date():
    runs = calibration.scores_only(
        np.random.default_rng(1), change=calibration.cut(60, factor=0.85)
    )
    assert "no date is named" in claims(calibration.analysed(runs))["text"].item()


def test_a_patch_is_dated_through_practice_and_churn():
    results = calibration.analysed(scenarios.practice_and_churn(np.random.default_rng(0), 0.8))
    shift = results.tables["shifts"].row(by_predicate=pl.lit(True), named=True)
    assert shift["earliest"] <= datetime.date(2026, 4, 15) <= shift["latest"]
    assert shift["lower"] < 0.8 < shift["upper"]
    assert claims(results)["p_value"].item() == shift["p_value"]
    assert not unsupported_numbers(results)


def test_a_new_build_is_a_shift_though_it_is_a_grouping(game):
    score, day, _ = game
    assert days_of(shifts_of(score * 0.6 ** (day >= 40), day, build=day >= 40)) == [40]


def test_faster_laps_are_better_and_unfinished_ones_do_not_count(game):
    _, day, rng = game
    lap = rng.normal(84, 4, len(day)) - 2 * (day >= 70)
    out = (day >= 30) & (rng.random(len(day)) < 0.3)
    tallies = tally_of(lap * ~out, time=times(day), censored=out, better="lower")
    results = results_of(tallies, "trends")
    assert days_of(results.tables["shifts"]) == [70]
    assert "got better" in claims(results)["text"].item()


def test_a_wild_score_gives_no_reliable_mean(game):
    score, day, _ = game
    score[0] = 1e9
    means = find_trends(tally_of(score, time=times(day)))["trend"].filter(quantity="mean")
    assert means["estimate"].max() < 1100


def test_periods_count_runs_and_players_and_leave_gaps():
    tallies = tally_of([1, 2, 3, 4, 5], time=times([0, 0, 0, 1, 5]), player=[1, 1, 2, 1, 3])
    results = results_of(tallies, "trends")
    assert results.tables["activity"].drop("period").rows() == [(3, 2), (1, 1), (1, 1)]
    line = next(charts(results)).figure().axes[0].lines[0].get_ydata()
    np.testing.assert_array_equal(line, [2, 4, np.nan, 5])


@pytest.mark.parametrize("case", calibration.UNCHANGED)
def test_dull_explanations_are_no_change(case):
    runs = calibration.UNCHANGED[case](np.random.default_rng(0))
    assert claims(calibration.analysed(runs)).is_empty()


@pytest.mark.parametrize("case", ["independent runs", "40 regular players"])
def test_intervals_cover(case):
    rows = calibration.study(20, seed=1, cases=[case])
    assert not misses(rows)
    # Each replicate has 18 periods, so these shares are far steadier than 20 replicates suggest.
    periodic = [row for row in rows if row["measure"] in calibration.PER_PERIOD]
    assert [row["value"] for row in periodic] == pytest.approx([0.95] * 3, abs=0.045)


def log_that_opens_with_veterans(rng):
    waits = rng.exponential(2, (3000, 40))
    day = rng.uniform(-60, 90, (3000, 1)) + waits.cumsum(axis=1)
    player, earlier = np.indices(day.shape)
    logged = (day > 0) & (day < 90) & (earlier < rng.geometric(0.06, (3000, 1)))
    score = (earlier + 1) ** 0.3 * rng.gamma(3, 300, day.shape)
    return tally_of(score[logged], player=player[logged], time=times(day[logged].astype(int)))


def test_veterans_at_the_start_of_a_log_seldom_make_a_change():
    logs = (log_that_opens_with_veterans(np.random.default_rng(seed)) for seed in range(8))
    assert sum(claims(results_of(log, "trends")).height > 0 for log in logs) <= 2
