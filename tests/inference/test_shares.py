import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import patterned_runs, tally_of

from runfit.inference.shares import dirichlet_shares, share_design


@given(st.lists(st.integers(1, 10**6), min_size=2, max_size=30))
def test_shares_are_the_betas_of_scipy(counts):
    counts = np.array(counts)
    shares = dirichlet_shares(counts)
    beta = stats.beta(counts + 1 / len(counts), counts.sum() - counts + 1 - 1 / len(counts))
    np.testing.assert_allclose(shares.estimate, beta.median())
    np.testing.assert_allclose([shares.lower, shares.upper], beta.interval(0.95))


def test_an_unseen_category_is_not_ruled_out_by_the_prior():
    assert dirichlet_shares(np.array([40] + [0] * 179)).upper[1] > 2 / 40


def test_a_share_among_repeat_players_agrees_with_survey():
    """svyciprop(~won, svydesign(~player), method = "beta") gives 0.2818 to 0.3705."""
    score, player, _, won = patterned_runs()
    effect = share_design(tally_of(score, player=player).panel(), won.astype(int), 2).effect
    shares = dirichlet_shares(np.bincount(won), effect[0])
    assert [shares.lower[1], shares.upper[1]] == pytest.approx([0.2818, 0.3705], abs=0.002)
