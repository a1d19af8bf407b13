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
