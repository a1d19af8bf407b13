import itertools

import numpy as np
import pytest
from statsmodels.sandbox.regression.gmm import IV2SLS
from support import claims, results_of

from benchmarks.calibration import hot_hand as study
from benchmarks.calibration import scenarios
from benchmarks.calibration.populations import misses
from benchmarks.calibration.reports import tally_attempts
from benchmarks.calibration.streaks import row
from runfit.analyses.hot_hand.dynamic_panel import fit_panel
from runfit.analyses.hot_hand.measure import _panel, measure_hot_hand
from runfit.analyses.streaks.rivals import Attempts, attempts_of, find_rival


def pooled(columns):
    return measure_hot_hand(tally_attempts(**columns))["hot_hand_pooled"]


def attempts(made, player, session, level=None):
    session = np.unique(player * 10_000 + session, return_inverse=True)[1]
    return Attempts(player, session, 0 * player if level is None else level, made * 1.0)


def two_stage_least_squares(made, k, *, by_position):
    """statsmodels' estimate and error for sessions × attempts, in Hayakawa's deviations."""
    hits = np.cumsum([made[:, k - lag : -lag] for lag in range(1, k + 1)], axis=0)
    runs = [hits[lag - 1] == end for lag in range(2, k + 1) for end in (lag, 0)]
    series = np.array([made[:, k:], hits[0], *runs], float).T
    forward, backward = [], []
    for at in range(1, len(series) - 1):
        scale = np.sqrt(1 - 1 / (len(series) - at))
        place = np.eye(len(series) - 2)[[at - 1] * len(made)][:, : len(series) * by_position]
        forward.append(np.c_[scale * (series[at] - series[at + 1 :].mean(axis=0)), place])
        past = (series[at] - series[:at].mean(axis=0)) * at / (at + 1)
        backward.append(np.c_[scale * past, place])
    forward, backward = np.vstack(forward), np.vstack(backward)
    fit = IV2SLS(forward[:, 0], forward[:, 1:], backward[:, 1:]).fit()
    contrast = np.zeros(len(fit.params))
    contrast[: 2 * k - 1] = [1, *[1, -1] * (k - 1)]
    return contrast @ fit.params, np.sqrt(contrast @ fit.cov_params() @ contrast)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_the_estimate_and_its_error_agree_with_statsmodels(k):
    rng = np.random.default_rng(1)
    few = study.shooters(rng, (1, 6, 16), 0.3)  # too few for common effects, so the two are equal
    expected, _ = two_stage_least_squares(few["made"].reshape(-1, 16), k, by_position=False)
    assert fit_panel(attempts(**few), k).estimate == pytest.approx(expected)

    many = study.shooters(rng, (400, 3, 16), 0.1, days=0.05, warm_up=0.3)
    expected, error = two_stage_least_squares(many["made"].reshape(-1, 16), k, by_position=True)
    found = _panel(attempts(**many), k)
    assert found["estimate"] == pytest.approx(expected, abs=error / 5)
    assert found["standard_error"] == pytest.approx(error, rel=0.1)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_every_session_at_its_exact_frequency_gives_the_truth(k):
    """Good days hit 3 in 4 after a hit and 2 in 4 after a miss, and bad days 1 in 4 less."""
    every = np.array(list(itertools.product([0, 1], repeat=7)))
    sessions = []
    for quarters in (1, 2):
        chance = quarters + every[:, :-1]
        sessions.append(every.repeat(np.where(every[:, 1:], chance, 4 - chance).prod(axis=1), 0))
    made = np.concatenate(sessions).ravel()
    session = np.arange(len(made)) // 7
    assert fit_panel(attempts(made, session, 0 * session), k).estimate == pytest.approx(0.25)


@pytest.mark.parametrize("hot_hand", [0, 0.1])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, hot: study.shooters(rng, (500, 1, 400), hot, form=0.18),
        lambda rng, hot: study.shooters(rng, (500, 25, 8), hot, warm_up=0.35),
        lambda rng, hot: study.mixed_levels(rng, hot, spell=2, players=500),
        lambda rng, hot: study.mixed_levels(rng, hot, spell=10, players=500),
    ],
    ids=["form", "cold starts", "levels in pairs", "levels in spells"],
)
def test_each_rival_is_allowed_for(draw, hot_hand):
    first = pooled(draw(np.random.default_rng(1), hot_hand)).row(0, named=True)
    assert first["method"] == "dynamic panel"
    assert first["estimate"] == pytest.approx(hot_hand, abs=0.015)


def test_a_level_that_suits_some_players_is_no_hot_hand():
    rng = np.random.default_rng(1)
    columns = study.play(rng, rng.uniform(0.1, 0.9, (100, 1, 20)).repeat(10, axis=2))
    assert abs(pooled(columns | {"level": np.arange(20_000) % 200 // 10})["estimate"][0]) < 0.04


@pytest.mark.parametrize(("shape", "spread"), [((1, 10, 40), 0), ((30, 5, 25), 0.35)])
def test_the_interval_is_as_wide_as_the_estimate_varies(shape, spread):
    rng = np.random.default_rng(1)
    own = (0.1 + rng.uniform(-spread, spread, (shape[0], 1)) for _ in range(300))
    draws = (study.shooters(rng, shape, hot_hand) for hot_hand in own)
    rows = [_panel(attempts(**each), 1) for each in draws]
    errors = np.array([(each["estimate"] - 0.1) / each["standard_error"] for each in rows])
    assert errors.std() == pytest.approx(1, abs=0.13)
    covered = [each["lower"] < 0.1 < each["upper"] for each in rows]
    assert not misses([row("", "", covered, (0.93, 0.97))])
    assert [each["p_value"] < 0.025 for each in rows] == [each["lower"] > 0 for each in rows]


def test_what_cannot_be_measured_is_withheld_with_its_reason():
    rng = np.random.default_rng(1)
    pairs = study.shooters(rng, (1, 1, 400)) | {"level": np.arange(400) // 2}
    for columns, reason in [
        (scenarios.free_throws(rng, 0.1), "too short"),
        (study.adaptive_levels(rng), "which level comes next"),
        (study.shooters(rng, (1, 1, 12)), "too few"),
        (pairs, "too seldom"),
    ]:
        table = pooled(columns)
        assert table["estimate"].count() == table["p_value"].count() == 0
        assert reason in table["reason"][0]


@pytest.mark.parametrize(
    "draw",
    [
        scenarios.improving_shooters,
        scenarios.free_throws,
        study.three_lives,
        lambda rng: study.play(rng, np.tile([0.4, 0.6, 0.6, 0.4], (20, 50, 1))),
        study.worlds,
        lambda rng: study.mixed_levels(rng, spell=1),
        lambda rng: study.shooters(rng, (200, 1, 200), gain=0.05),
        lambda rng: study.shooters(rng, (200, 1, 100), gain_sd=0.15),
        lambda rng: study.shooters(rng, (25, 1, 200), form=0.15),
        lambda rng: study.play(rng, 0.5 + np.eye(200, 1)[:, None] * np.linspace(-0.4, 0.4, 200)),
    ],
)
def test_shuffles_are_withheld_where_attempts_are_not_alike(draw):
    results = results_of(tally_attempts(**draw(np.random.default_rng(1))), "hot_hand", "streaks")
    assert not claims(results).height
    assert results.tables["hot_hand"]["p_holm"].count() == 0
    assert results.tables["longest"]["p_value"].count() == 0
    assert results.tables["geometric_test"]["p_value"].count() == 0


@pytest.mark.parametrize("hot_hand", [0, 0.3])
def test_good_days_and_a_true_hot_hand_are_no_rivals(hot_hand):
    rng = np.random.default_rng(1)
    draws = (study.shooters(rng, (10, 3, 60), hot_hand, days=0.1) for _ in range(200))
    withheld = [find_rival(attempts(**each)) is not None for each in draws]
    assert not misses([row("", "", withheld, (0, 0.015))])


def test_a_large_log_is_sampled_by_whole_players(monkeypatch):
    monkeypatch.setattr("runfit.analyses.streaks.rivals._MOST_ATTEMPTS", 100)
    columns = study.shooters(np.random.default_rng(1), (10, 2, 10))
    sample = attempts_of(tally_attempts(**columns))
    assert sample.made.tolist() == columns["made"][columns["player"] % 2 == 0].tolist()


def test_a_true_hot_hand_is_claimed_in_long_sessions():
    columns = study.shooters(np.random.default_rng(1), (25, 2, 200), 0.1, gain=0.3)
    results = results_of(tally_attempts(**columns), "hot_hand")
    (claim,) = claims(results).iter_rows(named=True)
    assert claim["lower"] < 0.1 < claim["upper"]
    assert "not recorded would look the same" in claim["text"]
    table = results.tables["hot_hand_pooled"]
    assert table["p_adjusted"].to_list() == (6 * table["p_value"]).clip(0, 1).to_list()


def test_spells_in_a_harder_mode_are_no_hot_hand():
    rng = np.random.default_rng(1)
    hard = (rng.random(15_000) < 0.08).cumsum() % 2
    shots = {"made": rng.random(15_000) < 0.7 - 0.4 * hard, "player": np.arange(15_000) // 150}
    assert claims(results_of(tally_attempts(**shots), "hot_hand")).height
    assert claims(results_of(tally_attempts(**shots, mode=hard), "hot_hand")).is_empty()
