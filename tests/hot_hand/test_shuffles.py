from collections import Counter

import numpy as np
import pytest
from scipy import stats
from streak_support import arrangements, count_transitions

from runfit.analyses.hot_hand.shuffles import (
    Sessions,
    differences,
    draw_transitions,
    shuffled_differences,
)


@pytest.mark.parametrize(("hits", "misses"), [(6, 5), (9, 1), (1, 4), (5, 0), (0, 1)])
def test_drawn_counts_have_the_joint_law_of_real_shuffles(hits, misses):
    every = [
        tuple(count for k in (1, 2, 3) for count in count_transitions([each], k))
        for each in arrangements(hits, hits + misses)
    ]
    drawn = draw_transitions(
        np.full(20_000, hits), np.full(20_000, misses), np.random.default_rng(1)
    )
    exact, seen = Counter(every), Counter(map(tuple, drawn.reshape(-1, 12).tolist()))
    assert set(seen) == set(exact)
    if len(exact) > 1:
        expected = [20_000 * ways / len(every) for ways in exact.values()]
        assert stats.chisquare([seen[key] for key in exact], expected).pvalue > 0.001
    session = Sessions(np.array([0]), np.array([hits]), np.array([misses]))
    assert session.expected_transitions().ravel() == pytest.approx(np.mean(every, axis=0))


def test_sessions_that_share_a_pool_give_the_null_of_independent_shuffles():
    rng = np.random.default_rng(2)
    hits = rng.integers(4, 7, 400)
    (shared,) = shuffled_differences(Sessions(np.zeros(400, int), hits, 10 - hits), 999, rng)
    fresh = draw_transitions(np.tile(hits, 999), np.tile(10 - hits, 999), rng)
    independent = differences(fresh.reshape(999, 400, 3, 4).sum(axis=1))
    sd = independent.std(axis=0)
    assert (abs(shared[0].mean(axis=0) - independent.mean(axis=0)) < 0.15 * sd).all()
    assert shared[0].std(axis=0) == pytest.approx(sd, rel=0.12)
