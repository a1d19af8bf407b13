"""Closed forms follow Carpenter (2015); the hierarchy is checked by brute-force sampling."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from streak_support import attempts_of, kobe, streaks_of

from examples.simulated.make_shots import simulate_attempts
from runfit.analyses.ability.estimate import estimate_ability
from runfit.analyses.ability.hierarchy import fit_hierarchy
from runfit.analyses.ability.posterior import Betas


def overall(tallies, **settings):
    table = estimate_ability(tallies, **settings)["ability"]
    return table.filter(model="separate", player="all").row(0, named=True)


@pytest.mark.parametrize(
    ("tallies", "posterior"),
    [
        (streaks_of([3, 1, 2, 5]), (8, 5)),
        (streaks_of([3, 1, 2, 5], unfinished=[False, False, False, True]), (8, 4)),
        (streaks_of([0, 3, 1, 0, 0, 2, 0, 5]), (12, 9)),
        (streaks_of([3, 1, 2, 5], zeros_recorded=True), (12, 5)),
        (streaks_of([1, 2, 1, 2]), (3, 5)),
        (streaks_of([7]), (7, 2)),
        (attempts_of("0111010001100111110"), (12, 9)),
        (attempts_of("11111"), (6, 1)),
        (attempts_of("00000"), (1, 6)),
    ],
)
def test_exact_posteriors(tallies, posterior):
    row = overall(tallies)
    assert (row["alpha"], row["beta"]) == posterior
    summary = [row["estimate"], row["lower"], row["upper"], row["mean"]]
    exact = stats.beta(*posterior)
    assert summary == pytest.approx([*exact.ppf([0.5, 0.025, 0.975]), exact.mean()])


def test_the_puzzles_figures_and_a_prior():
    row = overall(streaks_of([3, 1, 2, 5]))
    assert [round(row[name], 4) for name in ("mean", "lower", "upper")] == [0.6154, 0.3489, 0.8483]
    row = overall(streaks_of([3, 1, 2, 5]), prior=[0.5, 3])
    assert (row["alpha"], row["beta"]) == (7.5, 7)


def test_kobe(shared):
    row = overall(kobe(shared))
    assert (row["alpha"], row["beta"]) == (59, 76)


def test_what_streaks_alone_would_lose():
    table = estimate_ability(attempts_of("0111010001100111110"))["streak_information"]
    assert table.select("recorded", "alpha", "beta").rows() == [
        ("attempts", 12, 9),
        ("streaks", 8, 5),
    ]
    made = simulate_attempts([0.3], 100_000, seed=1)["made"]
    whole, streaks = estimate_ability(attempts_of(made))["streak_information"].iter_rows(named=True)
    ratio = (whole["upper"] - whole["lower"]) / (streaks["upper"] - streaks["lower"])
    assert streaks["information_kept"] == pytest.approx(0.3, abs=0.01)
    assert ratio**2 == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize(
    ("alpha", "beta"),
    [([8, 5, 5], [5, 5, 5]), ([600_000, 2, 61], [400_000, 2, 41]), ([30, 3, 0.5], [0.5, 0.5, 9])],
)
def test_probability_best_matches_sampling(alpha, beta):
    draws = np.random.default_rng(1).beta(alpha, beta, (400_000, 3))
    best = Betas(np.array(alpha, float), np.array(beta, float)).probability_best()
    assert best == pytest.approx(np.bincount(draws.argmax(axis=1), minlength=3) / 4e5, abs=0.003)


@pytest.mark.parametrize(
    ("hits", "misses"),
    [([2, 30, 45, 9, 70, 0], [8, 30, 20, 11, 60, 1]), ([20, 22, 19, 21], [20, 18, 21, 19])],
)
def test_the_hierarchy_matches_sampling_from_its_prior(hits, misses):
    rng, hits, misses = np.random.default_rng(1), np.array(hits), np.array(misses)
    mean, spread = rng.random((2, 200_000, 1))
    alpha, beta = mean * (spread**-2 - 1), (1 - mean) * (spread**-2 - 1)
    weight = stats.betabinom.pmf(hits, hits + misses, alpha, beta).prod(axis=1)
    at = rng.choice(len(weight), 200_000, p=weight / weight.sum())
    draws = rng.beta(alpha[at] + hits, beta[at] + misses)

    fit = fit_hierarchy(hits, misses, (1, 1))
    assert fit.players.mean == pytest.approx(draws.mean(axis=0), abs=0.004)
    _, lower, upper = fit.players.quantiles()
    assert ((lower < draws) & (draws < upper)).mean(axis=0) == pytest.approx(0.95, abs=0.015)
    best = np.bincount(draws.argmax(axis=1)) / len(draws)
    assert fit.probability_best == pytest.approx(best, abs=0.02)
    assert fit.mean.mean == pytest.approx(mean[at].mean(), abs=0.004)
    sd = np.median((spread * np.sqrt(mean * (1 - mean)))[at])
    assert fit.sd.estimate == pytest.approx(sd, rel=0.1)


@pytest.mark.parametrize("attempts", [30, np.arange(10_000)[:, None] % 90 + 5])
def test_ten_thousand_players(attempts):
    rng = np.random.default_rng(1)
    truth = rng.beta(12, 8, 10_000)
    tables = estimate_ability(attempts_of(**simulate_attempts(truth, attempts, seed=1).to_dict()))
    players = tables["ability"].filter(pl.col("player") != "all")
    separate, pooled = players.partition_by("model")
    assert ((pooled["lower"] < truth) & (pooled["upper"] > truth)).mean() == pytest.approx(
        0.95, abs=0.01
    )
    errors = [np.mean((each["estimate"].to_numpy() - truth) ** 2) for each in (pooled, separate)]
    assert errors[0] < 0.75 * errors[1]
    assert [each["probability_best"].sum() for each in (pooled, separate)] == pytest.approx([1, 1])
    assert tables["ability_spread"]["estimate"].item() == pytest.approx(truth.std(), rel=0.03)
