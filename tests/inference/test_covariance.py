import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

from runfit.inference.covariance import variance_of_means


def by_matrices(values, player, correlation):
    """CR2 and its degrees of freedom, written out with the hat matrix as in the two papers."""
    n = len(values)
    residual = np.eye(n) - 1 / n
    columns = []
    for each in np.unique(player):
        own = player == each
        adjustment = linalg.inv(linalg.sqrtm(residual[np.ix_(own, own)])).real
        columns.append(residual[:, own] @ adjustment @ np.full(own.sum(), 1 / n))
    weights = np.column_stack(columns)
    working = (1 - correlation) * np.eye(n) + correlation * (player[:, None] == player)
    eigenvalues = linalg.eigvalsh(weights.T @ working @ weights)
    return ((values @ weights) ** 2).sum(), eigenvalues.sum() ** 2 / (eigenvalues**2).sum()


@given(st.integers(0, 10**6))
def test_each_group_agrees_with_the_matrix_formulas(seed):
    rng = np.random.default_rng(seed)
    player, group = rng.geometric(0.25, 60), np.arange(60) % 2
    values = rng.normal(size=(60, 2)) + rng.normal(size=(100, 2))[player]
    found = variance_of_means(values, player, group, 2)
    for each, column in np.ndindex(2, 2):
        rows = group == each
        expected = by_matrices(values[rows, column], player[rows], found.correlation[each, column])
        ours = found.by_player[each, column], found.freedom[each, column]
        assert ours == pytest.approx(expected)


def test_equally_busy_players_give_the_t_test_of_their_means():
    values = np.random.default_rng(1).normal(size=(8, 5)) + np.arange(8)[:, None]
    found = variance_of_means(values.reshape(-1, 1), np.repeat(np.arange(8), 5))
    assert found.by_player.item() == pytest.approx(stats.sem(values.mean(axis=1)) ** 2)
    assert found.freedom.item() == pytest.approx(7)
    width = stats.t.ppf(0.975, 39) * (found.independent * found.design_effect).item() ** 0.5
    assert width == pytest.approx(stats.t.ppf(0.975, 7) * stats.sem(values.mean(axis=1)))


def test_a_group_of_one_player_or_none_has_no_variance():
    values, player = np.arange(6.0)[:, None], np.array([0, 0, 0, 1, 2, 3])
    found = variance_of_means(values, player, np.array([0, 0, 0, 1, 1, 1]), 3)
    assert np.isnan(found.by_player[[0, 2]]).all()
    assert found.design_effect[1] == pytest.approx(1)


def test_the_intraclass_correlation_is_recovered():
    rng = np.random.default_rng(2)
    player = rng.integers(0, 4000, 20_000)
    values = rng.normal(0, 1, 4000)[player] + rng.normal(0, 2, 20_000)
    assert variance_of_means(values[:, None], player).correlation.item() == pytest.approx(
        0.2, abs=0.02
    )
