import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tally_of

from runfit.analyses.course.hazard import Course, estimate_hazard
from runfit.inference.tally import Tally


@given(
    st.lists(st.tuples(st.integers(0, 30), st.booleans()), min_size=1, max_size=200),
    st.sampled_from([0, 1, 5]),
)
def test_stretches_join_up_and_hold_every_death(runs, resolution):
    score, censored = np.array([*runs, (7, False)]).T
    tally = tally_of(score, censored=censored == 1, resolution=resolution)
    risk = estimate_hazard(Course.of(tally.overall()))
    assert risk.deaths.sum() == np.sum(censored == 0)
    np.testing.assert_array_equal(risk.start[1:], risk.end[:-1])


def test_risk_is_deaths_over_distance_from_the_floor():
    tally = Tally.of([110.0, 130, 160], censored=[0, 1, 0], resolution=0, min_score=100)
    assert estimate_hazard(Course.of(tally)).estimate == pytest.approx([2 / (10 + 30 + 60)])
