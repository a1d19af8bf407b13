"""The screen for suspect scores, and the tail."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import claims, evidence_of, results_of, tally_of, unsupported_numbers

import runfit
from benchmarks.calibration import scenarios, suspects
from benchmarks.calibration.families import dagum, gamma
from benchmarks.calibration.populations import misses
from runfit.analyses.suspects.outliers import fit_tail


def rng():
    return np.random.default_rng(7)


def summary(tallies):
    return fit_tail(tallies)["suspects"].row(0, named=True)


@pytest.mark.parametrize("cheats", [1, 30])
def test_wild_scores_are_flagged_with_their_lines(cheats):
    honest = gamma(rng(), 1000).round()
    scores = np.r_[[9_999_999] * cheats, honest]
    results = results_of(tally_of(scores), "suspects")
    top = results.tables["outliers"]
    assert top.filter("flagged")["line"].to_list() == list(range(2, 2 + cheats))
    assert top.filter("flagged")["expected_count"].max() < 1e-3
    assert top["expected_count"][cheats] > 0.1
    means = results.tables["suspect_influence"].filter(quantity="mean").row(0)[1:]
    assert means == pytest.approx((scores.mean(), honest.mean()))
    assert claims(results, topic="outliers")["p_value"].item() == top["gap_chance"].min()
    assert not unsupported_numbers(results)


def test_a_busy_cheater_is_counted_and_not_named():
    runs = scenarios.busy_cheater(rng())
    player = [f"name{number}" for number in runs["player"]]
    results = results_of(tally_of(runs["score"], player=player), "suspects")
    assert claims(results)["text"].item().startswith("200 runs by 1 player look suspect")
    assert not unsupported_numbers(results)
    assert "name" not in "".join(evidence_of(results).values())


def test_a_time_trial_has_two_cheats_and_an_idle_lap():
    tallies = tally_of(**suspects.time_trial(rng()))
    tables = fit_tail(tallies)
    assert tables["outliers"].filter("flagged")["score"].to_list() == [12.34, 21.5]
    assert tables["suspects"].select("runs", "players", "idle").row(0) == (2, 2, 1)
    assert tallies.without_suspects().overall().n == 3197


def test_idle_laps_of_many_players_are_set_aside():
    laps = suspects.time_trial(rng())
    laps["score"][2:162] = rng().uniform(200, 900, 160).round(2)
    assert fit_tail(tally_of(**laps))["suspects"].select("runs", "idle").row(0) == (2, 160)


def test_a_lap_that_was_given_up_is_no_suspect():
    seconds = np.r_[5, 0, rng().normal(80, 3, 300).round(2)]
    tallies = tally_of(seconds, censored=seconds < 10, better="lower")
    assert summary(tallies)["runs"] == 0


def test_one_wild_run_of_the_best_player_is_flagged_alone():
    runs = suspects.experts(rng(), 1, busy=200)
    runs["score"][0] = 1e7
    assert summary(tally_of(**runs))["runs"] == 1


def test_a_cheat_that_wins_is_flagged():
    runs = suspects.win_bonus(rng())
    runs["score"][0], runs["won"][0] = 1e12, True
    assert summary(tally_of(**runs))["runs"] == 1


def test_more_cheats_than_the_depth_that_is_usually_read():
    scores = np.r_[rng().uniform(1e6, 2e6, 8000), gamma(rng(), 60_000)].round()
    assert summary(tally_of(scores))["runs"] == 8000


def test_a_cheat_above_more_ties_than_are_read():
    scores = np.r_[999, rng().integers(1, 6, 40_000)]
    assert summary(tally_of(scores, player=np.arange(40_001) // 2))["runs"] == 1


@pytest.mark.parametrize("won", [None, {"death": "ascended"}])
def test_nethacks_wins_are_no_suspects(shared, won):
    settings = {"won": won, "player": "name"} if won else {}
    tallies = runfit.tally(shared / "data/nethack.xlog", score="points", **settings)
    assert tallies.without_suspects() is tallies


def test_the_chance_of_the_top_gap_is_uniform_under_a_pareto_tail():
    samples = 1 + np.random.default_rng(0).pareto(1.5, (120, 19))
    chances = [fit_tail(tally_of(each))["outliers"]["gap_chance"][0] for each in samples]
    assert stats.kstest(chances, "uniform").pvalue > 0.01


def test_the_chance_of_a_gap_by_hand():
    """Four of the eight lower logs judge. They pass the next by 4, 3, 2 and 1; the top by 4."""
    top = fit_tail(tally_of(np.exp([20, *range(8, 0, -1)])))["outliers"].row(0, named=True)
    assert top["gap_chance"] == pytest.approx((1 + 12 / 14) ** -4)
    assert top["expected_count"] == pytest.approx(4 * (1 + 16 / 14) ** -4)


@given(
    st.lists(st.integers(0, 30) | st.integers(0, 10**9), min_size=1, max_size=40),
    st.sampled_from(["higher", "lower"]),
)
def test_the_screen_and_the_tables_agree(scores, better):
    tallies = tally_of(scores, better=better, player=np.arange(len(scores)) % 15)
    tables, kept = fit_tail(tallies), tallies.without_suspects().overall().n
    runs, idle = tables["suspects"].select("runs", "idle").row(0)
    assert tables["outliers"]["flagged"].sum() == runs
    assert 0 < kept == len(scores) - runs - idle


def test_quick_calibration():
    assert not misses(suspects.study(10, seed=1))


@pytest.mark.parametrize(("better", "side"), [("higher", 1), ("lower", -1)])
def test_the_tail_agrees_with_scipy(better, side):
    lead = dagum(rng(), 3000) - 9000
    tallies = tally_of(1e6 + side * lead, better=better)
    tail = fit_tail(tallies, tail_threshold=1e6)["tail"]
    shape, _, scale = stats.genpareto.fit(lead[lead > 0], 0.3, floc=0, scale=3000)
    assert tail["estimate"].to_list() == pytest.approx([shape, scale], rel=1e-3)
    assert tail.select("threshold", "runs").row(0) == pytest.approx((1e6, (lead > 0).sum()))


def test_the_chosen_threshold_passes_over_a_body_of_another_shape():
    scores = np.r_[rng().uniform(0, 100, 4700), 100 + 50 * rng().pareto(2, 300)]
    shape = fit_tail(tally_of(scores))["tail"].row(0, named=True)
    assert shape["threshold"] > 100
    assert shape["lower"] < 0.5 < shape["upper"]


@pytest.mark.parametrize(("runs", "status"), [(250, "unreliable"), (600, "ok")])
def test_a_small_tail_is_marked(runs, status):
    tail = fit_tail(tally_of(stats.lomax.ppf((np.arange(runs) + 0.5) / runs, 5)))["tail"]
    assert set(tail["status"]) == {status}
