import numpy as np
import pytest
from scipy import stats

from runfit.analyses.groups.order_statistics import NORMAL_SCORES, quantile_curve
from runfit.arrays import LEVELS
from runfit.inference.pooling import even_noise, pool


def pooled(estimate, variance):
    rng = np.random.default_rng(1)
    noise = even_noise(len(estimate), 20_000, rng)
    return pool(np.array(estimate), np.array(variance), 1.0, 0.4, noise, rng)


def test_pooling_matches_brute_force_integration_with_an_exact_t():
    estimate, error = np.array([0.0, 0.3, -0.2, 0.5, 1.6]), np.array([0.1, 0.15, 0.2, 0.3, 0.6])
    edges = np.linspace(-3, 5, 401)
    value, centre = (edges[1:] + edges[:-1]) / 2, np.linspace(-2, 3, 101)
    likelihood = stats.norm.pdf(value, estimate[:, None], error[:, None])
    posterior = np.zeros_like(likelihood)
    for scale in np.geomspace(0.003, 5, 40):
        population = np.diff(stats.t.cdf(edges, 3, centre[:, None], scale))
        each = population @ likelihood.T
        others = each.prod(axis=1, keepdims=True) / each
        posterior += (
            stats.halfcauchy.pdf(scale, scale=0.4) * scale * others.T @ population * likelihood
        )
    expected = [np.interp(LEVELS, np.cumsum(row) / row.sum(), edges[1:]) for row in posterior]
    found = np.quantile(pooled(estimate, error**2), LEVELS, axis=1).T
    assert np.abs((found - expected) / error[:, None]).max() < 0.12


def test_a_group_a_thousand_errors_away_stands_apart():
    draws = pooled([0.0, 0.01, -0.01, 0.0, 0.005, -10.0], [1e-4] * 6)[-1]
    assert (draws.mean(), draws.std()) == pytest.approx((-10, 0.01), rel=0.02)


def test_a_population_narrower_than_a_likelihood_takes_over():
    draws = pooled([0.0] * 30 + [1.0], [1e-8] * 30 + [1.0])[-1]
    assert np.abs(np.quantile(draws, LEVELS)).max() < 1e-3


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_quantile_curve_gives_the_order_statistic_interval(level):
    values = np.sort(np.random.default_rng(2).normal(size=2000))
    curve = quantile_curve(values, np.ones(2000, dtype=int), level, 1.0, 1.0)
    ends = np.interp([-1.96, 1.96], NORMAL_SCORES, curve)
    exact = stats.quantile_test(values, p=level).confidence_interval()
    assert np.searchsorted(values, ends) == pytest.approx(np.searchsorted(values, exact), abs=2)
