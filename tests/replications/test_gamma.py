import numpy as np
import pytest
from scipy import integrate, special, stats
from support import tally_of

from runfit.analyses.replications.gamma import fit_gamma


def fitted(tallies):
    return fit_gamma(tallies)["gamma"].rows_by_key("quantity", named=True, unique=True)


def test_canabalt(canabalt):
    """Reference values are from adaptive quadrature and SciPy's gamma fit."""
    rows = fitted(canabalt)
    shape = [rows["shape"][end] for end in ("estimate", "lower", "upper")]
    assert shape == pytest.approx([1.76474, 1.63842, 1.89785], abs=1e-5)
    assert rows["rate"]["posterior_mean"] == pytest.approx(0.00039882, abs=5e-9)
    assert rows["shape"]["maximum_likelihood"] == pytest.approx(1.76670, abs=5e-6)
    assert rows["rate"]["maximum_likelihood"] == pytest.approx(0.000399062, abs=5e-10)


def test_intervals_match_integration_over_both_parameters():
    scores = np.array([3.0, 8, 21, 5, 13, 2, 9, 30])
    rows = fitted(tally_of(scores))
    shape, rate = np.meshgrid(np.geomspace(0.03, 20, 700), np.geomspace(5e-4, 3, 900))
    density = stats.gamma.pdf(scores[:, None, None], shape, scale=1 / rate).prod(axis=0)
    density *= (shape * rate) ** 1e-4 * np.exp(-1e-4 * (shape + rate))
    values = {"shape": shape, "rate": rate, "mean": shape / rate, "sd": shape**0.5 / rate}
    for quantity, value in values.items():
        below = [density[value < rows[quantity][end]].sum() for end in ("lower", "upper")]
        assert np.array(below) / density.sum() == pytest.approx([0.025, 0.975], abs=0.001)
    mean_shape = integrate.trapezoid((density * shape).sum(axis=0)) / density.sum()
    assert rows["shape"]["posterior_mean"] == pytest.approx(mean_shape, rel=1e-4)


def test_close_scores_have_a_shape_in_the_thousands():
    scores = np.array([980, 990, 1000, 1010, 1025])
    row = fitted(tally_of(scores))["shape"]
    shape, gap = row["maximum_likelihood"], np.log(scores.mean()) - np.log(scores).mean()
    assert np.log(shape) - special.digamma(shape) == pytest.approx(gap, rel=1e-7)
    assert 1000 < row["estimate"] < shape < 10_000


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_small_shape_is_found_in_any_unit(unit):
    scores = np.random.default_rng(1).gamma(0.2, size=1000)
    plain, scaled = (fitted(tally_of(scores * factor))["shape"] for factor in (1, unit))
    assert plain["lower"] < 0.2 < plain["upper"] < 0.23
    assert scaled["estimate"] == pytest.approx(plain["estimate"], rel=1e-6)


def test_zeros_are_left_out_and_counted():
    with_zeros, without = (fitted(tally_of(s))["shape"] for s in ([0, 0, 3, 8, 21], [3, 8, 21]))
    assert (with_zeros["n"], with_zeros["zeros_left_out"]) == (3, 2)
    assert with_zeros["estimate"] == pytest.approx(without["estimate"])


@pytest.mark.parametrize(
    ("scores", "status"),
    [([70, 70, 70], "equal scores"), ([5], "too few runs"), ([0, 0], "too few runs")],
)
def test_scores_without_spread_say_so(scores, status):
    row = fitted(tally_of(scores))["shape"]
    assert (row["status"], row["maximum_likelihood"]) == (status, None)
