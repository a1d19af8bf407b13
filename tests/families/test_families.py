"""Reference values come from scipy.stats, which shares no formula with runfit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from runfit.families.catalogue import FAMILIES
from runfit.families.fitting import Fit, Member, fit_family
from runfit.families.likelihood import Likelihood
from runfit.inference.optimise import maximise
from runfit.inference.tally import Tally

# Working parameters, and the SciPy distribution with the published ones.
PEERS = {
    "poisson": ((30,), lambda mean: stats.poisson(mean)),
    "exponential": ((30,), lambda mean: stats.expon(scale=mean)),
    "gamma": ((30, 1.7), lambda shape, rate: stats.gamma(shape, scale=1 / rate)),
    "weibull": ((30, 1.3), lambda shape, scale: stats.weibull_min(shape, scale=scale)),
    "lognormal": ((30, 0.8), lambda sigma, scale: stats.lognorm(sigma, scale=scale)),
    "loglogistic": ((30, 2.2), lambda c, scale: stats.fisk(c, scale=scale)),
    "dagum": ((30, 2.8, 0.6), lambda c, d, scale: stats.burr(c, d, scale=scale)),
    "burr12": ((30, 1.9, 1.9), lambda c, d, scale: stats.burr12(c, d, scale=scale)),
    "lomax": ((30, 2.5), lambda shape, scale: stats.lomax(shape, scale=scale)),
    "pareto": ((9.5, 1.5), lambda shape, minimum: stats.pareto(shape, scale=minimum)),
    "negative_binomial": ((30, 1.7), lambda size, mean: stats.nbinom(size, size / (size + mean))),
    "beta_negative_binomial": (
        (30, 2, 4.5),
        lambda r, alpha, beta: stats.betanbinom(r, alpha, beta),
    ),
}


def member_and_peer(name):
    working, peer = PEERS[name]
    member = Member(FAMILIES[name], tuple(np.array([float(value)]) for value in working), 1.0)
    return member, peer(**{key: float(value) for key, value in member.parameters().items()})


def simulate(name, n, seed=1):
    return np.rint(member_and_peer(name)[1].rvs(n, random_state=seed))


@pytest.mark.parametrize("name", FAMILIES)
def test_formulas_agree_with_scipy(name):
    member, peer = member_and_peer(name)
    scores = np.array([1.0, 2, 10, 31, 77, 400, 1500])
    if FAMILIES[name].discrete:
        masses = peer.logpmf(np.arange(200_000))
        density = masses[scores.astype(int)]
        survival = np.logaddexp.accumulate(masses[::-1])[::-1][scores.astype(int)]
    else:
        density, survival = peer.logpdf(scores), peer.logsf(scores)
    np.testing.assert_allclose(member.log_density(scores), density, rtol=1e-9)
    np.testing.assert_allclose(member.log_survival(scores), survival, rtol=1e-5, atol=1e-7)


def test_likelihood_with_rounding_zeros_censoring_and_wins():
    member, peer = member_and_peer("gamma")
    scores, censored = np.array([0, 0, 10, 20, 20, 90]), np.array([0, 0, 0, 0, 1, 1], dtype=bool)
    tally = Tally.of(scores, censored=censored, won=scores == 10)
    chances = np.where(censored, peer.sf(scores + 5), peer.cdf(scores + 5) - peer.cdf(scores - 5))
    assert Likelihood.of(tally)(member) == pytest.approx(np.log(chances).sum())


def test_likelihood_is_conditional_on_the_floor():
    member, peer = member_and_peer("negative_binomial")
    tally = Tally.of([12, 13, 40], min_score=11.2)
    expected = (peer.logpmf([12, 13, 40]) - peer.logsf(11)).sum()
    assert Likelihood.of(tally, discrete=True)(member) == pytest.approx(expected)


def test_shortcuts_move_the_log_likelihood_by_under_a_tenth():
    """Narrow intervals use their middle, and thousands of censored scores are pooled."""
    member, peer = member_and_peer("gamma")
    rng = np.random.default_rng(0)
    scores, censored = peer.rvs(50_000, rng).round(2), rng.uniform(size=50_000) < 0.3
    ending = peer.sf(scores - 0.005) - peer.sf(scores + 0.005)
    exact = np.log(np.where(censored, peer.sf(scores + 0.005), ending)).sum()
    assert Likelihood.of(Tally.of(scores, censored=censored))(member) == pytest.approx(
        exact, abs=0.1
    )


@pytest.mark.parametrize(("peak", "link"), [([0.5, -1], 1), ([2, 2.5], 1), ([9, 0], 0)])
def test_maximise_finds_the_peak_within_bounds(peak, link):
    def hill(points):
        offsets = points - peak
        return -np.cosh(offsets).sum(axis=-1) - link * np.cosh(offsets[:, 1] - offsets[:, 0])

    found = maximise(hill, np.zeros(2), 3.0)
    assert found.converged
    np.testing.assert_allclose(found.point, np.minimum(peak, 3), atol=1e-5)
    if link:
        np.testing.assert_allclose(found.curvature, [[2, -1], [-1, 2]], atol=1e-3)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("recording", ["complete", "censored", "floor"])
def test_fits_recover_the_truth(name, recording):
    scores = simulate(name, 20_000)
    tally = Tally.of(scores)
    if recording == "censored":
        quits = simulate(name, 20_000, seed=2) * (1.1 if name == "poisson" else 1.8) // 1
        tally = Tally.of(np.minimum(scores, quits), censored=quits < scores)
        assert 0.2 < tally.censored.sum() / tally.n < 0.4
    if recording == "floor":
        floor = np.quantile(scores, 0.2)
        tally = Tally.of(scores[scores >= floor], min_score=floor)
    fit = fit_family(FAMILIES[name], tally)
    assert fit.status == "ok"
    truth = np.log(np.divide(PEERS[name][0], fit.model.origin)) / fit.model.units
    error = fit.point - truth[-fit.model.size :]
    assert error @ np.linalg.solve(fit.covariance, error) < stats.chi2.isf(1e-3, len(error))


@pytest.mark.parametrize("name", FAMILIES)
def test_quantiles_invert_the_distribution(name):
    fit = fit_family(FAMILIES[name], Tally.of(simulate(name, 2_000)))
    found = {key: float(value) for key, value in fit.model.at(fit.point).parameters().items()}
    shares = np.array([0.01, 0.5, 0.999])
    peer = PEERS[name][1](**found)
    if FAMILIES[name].discrete:
        k = np.arange(5_000)
        if name == "beta_negative_binomial":  # SciPy wants a whole r
            cumulative = np.exp(fit.model.at(fit.point).log_density(k * 1.0)).cumsum()
        else:
            cumulative = peer.cdf(k)
        assert list(fit.quantiles(shares)) == list(np.searchsorted(cumulative, shares))
    else:
        np.testing.assert_allclose(fit.quantiles(shares), peer.ppf(shares), rtol=1e-7)


def gamma_shape(tally):
    fit = fit_family(FAMILIES["gamma"], tally)
    return float(fit.model.at(fit.point).parameters()["shape"])


def test_a_shape_in_the_thousands_solves_the_likelihood_equation():
    scores = [980, 990, 1000, 1010, 1025]
    expected = stats.gamma.fit(scores, floc=0)[0]
    assert expected > 1000
    assert gamma_shape(Tally.of(scores, resolution=0)) == pytest.approx(expected, rel=1e-5)
    assert gamma_shape(Tally.of(scores)) == pytest.approx(expected, rel=0.02)


def test_a_small_shape():
    scores = np.random.default_rng(3).gamma(0.2, 1, 1000)
    assert gamma_shape(Tally.of(scores)) == pytest.approx(stats.gamma.fit(scores, floc=0)[0], 1e-4)
    assert gamma_shape(Tally.of(scores)) == pytest.approx(0.2, abs=0.02)


def test_zeros_are_modelled_as_they_are():
    scores = np.array([0, 0, 3, 8, 21])
    data = stats.CensoredData(interval=np.column_stack([(scores - 0.5).clip(0), scores + 0.5]))
    assert gamma_shape(Tally.of(scores)) == pytest.approx(stats.gamma.fit(data, floc=0)[0], 1e-3)


@given(st.lists(st.integers(0, 10**6), min_size=4, max_size=30))
def test_a_family_fits_at_least_as_well_as_one_that_it_contains(scores):
    fits = {
        name: fit_family(FAMILIES[name], Tally.of(scores))
        for name in ("exponential", "gamma", "weibull", "loglogistic", "dagum", "burr12")
    }
    pairs = [
        ("gamma", "exponential"),
        ("weibull", "exponential"),
        ("dagum", "loglogistic"),
        ("burr12", "loglogistic"),
    ]
    for wider, narrower in pairs:
        if isinstance(fits[wider], Fit) and isinstance(fits[narrower], Fit):
            assert fits[wider].log_likelihood > fits[narrower].log_likelihood - 1e-3
