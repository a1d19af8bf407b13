import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.special import logit
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.proportion import proportion_confint
from support import claims, unsupported_numbers

import runfit
from benchmarks.calibration import levels as study
from benchmarks.calibration import scenarios
from benchmarks.calibration.levels import MEDIAN, SMOOTH, WALLED, play, report
from benchmarks.calibration.populations import misses
from benchmarks.calibration.reports import results_of, tally_attempts
from examples.simulated.make_levels import make_levels
from runfit.analyses.levels import skill, visits

ENDS = ("estimate", "lower", "upper")


def rows(results, quantity):
    return results.tables["levels"].filter(quantity=quantity)


def log_odds(results):
    estimate, lower, upper = logit(rows(results, MEDIAN).select(ENDS).to_numpy().T)
    return estimate, (upper - lower) / 3.92


def subjects(results):
    return claims(results)["subject"].to_list()


def texts(results):
    return dict(results.tables["findings"].select("subject", "text").rows())


def test_candy_crush(shared):
    roles = {"made": "num_success", "tries": "num_attempts", "player": "player_id", "time": "dt"}
    with pytest.warns(UserWarning, match="124"):
        tallies = runfit.tally(shared / "data/candy_crush.csv", level="level", **roles)
    results = results_of(tallies, "levels")
    reference = pl.read_csv(shared / "reference/candy_crush_levels.csv")
    recorded = rows(results, "pass_rate")
    assert recorded["level"].to_list() == [str(level) for level in range(1, 16)]
    counts = recorded.select("players", "attempts", "count").rows()
    assert counts == reference.select("players", "attempts", "passes").rows()
    error = (recorded["upper"] - recorded["lower"]).to_numpy() / 3.92
    assert error == pytest.approx(reference["standard_error"].to_numpy(), rel=0.05)
    modelled = rows(results, MEDIAN)["estimate"].to_numpy()
    assert modelled == pytest.approx(reference[MEDIAN].to_numpy(), rel=0.002)
    assert results.tables["level_players"]["skill_sd"].item() == pytest.approx(0.6605, abs=0.002)
    assert subjects(results) == ["wall 15", "wall 8"]
    assert rows(results, "reached").is_empty()
    assert rows(results, "left").is_empty()
    assert not unsupported_numbers(results)


# glmer(cbind(made, tries - made) ~ 0 + factor(level) + (1 | player), family = binomial, nAGQ = 25)
@pytest.mark.parametrize(
    ("sd", "ease", "errors", "fitted_sd"),
    [
        (1.0, [0.8652, -0.0248, -2.1522, -0.7577], [0.0837, 0.0739, 0.0902, 0.1233], 0.9762),
        (2.5, [0.8014, -0.1446, -2.2569, -0.7133], [0.1232, 0.1190, 0.1356, 0.1730], 2.3226),
    ],
)
def test_short_records_agree_with_lme4(sd, ease, errors, fitted_sd):
    played = play(np.random.default_rng(7), np.array([-1, 0, 2, 0.5]), 800, sd=sd, quits=0.2)
    results = report(played)
    estimate, error = log_odds(results)
    assert estimate == pytest.approx(ease, abs=0.02)
    assert error == pytest.approx(errors, rel=0.07)
    assert results.tables["level_players"]["skill_sd"].item() == pytest.approx(fitted_sd, rel=0.015)


def test_blocks_of_levels_and_batches_of_players_change_little(monkeypatch):
    played = play(np.random.default_rng(1), np.linspace(-1, 0, 120), 300, quits=0.01, days=40)
    whole = report(played)
    monkeypatch.setattr(skill, "_MOST_BLOCKS", 10)
    monkeypatch.setattr(visits, "_CELLS_AT_ONCE", 5000)
    parts = report(played)
    assert log_odds(parts)[0] == pytest.approx(log_odds(whole)[0], abs=0.005)
    assert log_odds(parts)[1] == pytest.approx(log_odds(whole)[1], rel=0.03)
    for quantity in ("pass_rate", "attempts_to_pass", "reached", "left"):
        assert_frame_equal(rows(parts, quantity), rows(whole, quantity))


def test_ten_thousand_levels_do_not_shift_the_median_player():
    rng, difficulty = np.random.default_rng(2), np.full(10_000, -1.5)
    talent = np.linspace(-1, 1, 15)
    player, level = np.divmod(np.arange(150_000), 10_000)
    made = rng.binomial(20, 1 / (1 + np.exp(difficulty[level] - talent[player])))
    results = report(
        {"made": made, "tries": np.full(150_000, 20), "player": player, "level": level}
    )
    assert log_odds(results)[0].mean() == pytest.approx(1.5, abs=0.02)
    assert not subjects(results)


def test_the_walls_are_named_and_lose_most_players():
    results = report(scenarios.levels(np.random.default_rng(3)))
    assert subjects(results) == ["wall 12", "wall 25"]
    assert "These are the walls" in texts(results)["losses"]
    assert not unsupported_numbers(results)


@pytest.mark.parametrize(
    ("places", "expected"),
    [([0], {1}), ([19], {20}), ([8, 9], {9, 10}), (range(10, 20), set())],
    ids=["first", "last", "side by side", "a step"],
)
def test_where_a_wall_can_be(places, expected):
    difficulty = np.full(20, -1.0)
    difficulty[list(places)] = 1.5
    results = report(play(np.random.default_rng(4), difficulty, 400, quits=0.01))
    assert set(subjects(results)) == {f"wall {level}" for level in expected}


def test_the_example_finds_its_truths():
    roles = {"made": "passes", "tries": "attempts", "level": "level", "time": "day"}
    results = results_of(runfit.tally(make_levels(), player="player", **roles), "levels")
    assert subjects(results) == ["wall 16", "wall 7", "change 7"]
    assert "easier on 2026-02-01" in texts(results)["change 7"]
    assert "No wall was found at level 11. Most who stop at level 11" in texts(results)["losses"]
    assert not unsupported_numbers(results)


@given(st.lists(st.tuples(st.integers(1, 9), st.booleans()), min_size=2, max_size=40))
def test_attempts_to_pass_is_the_kaplan_meier_median(visits):
    tries, passed = np.array(visits).T
    columns = {"player": np.arange(len(tries)), "level": np.ones(len(tries), int)}
    table = runfit.rate_levels(tally_attempts(passed, tries=tries, **columns))["levels"]
    curve = SurvfuncRight(tries, passed)
    expected = next(iter(curve.surv_times[curve.surv_prob <= 0.5 + 1e-9]), None)
    assert table.filter(quantity="attempts_to_pass")["estimate"].item() == expected


def test_replays_are_not_attempts_to_pass():
    results = report(
        {"made": [0, 0, 1, 0, 1, 1] * 2, "player": list("aaaaaabbbbbb"), "level": [1] * 12}
    )
    assert rows(results, "attempts_to_pass")["estimate"].item() == 3
    assert rows(results, "pass_rate")["estimate"].item() == 0.5


@pytest.mark.parametrize("stray_clock", [False, True])
def test_a_player_who_still_plays_has_not_left(stray_clock):
    played = play(np.random.default_rng(5), WALLED, 400, quits=0, days=10)
    if stray_clock:
        played["time"][0] = datetime.datetime(2090, 1, 1)
    assert rows(report(played), "left")["count"].sum() <= 1
    assert rows(report(played | {"time": None}), "left")["count"].sum() > 200


def test_the_end_of_the_log_does_not_flatter_the_funnel():
    results = report(play(np.random.default_rng(9), WALLED, 15_000, days=30))
    reached, _ = study.true_funnel(WALLED)
    assert rows(results, "reached")["estimate"].to_numpy() == pytest.approx(reached, abs=0.012)


def test_those_who_began_too_lately_to_finish_are_not_followed():
    # One player begins on each of 100 days, and passes a level a day for up to 10 days.
    player, level = np.divmod(np.arange(1000), 10)
    seen = player + level < 100
    time = study.START + (player + level).astype("timedelta64[D]")
    played = {"made": np.ones(1000), "player": player, "level": level, "time": time}
    results = report({name: values[seen] for name, values in played.items()})
    assert rows(results, "left")["players"][0] == 90


def test_without_censoring_reach_has_the_interval_of_a_plain_share():
    reached = rows(report(play(np.random.default_rng(10), WALLED, 200)), "reached")[5:]
    expected = proportion_confint(reached["count"].to_numpy(), 200, method="jeffreys")
    assert reached.select("lower", "upper").to_numpy() == pytest.approx(np.transpose(expected))


def test_a_much_weaker_crowd_changes_no_level():
    played = play(np.random.default_rng(11), np.array([-2, 0]), 6000, days=40, crowd=2, quits=0.3)
    assert report(played).tables["level_changes"].is_empty()


def test_players_under_way_get_no_funnel():
    results = report(play(np.random.default_rng(6), SMOOTH, 600, under_way=True))
    assert rows(results, "reached").is_empty()
    assert "already past" in results.tables["level_players"]["reason"].item()


def test_a_patch_to_every_level_is_dated():
    results = report(play(np.random.default_rng(8), SMOOTH, 1000, days=45, eased=study.all_patched))
    (text,) = claims(results)["text"]
    assert "the game as a whole became easier on 2026-01-31" in text
    assert not unsupported_numbers(results)


def test_a_large_change_leaves_the_other_levels_alone():
    def eased(level, day):
        return 3.0 * (level == 2) * (day >= 30)

    played = play(
        np.random.default_rng(8), np.array([-1, -1, 2.5, 0, 0]), 20_000, days=60, eased=eased
    )
    changes = report(played).tables["level_changes"]
    assert changes.select("level", "day").rows() == [("3", datetime.date(2026, 1, 31))]


ATTEMPT = st.tuples(
    st.integers(0, 14),
    st.sampled_from(["1", "2", "3", "4", None]),
    st.integers(0, 9),
    st.booleans(),
)


@given(st.lists(ATTEMPT, min_size=1, max_size=80), st.booleans(), st.booleans())
def test_any_small_log_gives_possible_figures(attempts, named, timed):
    player, level, day, made = map(list, zip((0, "2", 0, True), *attempts, strict=True))
    time = [datetime.datetime(2026, 1, each) if each else None for each in day]
    time = pl.Series(time, dtype=pl.Datetime) if timed else None
    results = report(
        {"made": made, "level": level, "player": player if named else None, "time": time}
    )
    table = results.tables["levels"]
    assert table.filter(
        (pl.col("lower") > pl.col("estimate")) | (pl.col("upper") < pl.col("estimate"))
    ).is_empty()
    assert table.filter(pl.col("quantity") != "attempts_to_pass", pl.col("upper") > 1).is_empty()
    assert rows(results, "pass_rate")["attempts"].sum() == len(level) - level.count(None)


@pytest.mark.parametrize(
    "columns",
    [
        {"made": [1], "level": ["$x^$"]},
        {"made": [0, 0, 0], "level": [1, 2, 3], "player": list("aaa")},
        {"made": [1] * 36, "level": [1, 2, 3] * 12, "player": np.arange(36) // 3},
        {"made": [0] * 24, "level": [1] * 24, "player": np.arange(24) // 2},
        {"made": [900, 100, 800], "tries": [1000] * 3, "level": [1, 2, 3]},
    ],
    ids=["one attempt", "one player", "all passed", "none passed", "totals"],
)
@pytest.mark.filterwarnings("error")
def test_bare_logs_get_a_report(columns):
    results = report(columns)
    assert subjects(results) == ["wall 2"] * ("tries" in columns)
    assert not unsupported_numbers(results)


def test_calibration():
    cases = [
        case
        for case in study.CASES
        if case.startswith(("two walls, 30", "a weaker", "a level that"))
    ]
    assert not misses(study.study(8, seed=1, cases=cases))


def test_replays_for_a_harder_goal_make_no_wall():
    rng = np.random.default_rng(1)
    game = play(rng, SMOOTH - 1, 400)
    again = np.repeat(np.unique(game["player"][game["level"] == 10]), 20)
    replays = {"made": rng.random(len(again)) < 0.2, "player": again, "level": 9 + 0 * again}
    results = report({name: np.r_[game[name], more] for name, more in replays.items()})
    assert claims(results).is_empty()
    assert rows(results, "pass_rate")["estimate"][8] < 0.3 < rows(results, MEDIAN)["lower"][8]


@pytest.mark.parametrize("optional", [False, True])
def test_a_level_is_not_blamed_for_players_who_passed_it(optional):
    game = play(np.random.default_rng(1), WALLED, 600)
    kept = (game["level"] < 30) | (game["player"] % 5 == 0) | (not optional)
    results = report({name: game[name][kept] for name in ("made", "player", "level")})
    text = results.tables["findings"].filter(subject="losses")["text"].item()
    assert ("Most who stop at level 29 have passed it" in text) == optional
