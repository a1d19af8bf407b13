import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.duration.survfunc import CumIncidenceRight

from runfit.inference.survival import cumulative_incidence, kaplan_meier
from runfit.inference.tally import Tally

RUNS = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2)), min_size=1, max_size=40)


@pytest.fixture
def runs():
    """Scores with ties, and endings: 0 for censored, else the cause."""
    rng = np.random.default_rng(0)
    return np.rint(rng.exponential(40, 400)), rng.integers(3, size=400)


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_curve_and_band_equal_scipys(runs):
    score, ending = runs
    curve = kaplan_meier(Tally.of(score, censored=ending == 0))
    reference = stats.ecdf(stats.CensoredData.right_censored(score, ending == 0)).sf
    band, inside = reference.confidence_interval(method="log-log"), curve.estimate > 0
    np.testing.assert_allclose(curve.estimate, reference.evaluate(curve.score), atol=1e-14)
    np.testing.assert_allclose(curve.lower[inside], band.low.evaluate(curve.score[inside]))
    np.testing.assert_allclose(curve.upper[inside], band.high.evaluate(curve.score[inside]))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_incidence_equals_statsmodels(runs):
    score, ending = runs
    causes = [Tally.of(score[ending == cause]) for cause in (1, 2)]
    curves = cumulative_incidence(Tally.of(score, censored=ending == 0), causes)
    reference = CumIncidenceRight(score, ending)
    for (scores, chance), expected in zip(curves, reference.cinc, strict=True):
        np.testing.assert_allclose(chance, expected[np.searchsorted(reference.times, scores)])


@given(RUNS)
def test_survival_and_incidences_add_up_to_one(runs):
    score, ending = np.array(runs).T
    overall = Tally.of(score, censored=ending == 0)
    causes = [Tally.of(score[ending == cause]) for cause in (1, 2)]
    tolls = [chance.max(initial=0) for _, chance in cumulative_incidence(overall, causes)]
    assert sum(tolls) + kaplan_meier(overall).estimate.min(initial=1) == pytest.approx(1)
