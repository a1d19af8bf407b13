"""The table `effects`, and what the report makes of it."""

import numpy as np
import polars as pl
import pytest
from effects.reading import OLD, covers, report, row, sentence
from pytest import approx
from support import claims, tally_of

import runfit
from benchmarks.calibration import effects as study
from benchmarks.calibration import scenarios
from benchmarks.calibration.populations import misses
from runfit.analyses.effects import runs


def test_a_confounded_build_is_set_right_and_the_device_named(rng):
    results = report(tally_of(**scenarios.confounded(rng)), **OLD)
    headline, said = row(results), sentence(results, "The build “new” has a typical score")
    assert (headline["basis"], headline["players"]) == ("adjusted", 2000)
    assert covers(headline, 0.85) and row(results, basis="recorded")["lower"] > 1
    assert f"{100 - 100 * headline['estimate']:.1f}% lower" in said["text"]
    assert "points the other way: device explains the gap" in said["text"]
    assert (said["verdict"], said["p_value"]) == ("claim", headline["p_adjusted"])
    assert headline["p_adjusted"] == headline["p_value"]  # the larger of two
    assert row(results, "tablet")["p_adjusted"] == 2 * row(results, "tablet")["p_value"]


def test_experts_choice_is_judged_within_players(rng):
    game = study.experts_choose(rng, 0.85)
    results = report(tally_of(**game), **OLD)
    both = set(game["player"][game["build"] == "new"]) & set(game["player"][game["build"] == "old"])
    assert (row(results)["basis"], row(results)["players"]) == ("same_player", len(both))
    assert covers(row(results), 0.85)
    assert "who plays explains the gap" in sentence(results, f"same {len(both)} players")["text"]


def test_a_split_test_gives_its_arms_and_those_in_both(rng):
    game = scenarios.split_test(rng, 1.3)
    busy = np.flatnonzero(np.bincount(game["player"])[::2] > 1)[:20] * 2
    game["build"][np.searchsorted(game["player"], busy)] = "new"
    results = report(tally_of(**game), **OLD)
    found = row(results)
    assert (found["basis"], found["players_in_both"]) == ("adjusted", 20)
    assert (
        "20 players played on both sides" in sentence(results, "1,020 players with 1,000")["text"]
    )
    error = np.log(found["upper"] / found["estimate"]) / 1.96
    assert np.log(found["detectable"]) == approx((2.576 + 0.842) * error, rel=0.01)


def test_quits_are_not_taken_for_deaths(rng):
    results = report(tally_of(**study.unequal_quits(rng, 1)), **OLD)
    assert row(results)["outcome"] == "risk" and claims(results).is_empty()
    assert row(results, outcome="score", basis="adjusted")["upper"] < 0.85
    assert sentence(results, "more of its runs stopped without a death")["verdict"] == "unclear"


@pytest.mark.parametrize("tilt", [1.5, -1])
def test_a_risk_that_who_quits_explains_is_withheld(rng, tilt):
    results = report(tally_of(**study.selective_quits(rng, 1, tilts=(0, tilt))), **OLD)
    assert row(results, outcome="risk", basis="recorded")["p_value"] < 0.01
    assert (row(results)["status"], row(results)["lower"]) == ("selective quits", None)
    assert sentence(results, "same kind of player who quits")["verdict"] == "unclear"


def test_quits_that_hide_an_effect_are_not_taken_for_none(rng):
    results = report(tally_of(**study.selective_quits(rng, 1.13)), **OLD)
    assert row(results, outcome="risk", basis="recorded")["p_value"] > 0.01
    assert row(results)["status"] == "selective quits"


def test_quits_that_another_grouping_explains_withhold_nothing(rng):
    player = np.repeat(np.arange(2000), 6)
    new, phone = player % 2 == 1, player % 4 > 1
    death = rng.exponential(1000 / 3**phone / 0.85**new)
    leave = rng.exponential(2500 / 5 ** (phone & new))
    groups = {"build": np.where(new, "new", "old"), "phone": phone, "player": player}
    tallies = tally_of(np.minimum(death, leave).round(), censored=leave < death, **groups)
    assert covers(row(report(tallies, **OLD)), 0.85)


def test_one_of_many_groups_is_named_when_its_quits_mislead(rng):
    game = study.selective_quits(rng, 1, tilts=(0, 1.5))
    game["build"] = np.where(game["build"] == "new", "new", (game["player"] % 28).astype(str))
    assert "“new”" in sentence(report(tally_of(**game)), "same kind of player who quits")["text"]


@pytest.mark.parametrize(("effect", "tilts"), [(0.7, (1, 1)), (0.4, (0, 1))])
def test_a_risk_that_who_quits_cannot_explain_is_claimed(rng, effect, tilts):
    results = report(tally_of(**study.selective_quits(rng, effect, tilts=tilts)), **OLD)
    assert claims(results)["subject"].to_list() == ["build: “new”"]


def test_twin_groupings_claim_nothing(rng):
    new = np.arange(1000) % 2
    twins = {"build": new, "device": new, "mode": rng.integers(0, 2, 1000)}
    results = report(tally_of(rng.gamma(2, 500 + 300 * new), **twins))
    assert claims(results).is_empty()
    assert "told apart from device" in sentence(results, "The build “1”")["text"]


@pytest.mark.parametrize(
    ("n", "effect", "verdict", "words"),
    [
        (40_000, 1.005, "none", "too small to matter"),
        (40_000, 1, "none", "no difference"),
        (20, 1, "unclear", "cannot tell"),
    ],
)
def test_small_none_and_unknown_are_told_apart(rng, n, effect, verdict, words):
    new = np.arange(n) % 2
    results = report(tally_of(rng.lognormal(9, 0.1, n).round() * effect**new, build=new))
    assert sentence(results, words)["verdict"] == verdict


def test_lower_is_better_turns_round_and_has_no_risk(rng):
    new, unfinished = np.arange(2000) % 2, np.arange(2000) % 10 < 2
    seconds = (rng.normal(80, 4, 2000) * 0.95**new).round(2) * ~unfinished
    results = report(tally_of(seconds, censored=unfinished, build=new, better="lower"))
    assert set(results.tables["effects"]["outcome"]) == {"score", "finish"}
    assert sentence(results, "That is better")["estimate"] == approx(0.95, abs=0.005)


def test_a_build_whose_slow_laps_do_not_finish_is_not_called_better(rng):
    new, seconds = np.arange(2000) % 2, rng.normal(80, 6, 2000).round(2)
    unfinished = (new == 1) & (seconds > 82)
    results = report(tally_of(seconds * ~unfinished, censored=unfinished, new=new, better="lower"))
    assert claims(results).height == 1
    assert sentence(results, "has a finish rate")["estimate"] == approx(-unfinished.sum() / 1000)
    assert sentence(results, "unequal finish rates")["verdict"] == "unclear"


def test_a_race_that_nobody_finished_has_no_times_to_compare():
    run = np.arange(40)
    tallies = tally_of(run, censored=run >= 0, player=run % 5, build=run % 2, better="lower")
    assert "score" not in report(tallies).tables["effects"]["outcome"]


def test_more_zeros_are_named(rng):
    new = np.arange(2000) % 2
    zero = np.arange(2000) < np.where(new, 300, 100)
    results = report(tally_of(rng.gamma(2, 500, 2000) * ~zero, build=new))
    assert sentence(results, "share of zero scores")["estimate"] == approx(0.1)


@pytest.mark.parametrize(("quits", "outcome"), [(2, "score"), (40, "risk")])
def test_a_stray_quit_leaves_the_score_as_the_headline(rng, quits, outcome):
    run = np.arange(2000)
    results = report(tally_of(rng.gamma(2, 500, 2000), censored=run < quits, build=run % 2))
    assert row(results, "1")["outcome"] == outcome


def test_win_rates_come_with_their_counts(rng):
    new = np.arange(1000) % 2
    won = np.arange(1000) < np.where(new, 400, 200)
    results = report(tally_of(rng.gamma(2, 500, 1000), won=won, build=new))
    said = sentence(results, "(100 of 500, and 200 of 500)")
    assert (said["topic"], said["verdict"], said["estimate"]) == ("wins", "claim", approx(0.2))
    assert results.tables["effects"].filter("headline")["outcome"].to_list() == ["score", "win"]


@pytest.mark.parametrize("quits", [False, True])
def test_many_groups_are_pooled_towards_the_average(rng, quits):
    results = report(tally_of(**study.many_countries(rng, 4, quits=quits)))
    rows = (
        results.tables["effects"].filter(outcome="risk" if quits else "score").drop_nulls("lower")
    )
    spread = dict(rows.group_by("basis").agg(pl.col("estimate").log().abs().median()).rows())
    assert set(rows["versus"]) == {"(average)"} and spread["adjusted"] < spread["recorded"] / 2
    assert claims(results)["subject"].to_list() == ["country: “new”"]
    assert rows["group"][:3].to_list() == sorted(rows["group"][:3], key=int)


def test_blocks_of_players_give_the_same_table(rng, monkeypatch):
    tallies = tally_of(**scenarios.confounded(rng))
    whole = runfit.estimate_effects(tallies)["effects"]
    monkeypatch.setattr(runs, "_BLOCK_ROWS", 3000)
    parts = runfit.estimate_effects(tallies)["effects"]
    assert parts.select(pl.col(pl.Int64)).equals(whole.select(pl.col(pl.Int64)))
    assert parts["lower"].to_numpy() == approx(whole["lower"].to_numpy(), rel=0.002, nan_ok=True)


def test_an_unknown_baseline_is_told_the_labels(rng):
    tallies = runfit.tally(scenarios.paired(rng), groups=["build"], baseline=OLD)
    assert runfit.estimate_effects(tallies)["effects"]["versus"][0] == "old"
    with pytest.raises(runfit.InputError, match=r"“Old”, which is not in .* “new” and “old”"):
        runfit.estimate_effects(tallies, baseline={"build": "Old"})


@pytest.mark.parametrize("seed", range(25))
def test_any_tiny_data_give_a_whole_table(seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([2, 3, 6, 40])
    columns = {name: rng.integers(0, rng.choice([1, 2, 3, 30]), n) for name in ("a", "b", "player")}
    columns |= {name: rng.random(n) < rng.choice([0, 0.5, 1]) for name in ("censored", "won")}
    columns["censored"] &= ~columns["won"]
    columns["time"] = scenarios.START + rng.integers(0, 9, n).astype("timedelta64[D]")
    tallies = tally_of(rng.integers(0, rng.choice([1, 3, 900]), n), **columns)
    effects = report(tallies).tables["effects"]
    families = effects.group_by("grouping", "group", pl.col("outcome").replace("risk", "score"))
    assert (families.agg(pl.sum("headline"))["headline"] == 1).all()
    assert effects.filter(status="ok")["lower"].null_count() == 0


def test_intervals_and_claims_hold_with_few_or_dominant_players():
    cases = ["5 to 10 players, split", "one player with 60%, split, with quits"]
    assert not misses(list(study.study(40, seed=1, cases=cases)))
