"""The table `effects`, and what the report makes of it."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from support import claims, results_of, tally_of, unsupported_numbers

import runfit
from benchmarks.calibration import effects as study
from benchmarks.calibration import levels, scenarios
from benchmarks.calibration.populations import misses
from benchmarks.calibration.reports import tally_attempts
from runfit.analyses.effects import runs

OLD = {"build": "old"}


@pytest.fixture
def rng():
    return np.random.default_rng(15)


def report(tallies, **baseline):
    """The results, once every sentence has been found in its evidence."""
    results = results_of(tallies, "effects", baseline=baseline)
    assert not unsupported_numbers(results)
    return results


def row(results, group="new", **match):
    rows = results.tables["effects"].filter(group=group, **(match or {"headline": True}))
    assert rows.height == 1
    return rows.row(0, named=True)


def sentence(results, words):
    found = results.tables["findings"].filter(pl.col("text").str.contains(words, literal=True))
    assert found.height == 1, results.tables["findings"]["text"].to_list()
    return found.row(0, named=True)


def covers(found, truth):
    return found["lower"] < truth < found["upper"]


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


@pytest.mark.parametrize("patch", [1, 0.8])
def test_practice_is_not_taken_for_a_build(rng, patch):
    results = report(tally_of(**study.patch_amid_practice(rng, patch)), **OLD)
    assert covers(row(results), patch) and claims(results).height == (patch < 1)
    assert sentence(results, "allowing for practice, the calendar and the weekday")


def test_fast_learners_who_switch_get_slopes_of_their_own(rng):
    game = study.fast_learners_switch(rng, 1)
    results = report(tally_of(**game), **OLD)
    assert claims(results).is_empty() and sentence(results, "each player's pace of learning")
    # The same by least squares, once each player's own line has been taken out.
    time = np.log(np.arange(1, 21))
    line = np.vander(time, 2)
    without_line = np.eye(20) - line @ np.linalg.pinv(line)
    columns = [np.log(game["score"] + 0.5), game["build"] == "new"]
    columns += [np.tile(time**power, 400) for power in (2, 3)]
    score, *design = ((each.reshape(400, 20) @ without_line).ravel() for each in columns)
    expected = np.linalg.lstsq(np.transpose(design), score)[0][0]
    assert np.log(row(results)["estimate"]) == approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("changed", "groups"),
    [
        ([], [str(version) for version in range(20)]),
        (range(15, 20), ["15 to 19"]),
        ([8], ["8", "9 to 19"]),
    ],
)
def test_a_long_series_of_builds_is_cut_where_it_steps(rng, changed, groups):
    game = study.long_series(rng, 1)
    game["score"] *= 0.75 ** np.isin(game["version"], changed)
    if changed:
        game["version"] = np.where(
            rng.random(40_000) < 0.1, "(missing)", game["version"].astype(str)
        )
    results = report(tally_of(**game))
    assert results.tables["effects"].filter("headline")["group"].to_list() == groups
    assert claims(results).height == bool(changed)
    if changed:
        found = row(results, groups[0])
        assert covers(found, 0.75) and found["versus"] == f"0 to {changed[0] - 1}"
        assert found["p_adjusted"] == approx(19 * len(groups) * found["p_value"], abs=0)


def test_a_file_that_is_merely_sorted_by_build_keeps_its_precision(rng):
    game = pl.DataFrame(scenarios.paired(rng))
    mixed, apart = (
        report(tally_of(**each.to_dict()), **OLD) for each in (game, game.sort("build"))
    )
    assert row(apart)["lower"] == approx(row(mixed)["lower"])


def test_a_build_for_each_day_cannot_be_told_from_the_calendar(rng):
    day = np.arange(1000) // 500
    time = scenarios.START + day.astype("timedelta64[D]")
    results = report(tally_of(rng.gamma(2, 500 + 200 * day), time=time, build=day))
    assert sentence(results, "cannot be told apart from the calendar")["verdict"] == "unclear"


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


@pytest.mark.parametrize("event", range(7))
def test_a_weekly_event_is_not_taken_for_the_device_that_it_brings(rng, event):
    day = rng.integers(0, 56, 4000)
    special = day % 7 == event
    device = np.where(rng.random(4000) < 0.2 + 0.6 * special, "pc", "phone")
    time = scenarios.START + day.astype("timedelta64[D]")
    results = report(tally_of(rng.gamma(4, 250, 4000) * 2.0**special, device=device, time=time))
    assert row(results, "pc", basis="recorded")["lower"] > 1.1
    assert claims(results).is_empty()


@pytest.mark.parametrize(("first_offered", "status"), [(0, "ok"), (2, "after failures")])
def test_a_booster_for_the_stuck_is_not_blamed(rng, first_offered, status):
    game = levels.play(rng, levels.WALLED, 300, taste=1)
    visits = pl.DataFrame({name: game[name] for name in ("player", "level")})
    failures = visits.select(pl.int_range(pl.len()).over("player", "level")).to_series().to_numpy()
    booster = (failures >= first_offered) & (rng.random(len(failures)) < 0.4)
    results = report(tally_attempts(**game, booster=booster))
    assert row(results, "true")["status"] == status
    assert claims(results).is_empty()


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


def test_nethack_risks_agree_with_coxph(shared):
    roles = {"score": "points", "cause": "death", "player": "name", "time": "endtime"}
    ends = {"censored": ["quit", "escaped"], "won": {"death": "ascended"}}
    tallies = runfit.tally(shared / "data/nethack.xlog", groups=["role", "race"], **roles, **ends)
    risks = report(tallies, role="Val", race="Hum").tables["effects"].filter(outcome="risk")
    reference = pl.read_csv(shared / "reference/nethack_risk.csv")
    for basis in ("adjusted", "same_player"):
        found = risks.filter(basis=basis).select(pl.col("grouping") + pl.col("group"), "estimate")
        logs = {term: np.log(ratio) for term, ratio in found.rows()}
        assert logs == approx(dict(reference.select("term", basis).rows()), abs=1e-4)


def test_canabalt_cannot_tell_ipad_from_iphone(shared, canabalt):
    tallies = runfit.tally(
        shared / "data/canabalt_players.csv",
        header=["score", "death", "device", "user", "created_at"],
        id=["user", "created_at"],
        player="user",
        time="created_at",
        groups=["device"],
    )
    results = report(tallies)
    assert np.log(row(results, "iPad")["estimate"]) == approx(0.034, abs=0.001)  # by lmer
    assert row(results, "Macbook")["status"] == "one player" and claims(results).is_empty()
    for each in (results, report(canabalt)):
        assert "than “iPhone”" in sentence(each, "cannot tell whether the device “iPad”")["text"]


def test_cookie_cats(shared):
    roles = {"made": "retention_7", "player": "userid", "groups": ["version"]}
    results = report(runfit.tally(shared / "data/cookie_cats.csv", **roles), version="gate_30")
    said = sentence(results, "0.82 points lower")
    assert "p = 0.0016" in said["text"] and "19.0% against 18.2%" in said["text"]
    assert (said["verdict"], said["estimate"]) == ("claim", approx(-0.008201, abs=1e-6))


@pytest.mark.parametrize("by_player", [False, True])
def test_random_labels_on_nethack_claim_nothing(shared, rng, by_player):
    lines = (shared / "data/nethack.xlog").read_text().splitlines()
    games = pl.DataFrame(
        [dict(field.split("=", 1) for field in line.split("\t")) for line in lines]
    )
    player, ending = games["name"].rank("dense").to_numpy(), games["death"]
    game = {"score": games["points"].cast(float), "player": player, "won": ending == "ascended"}
    game["censored"] = ending.is_in(["quit", "escaped"])
    labels = (rng.integers(0, 2, 500)[player if by_player else slice(None)] for _ in range(15))
    found = [claims(results_of(tally_of(**game, arm=each), "effects")).height for each in labels]
    assert np.count_nonzero(found) <= 1


def test_past_the_limit_on_attempts_whole_players_are_drawn(monkeypatch):
    monkeypatch.setattr("runfit.analyses.effects.runs._MOST_CELLS", 2000)
    monkeypatch.setattr("runfit.analyses.effects.runs._BLOCK_ROWS", 1000)
    player = np.repeat(np.arange(4000), 2)
    made, arm = np.random.default_rng(1).integers(0, 2, 8000), np.tile(["a", "b"], 4000)
    columns = {"made": made, "player": player, "arm": arm}
    tallies = runfit.tally(columns, made="made", player="player", groups=["arm"])
    row = runfit.estimate_effects(tallies)["effects"].filter("headline").row(0, named=True)
    assert (row["basis"], row["players"], row["n"]) == ("same_player", 1000, 1000)
