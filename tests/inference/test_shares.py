import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from runfit.inference.panel import Panel
from runfit.inference.shares import dirichlet_shares, share_design_effects


@given(st.lists(st.integers(1, 10**6), min_size=2, max_size=30))
def test_shares_are_the_betas_of_scipy(counts):
    counts = np.array(counts)
    shares = dirichlet_shares(counts)
    beta = stats.beta(counts + 1 / len(counts), counts.sum() - counts + 1 - 1 / len(counts))
    np.testing.assert_allclose(shares.estimate, beta.median())
    np.testing.assert_allclose([shares.lower, shares.upper], beta.interval(0.95))


def test_an_unseen_category_is_not_ruled_out_by_the_prior():
    assert dirichlet_shares(np.array([40] + [0] * 179)).upper[1] > 2 / 40


def test_sparse_design_effects_equal_the_dense_ones():
    rng = np.random.default_rng(0)
    player, group = rng.integers(30, size=600), rng.integers(3, size=600)
    category = np.where(rng.random(600) < 0.4, player % 5, rng.integers(5, size=600))
    flags, weight = np.zeros(600, bool), 1.0 + player % 3

    def panel(rows):
        return Panel(np.ones(600)[rows], flags[rows], flags[rows], player[rows], weight[rows])

    dense = [panel(group == g).design_effect(np.eye(5)[category[group == g]]) for g in range(3)]
    sparse = share_design_effects(panel(slice(None)), category, 5, group, 3)
    np.testing.assert_allclose(sparse, dense)
    assert sparse.min() > 1.2
