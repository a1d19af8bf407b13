import math

import numpy as np
import pytest
from streak_support import arrangements

from runfit.inference.compositions import Blocks, log_falling


@pytest.mark.parametrize("top", [7, 1_003, 10**6, 10**12])
def test_log_falling_keeps_its_digits(top):
    assert log_falling(top, 5) == pytest.approx(math.log(math.perm(top, 5)), abs=1e-11)
    assert log_falling(top, 0) == 0
    assert log_falling(top, top + 1) == -np.inf


def test_moments_match_enumeration_and_draws():
    levels = np.array([1, 2, 4, 9])
    splits = np.array([[len(run) for run in each.split("0")] for each in arrangements(7, 10)])
    reached = (splits[:, :, None] >= levels).sum(axis=1)
    blocks = Blocks(np.array([4, 4]), np.array([7, 7]))
    mean, covariance = blocks.reach_moments(levels)
    assert mean == pytest.approx(2 * reached.mean(axis=0))
    assert covariance == pytest.approx(2 * np.cov(reached.T, ddof=0))
    drawn = blocks.draw(20_000, np.random.default_rng(1))
    assert (drawn[:, :, None] >= levels).sum(axis=1).mean(axis=0) == pytest.approx(mean, abs=0.03)
