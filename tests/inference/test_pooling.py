import numpy as np
import pytest
from scipy import stats

from runfit.inference.pooling import PRIOR_SCALE, pool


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
            stats.halfcauchy.pdf(scale, scale=PRIOR_SCALE)
            * scale
            * others.T
            @ population
            * likelihood
        )
    posterior /= posterior.sum(axis=1, keepdims=True)
    mean, variance = pool(estimate, error**2)
    assert (mean - posterior @ value) / error == pytest.approx(0, abs=0.02)
    assert variance == pytest.approx(posterior @ value**2 - (posterior @ value) ** 2, rel=0.03)


def test_a_group_a_thousand_errors_away_stands_apart():
    mean, variance = pool(np.array([0.0, 0.01, -0.01, 0.0, 0.005, -10.0]), np.full(6, 1e-4))
    assert (mean[-1], variance[-1]) == pytest.approx((-10, 1e-4), rel=0.02)


def test_a_population_narrower_than_a_likelihood_takes_over():
    mean, variance = pool(np.array([0.0] * 30 + [1.0]), np.array([1e-8] * 30 + [1.0]))
    assert abs(mean[-1]) + 2 * np.sqrt(variance[-1]) < 1e-3
