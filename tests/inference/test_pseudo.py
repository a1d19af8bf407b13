import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from runfit.inference.pseudo import pseudo_observations


def kaplan_meier_mean(score, censored, weight):
    alive, mean = 1.0, 0.0
    for value in np.unique(score):
        ended = (score == value) & (~censored | (value == score.max()))
        risk = weight[ended].sum() / weight[score >= value].sum()
        alive, mean = alive * (1 - risk), mean + alive * risk * value
    return mean


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=2, max_size=25))
def test_they_are_the_mean_plus_its_derivative_in_each_runs_weight(runs):
    score, censored = map(np.array, zip(*runs, strict=True))
    n = len(runs)
    mean = kaplan_meier_mean(score, censored, np.ones(n))
    moved = np.array([kaplan_meier_mean(score, censored, 1 + 1e-7 * unit) for unit in np.eye(n)])
    found = pseudo_observations(score[:, None].astype(float), score, censored)[:, 0]
    np.testing.assert_allclose(found, mean + n * (moved - mean) / 1e-7, atol=1e-4)


def test_a_stratum_that_quits_more_readily_keeps_its_players_levels():
    rng, run = np.random.default_rng(1), np.arange(100_000)
    strong, late = run % 2, run // 2 % 2
    death, leave = rng.gamma(2, 1 + 2 * strong), rng.exponential(np.where(late, 8, 80))
    score = np.minimum(death, leave)
    logs = pseudo_observations(np.log(score)[:, None], score, leave < death, late)[:, 0]
    errors = np.bincount(run % 4, logs - np.log(death)) / 25_000
    np.testing.assert_allclose(errors, 0, atol=0.015)
