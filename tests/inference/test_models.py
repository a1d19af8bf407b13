"""The linear and Cox models, against R and against the textbook formulas on single runs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.linalg import block_diag

from runfit.inference.covariance import variance_of_means
from runfit.inference.cox import RiskSets, fit_cox
from runfit.inference.design import Cells, Design
from runfit.inference.linear import Sums, fit_linear, variance_ratio

DESIGN = Design.of({"a": np.eye(2)[:, 1:], "b": np.eye(3)[:, 1:]})


def simulated(seed=1, players=12, runs=150):
    rng = np.random.default_rng(seed)
    player = np.r_[np.arange(players), (players * rng.random(runs - players) ** 2).astype(int)]
    a, b, level = (rng.integers(0, values, runs) for values in (2, 3, 9))
    y = rng.normal(0, 0.7, players)[player] + 0.3 * a + level / 9 + rng.normal(0, 0.5 + b / 4)
    score, died = np.exp(y).round(), rng.random(runs) < 0.8
    return {"player": player, "a": a, "b": b, "level": level, "y": y, "score": score, "died": died}


def split(data, blocks):
    parts = [data["player"] % blocks == index for index in range(blocks)]
    return [{name: values[at] for name, values in data.items()} for at in parts]


def sums_of(data, blocks=1, factors=("a", "b", "level")):
    def sums(part):
        cells = Cells.of(part["player"] // blocks, {name: part[name] for name in factors})
        return Sums(cells.codes, cells.total(), cells.total(part["y"]), part["y"] @ part["y"])

    return [sums(part) for part in split(data, blocks)]


def risk_sets(data, within, blocks=1):
    def sets(part):
        stratum = part["player"] * within
        order = np.lexsort([part["died"], -part["score"], stratum])
        cells = Cells.of(
            part["player"][order] // blocks, {name: part[name][order] for name in "ab"}
        )
        return lambda: RiskSets(cells, stratum[order], part["score"][order], part["died"][order])

    return [sets(part) for part in split(data, blocks)]


def textbook(data, x, ratio, ignored_ratio=0.0):
    """Estimates, CR2 variances and Satterthwaite's freedom, with matrices of runs × runs."""
    order = np.argsort(data["player"])
    sizes = np.bincount(data["player"])
    member = block_diag(*(np.ones((size, 1)) for size in sizes))
    kept = 1 / np.sqrt(1 + sizes * ratio)
    root = np.eye(len(order)) - member * ((1 - kept) / sizes) @ member.T
    x, y = root @ x[order], root @ data["y"][order]
    weights = np.linalg.pinv(x, rtol=1e-9)
    residual = np.eye(len(y)) - x @ weights
    values, vectors = np.linalg.eigh(residual * (member @ member.T))
    adjust = vectors * np.where(values > 1e-9, values, np.inf) ** -0.5 @ vectors.T
    truth = np.eye(len(y)) + ignored_ratio * member @ member.T
    variances, freedom = [], []
    for row in weights[:3]:
        loadings = residual @ adjust @ (member * row[:, None])
        spectrum = np.linalg.eigvalsh(loadings.T @ truth @ loadings)
        variances.append(((y @ loadings) ** 2).sum())
        freedom.append(spectrum.sum() ** 2 / (spectrum**2).sum())
    return (weights @ y)[:3], variances, freedom


@given(st.integers(0, 999), st.sampled_from([(0, 0), (0, 0.8), (0.6, 0), (np.inf, 0)]))
def test_errors_are_the_textbook_cr2(seed, ratios):
    data, (ratio, ignored) = simulated(seed, players=6, runs=80), ratios
    found = fit_linear(sums_of(data, 1 + seed % 2), DESIGN, ratio).coefficients(ignored)
    estimate, variance, freedom = textbook(data, DESIGN.rows(data), ratio, ignored)
    assert found.estimate[:3] == approx(estimate)
    assert found.by_player[:3] == approx(variance, rel=0.002)
    assert found.freedom[:3] == approx(freedom, rel=0.01)


def test_many_light_players_are_near_the_textbook():
    data = simulated(players=300, runs=700)
    found = fit_linear(sums_of(data, factors="ab"), DESIGN, 0.6).coefficients()
    _, variance, freedom = textbook(data, DESIGN.rows(data), 0.6)
    assert found.by_player[:3] == approx(variance, rel=0.01)
    assert found.freedom[:3] == approx(freedom, rel=0.03)


def test_a_mean_is_the_special_case():
    data = simulated(players=8)
    mean = variance_of_means(data["y"][:, None], data["player"])
    correlation = mean.correlation.item()
    fit = fit_linear(sums_of(data), Design.of({}), 0)
    found = fit.coefficients(correlation / (1 - correlation))
    assert found.by_player.item() == approx(mean.by_player.item())
    assert found.freedom.item() == approx(mean.freedom.item())


@pytest.mark.parametrize("ratio", [0, 0.6, np.inf])
def test_absorbing_a_factor_equals_estimating_it(ratio):
    blocks = sums_of(simulated(players=200, runs=2000), 2)
    whole = Design.of({"a": np.eye(2)[:, 1:], "b": np.eye(3)[:, 1:], "level": np.eye(9)[:, 1:]})
    expected = fit_linear(blocks, whole, ratio).coefficients()
    found = fit_linear(blocks, DESIGN, ratio, {"level": 9}).coefficients()
    assert found.estimate[:3] == approx(expected.estimate[:3], rel=1e-5)
    assert found.by_player[:3] == approx(expected.by_player[:3], rel=0.04)
    assert found.by_model[:3] == approx(expected.by_model[:3], rel=0.001)


@pytest.mark.parametrize("ratio", [0, 0.6, np.inf])
def test_each_value_against_the_rest_equals_its_own_fit(ratio):
    blocks = sums_of(simulated(players=200, runs=2000), 2)
    found = fit_linear(blocks, DESIGN, ratio).against_the_rest("level", 9)
    for value in (3, 4):
        design = Design.of({"level": np.eye(9)[:, [value]], "a": np.eye(2), "b": np.eye(3)})
        expected = fit_linear(blocks, design, ratio).coefficients()
        assert found.estimate[value] == approx(expected.estimate[0])
        if ratio:
            assert found.error[value] == approx(expected.error[0], rel=0.15)
        else:  # the players' differences are taken not to cancel, as they do here
            assert 1 < found.error[value] / expected.error[0] < 1.6


def test_what_cannot_be_known_is_withheld():
    data = simulated()
    alone = fit_linear(sums_of(data | {"a": (data["player"] == 0) * 1}), DESIGN, 0.5).coefficients()
    assert np.isnan(alone.error[:3]).tolist() == [True, False, False]
    twins = fit_linear(sums_of(data | {"a": (data["b"] == 1) * 1}), DESIGN, 0.5).coefficients()
    assert np.isnan(twins.estimate[:3]).tolist() == [True, True, False]
    spared = data | {"died": data["died"] & (data["b"] != 2)}
    risk = fit_cox(risk_sets(spared, False), DESIGN, 0).coefficients
    assert np.isnan(risk.estimate[:3]).tolist() == [False, False, True]


def test_random_and_fixed_effects_agree_with_r():
    """lmer(y ~ factor(a) + factor(b) + (1 | player)), and feols(... | player)."""
    blocks = sums_of(simulated())
    ratio = variance_ratio(blocks[0], DESIGN)
    found = fit_linear(blocks, DESIGN, ratio).coefficients()
    assert ratio == approx(0.601277, rel=0.002)
    assert found.estimate == approx([0.443838, 0.264241, 0.211365, 0.323685], abs=1e-4)
    assert found.by_model**0.5 == approx([0.127972, 0.154596, 0.153725, 0.215457], abs=1e-4)
    within = fit_linear(blocks, DESIGN, np.inf).estimate
    assert within[:3] == approx([0.43783706, 0.28363163, 0.22979435])


@pytest.mark.parametrize(
    ("within", "estimate", "error", "robust"),
    [
        (0, [-0.335363, -0.188877, -0.177243], 0.199093, [0.131384, 0.200436, 0.184641]),
        (1, [-0.321703, -0.463279, -0.284700], 0.217182, [0.232099, 0.184466, 0.194712]),
    ],
)
def test_cox_agrees_with_r(within, estimate, error, robust):
    """coxph(Surv(score, died) ~ factor(a) + factor(b) [+ strata(player)], cluster = player)."""
    fit = fit_cox(risk_sets(simulated(), within), DESIGN, np.inf if within else 0)
    assert fit.coefficients.estimate[:3] == approx(estimate, abs=1e-6)
    assert fit.coefficients.by_model[0] ** 0.5 == approx(error, abs=1e-6)
    assert fit.uncorrected[:3] ** 0.5 == approx(robust, abs=1e-6)
    inflation = fit.coefficients.by_player[:3] ** 0.5 / robust
    assert ((inflation > 1.005) & (inflation < 1.2)).all()


def test_cox_on_blocks_of_players_is_the_same_fit():
    data = simulated(players=200, runs=4000)
    whole, parts = (fit_cox(risk_sets(data, 1, n), DESIGN, np.inf) for n in (1, 4))
    assert parts.coefficients.estimate[:3] == approx(whole.coefficients.estimate[:3], abs=2e-4)
    assert parts.coefficients.error[:3] == approx(whole.coefficients.error[:3], rel=0.01)
