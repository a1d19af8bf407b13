import numpy as np
import polars as pl
import pytest
from support import evidence_of, tally_of

from benchmarks.calibration.obstacles import FREQUENCIES, Game
from runfit.analyses.obstacles import TOPIC
from runfit.analyses.obstacles.process import fit_obstacles
from runfit.analyses.obstacles.section import sections
from runfit.analyses.running import draw_conclusions
from runfit.results import Results
from runfit.simulate import Obstacle, simulate_runs


def simulated(runs, spacing, chance):
    obstacles = {"wall": Obstacle(1, chance)}
    return simulate_runs(runs, spacing=spacing, obstacles=obstacles, seed=3)["score"].to_numpy()


def row(tables, quantity, model="constant"):
    return tables["obstacles"].filter(model=model, quantity=quantity).row(0, named=True)


def recovers(tables, model="constant", **truths):
    """Within one and a half times the 95% interval, which is three standard errors."""
    for quantity, truth in truths.items():
        found = row(tables, quantity, model)
        assert found["status"] == "ok", found
        assert abs(found["estimate"] - truth) < 0.75 * (found["upper"] - found["lower"]), found
        assert found["upper"] < 2 * truth, found


def shown(tables):
    return evidence_of(Results(tables, unit="m"))


@pytest.fixture(scope="module")
def fitted(canabalt):
    return fit_obstacles(canabalt)


def test_canabalt_has_the_known_highest_peak_and_rejects_it(fitted):
    spacing, chance = row(fitted, "spacing"), row(fitted, "death_chance")
    assert spacing["estimate"] == pytest.approx(101.45, abs=0.01)
    assert chance["estimate"] == pytest.approx(0.02292, abs=1e-5)
    assert spacing["log_likelihood"] == pytest.approx(-11325.93, abs=0.005)
    assert fitted["obstacle_profile"]["log_likelihood"].max() == spacing["log_likelihood"]
    assert spacing["status"] == chance["status"] == "unreliable"
    assert fitted["cause_independence"]["p_value"].item() < 0.001
    assert "101.5 (" in shown(fitted)["obstacles_fitted"]


def test_the_extension_beats_the_gamma_on_canabalt(fitted):
    models = fitted["obstacle_models"].rows_by_key("model", named=True, unique=True)
    assert models["gamma"]["log_likelihood"] == pytest.approx(-11250.67, abs=0.01)
    assert models["extended"]["parameters"] == 4
    assert models["extended"]["aic"] < models["gamma"]["aic"] - 40
    assert models["extended"]["held_out_lower"] > 0


def test_tied_peaks_leave_the_spacing_open(shared):
    scores = pl.read_csv(shared / "data/canabalt_scores.csv")["score"]
    tables = fit_obstacles(tally_of(scores.filter(~scores.is_between(102, 104))))
    assert row(tables, "spacing")["estimate"] is None
    assert tables["obstacle_peaks"].filter(model="constant", plausible=True).height >= 4


@pytest.mark.parametrize(
    "game",
    [
        Game(100, 0.05, runs=1_500, censored=0.3),
        Game(100, 0.05, runs=1_500, hidden=0.2),
        Game(5, 0.2, runs=3_000),
        Game(1e6, 0.05),
    ],
    ids=["censored", "floor", "narrow", "millions"],
)
def test_the_truth_is_recovered(game):
    tables = fit_obstacles(game.play(1), obstacle_frequencies=FREQUENCIES)
    recovers(tables, spacing=game.spacing, death_chance=game.death_chance)
    recovers(tables, "extended", ramp=1)
    saw = tables["encounters"].filter(cause="saw").row(0, named=True)
    assert saw["status"] == "ok"
    assert saw["estimate"] == pytest.approx(4 * game.death_chance, rel=0.2)


def test_ramp_and_skill_are_recovered():
    game = Game(150, 0.01, runs=2_000, ramp=1.6, skill_variance=0.5, players=500)
    tables = fit_obstacles(game.play(1))
    recovers(tables, "extended", spacing=150, ramp=1.6, skill_variance=0.5)
    assert row(tables, "spacing")["status"] == "unreliable"
    assert draw_conclusions(Results(tables)).is_empty()  # skill or selection would do the same


def test_without_ripples_only_the_risk_per_unit_is_reported():
    tables = fit_obstacles(Game(4, 0.001).play(1), obstacle_frequencies=FREQUENCIES)
    for quantity in ("spacing", "death_chance"):
        assert row(tables, quantity)["status"] == "undetermined"
        assert row(tables, quantity)["estimate"] is None
    recovers(tables, risk_per_unit=0.001 / 4)
    risk = row(tables, "risk_per_unit")  # an exponential rate, whose log has variance 1 / runs
    assert np.log(risk["upper"] / risk["lower"]) == pytest.approx(2 * 1.96 / 20, rel=0.05)
    saw = tables["encounters"].filter(cause="saw").row(0, named=True)
    assert saw["estimate"] is None and saw["relative_lower"] < 4 < saw["relative_upper"]
    assert "undetermined" in shown(tables)["obstacles_fitted"]
    assert "saw" in shown(tables)["encounters"]


def test_a_win_is_no_death():
    scores = simulated(1_500, 100, 0.05)
    won = scores > 2_000
    cause = np.where(won, "(won)", "wall")
    tallies = tally_of(np.minimum(scores, 2_000), won=won, cause=cause)
    tables = fit_obstacles(tallies, obstacle_frequencies={"wall": 1})
    recovers(tables, spacing=100, death_chance=0.05)
    assert tables["encounters"].select("cause", "deaths").rows() == [("wall", (~won).sum())]


@pytest.mark.parametrize(
    ("scores", "spacing"),
    [
        (simulated(600, 60, 0.1) * 100, 6_000),
        (np.rint(simulated(600, 730, 0.1) / 100) * 100, 730),
        (simulated(600, 60, 0.1) / 10, 6),
    ],
    ids=["scaled", "rounded", "tenths"],
)
def test_scores_in_other_steps(scores, spacing):
    recovers(fit_obstacles(tally_of(scores)), spacing=spacing, death_chance=0.1)


def test_binned_scores():
    tallies = tally_of(simulated(100_000, 1_000, 0.02))
    assert tallies.binned
    tables = fit_obstacles(tallies)
    for model in ("constant", "extended"):
        recovers(tables, model, spacing=1_000, death_chance=0.02)


def test_copies_of_a_players_run_do_not_narrow_an_interval():
    scores = simulated(200, 300, 0.1)
    once = row(fit_obstacles(tally_of(scores)), "death_chance")
    copied = tally_of(scores.repeat(5), player=np.arange(200).repeat(5))
    again = row(fit_obstacles(copied), "death_chance")
    assert again["status"] == "ok"
    assert again["upper"] - again["lower"] == pytest.approx(once["upper"] - once["lower"], rel=0.15)


@pytest.mark.parametrize(
    ("frequencies", "reason"),
    [
        ({" WALL": 0.6, "pit": 0.3}, None),
        ({"wall": 6, "pit": 3}, "leave out"),
        ({"wall": 6, "pit": 3, "saw": 0.01}, "more often"),
    ],
)
def test_frequencies_that_are_partial_or_impossible(frequencies, reason):
    tables = fit_obstacles(Game(500, 0.1, runs=150).play(1), obstacle_frequencies=frequencies)
    wall = tables["encounters"].filter(cause="wall").row(0, named=True)
    if reason:
        assert wall["status"] == "unreliable" and reason in wall["reason"]
    else:
        assert wall["status"] == "ok" and wall["lower"] < 0.05 < wall["upper"]


RNG = np.random.default_rng(1)
SKIPPED = {
    "one run": ([5], {}),
    "all zero": ([0] * 50, {}),
    "all censored": (np.arange(90), {"censored": [True] * 90}),
    "all won": (np.arange(90), {"won": [True] * 90}),
    "27 of 30 censored": (np.arange(30) ** 2, {"censored": np.arange(30) > 2}),
    "unrounded": (RNG.exponential(size=100), {}),
    "far floor": (np.arange(90) + 1e6, {"min_score": 1e6}),
    "four scores": ([0, 1, 2, 3] * 6, {}),
    "lower is better": (simulated(100, 50, 0.1), {"better": "lower"}),
}
ODD = {
    "many zeros": (np.r_[[0] * 200, RNG.geometric(0.02, 200)], {}),
    "eleven orders": (np.rint(10 ** RNG.uniform(0, 11, 200)), {}),
    "one tight cluster": (np.rint(RNG.normal(1e6, 30, 200)), {}),
    "two players": (simulated(100, 50, 0.1), {"player": [0, 1] * 50}),
    "nearly all censored": (np.r_[np.arange(70), [1e5] * 455], {"censored": np.arange(525) > 69}),
}


@pytest.mark.parametrize("name", SKIPPED | ODD)
def test_odd_data_get_a_status(name):
    scores, columns = (SKIPPED | ODD)[name]
    tallies = tally_of(scores, cause=np.arange(len(scores)) % 3, **columns)
    tables = fit_obstacles(tallies, obstacle_frequencies={"0": 1, "1": 1, "2": 1, "cone": 5})
    spacing = row(tables, "spacing")
    assert (spacing["status"] == "skipped") == (name in SKIPPED)
    assert spacing["status"] == "ok" or spacing["reason"]
    TOPIC.analyses[0].check(tables)
    assert next(sections(Results(tables))).paragraphs
    assert ("obstacle_models" in shown(tables)) == (name in ODD)


def test_a_suspect_score_changes_no_estimate():
    scores = simulated(300, 100, 0.05)
    honest, cheated = (fit_obstacles(tally_of(each)) for each in (scores, np.r_[scores, 1e9]))
    assert honest["obstacles"].equals(cheated["obstacles"])


def test_the_section_is_left_out_where_lower_is_better():
    tables = fit_obstacles(tally_of(simulated(100, 50, 0.1), better="lower"))
    assert not list(sections(Results(tables, lower_is_better=True)))
