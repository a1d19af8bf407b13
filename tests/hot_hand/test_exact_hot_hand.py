"""Exact results against enumeration; published values are Miller and Sanjurjo's (2018)."""

import numpy as np
import pytest
from streak_support import arrangements, difference

from runfit.analyses.hot_hand import exact
from runfit.analyses.hot_hand.exact import difference_bias, exact_test


def expected_share(attempts, k, chance):
    """Of hits after k hits, from the counts of arrangements that the tests are built on."""
    sides = np.array([exact._side_moments(hits, k) for hits in range(attempts + 1)])
    splits = np.repeat(exact._SPLITS[attempts::-1, None], 2, axis=1)
    splits[:, 1, 0] = 0  # a side without runs cannot end the session
    ways = np.einsum("hier,her->ih", sides, exact._partners(splits))
    exists, shares = ways @ exact._sequence_chances(attempts, chance)
    return shares / exists


@pytest.mark.parametrize(
    ("attempts", "k", "share"), [(3, 1, 5 / 12), (4, 1, 17 / 42), (100, 3, 0.460323)]
)
def test_a_fair_coins_share_after_heads(attempts, k, share):
    assert expected_share(attempts, k, 0.5) == pytest.approx(share, abs=5e-7)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_every_sequence_of_eleven_attempts(k):
    weights, means = [], []
    for hits in range(k, 12 - k):
        values = np.array([difference([each], k) for each in arrangements(hits, 11)])
        values = values[~np.isnan(values)]
        expected = (values >= values[:, None] - 1e-9).mean(axis=1)
        assert exact_test(hits, 11 - hits, k, values) == pytest.approx(expected)
        assert exact_test(hits, 11 - hits, k, values[:1]) == pytest.approx(expected[:1])
        weights.append(len(values) * 0.3**hits * 0.7 ** (11 - hits))
        means.append(values.mean())
    assert difference_bias(11, k, np.array([0.3])) == pytest.approx(
        np.average(means, weights=weights)
    )
