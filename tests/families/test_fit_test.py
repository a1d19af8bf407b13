import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration.families import dagum, study
from benchmarks.calibration.populations import misses
from runfit.families.catalogue import FAMILIES
from runfit.families.fit_intervals import recorded_percentiles
from runfit.families.fit_test import refitted_test, textbook_p_value
from runfit.families.fitting import fit_family
from runfit.inference.survival import product_limits
from runfit.inference.tally import Tally


def gamma_test(tally, samples=999, **options):
    fit = fit_family(FAMILIES["gamma"], tally)
    return refitted_test(fit, samples, np.random.default_rng(0), **options)


@pytest.mark.parametrize(("index", "statistic"), [(0, "ks"), (1, "ad")])
@pytest.mark.parametrize("runs", [30, 200])
def test_agrees_with_scipys_full_refits_of_every_score(index, statistic, runs):
    scores = np.random.default_rng(5).weibull(1.5, runs)
    peer = stats.goodness_of_fit(
        stats.gamma, scores, known_params={"loc": 0}, statistic=statistic, n_mc_samples=1999, rng=1
    )
    test = gamma_test(Tally.of(scores), 1999)
    assert test.statistics[index] == pytest.approx(peer.statistic, rel=1e-4)
    assert test.p_values[index] == pytest.approx(peer.pvalue, abs=0.05)


def test_the_distance_of_rounded_scores_compares_both_sides_of_each_jump():
    scores = np.random.default_rng(1).gamma(1.8, 400, 500).round(-2)
    fit = fit_family(FAMILIES["gamma"], Tally.of(scores))
    found = fit.model.at(fit.point).parameters()
    edges = np.arange(50, scores.max() + 100, 100)
    fitted = stats.gamma.cdf(edges, found["shape"], scale=1 / found["rate"])
    distance = np.abs((scores[:, None] < edges).mean(axis=0) - fitted).max()
    assert gamma_test(Tally.of(scores)).statistics[0] == pytest.approx(distance)


@pytest.mark.parametrize(("distance", "n"), [(0.3, 20), (0.05, 1208), (0.02, 1208), (0.005, 10**5)])
def test_textbook_p_value(distance, n):
    assert textbook_p_value(distance, n) == pytest.approx(stats.kstwo.sf(distance, n), abs=1e-3)


def test_product_limits_by_hand():
    alive, followed = product_limits(np.array([1, 0, 1, 1]), np.array([0, 1, 1, 0]))
    np.testing.assert_allclose(alive, [1, 4 / 5, 4 / 5, 8 / 15, 0])
    np.testing.assert_allclose(followed, [1, 1, 3 / 4, 3 / 8, 3 / 8])


@pytest.mark.parametrize("censored", [False, True])
def test_a_wrong_family_is_rejected(censored):
    rng = np.random.default_rng(2)
    scores, quits = dagum(rng, 6000), rng.exponential(15_000 if censored else 1e12, 6000)
    tally = Tally.of(np.rint(np.minimum(scores, quits)), censored=quits < scores)
    assert max(gamma_test(tally).p_values) <= 0.005


def test_a_sequential_test_stops_early_only_for_a_good_fit():
    quantiles = stats.gamma.ppf((np.arange(200) + 0.5) / 200, 2)
    assert gamma_test(Tally.of(quantiles), 199, sequential=True).samples < 60
    assert gamma_test(Tally.of(np.exp(quantiles)), 199, sequential=True).samples == 199


@pytest.mark.parametrize("share", [0.5, 0.9, 0.99])
def test_recorded_percentiles_equal_scipys_quantile_test(share):
    scores = np.random.default_rng(4).lognormal(size=300)
    peer = stats.quantile_test(scores, p=share).confidence_interval()
    found = recorded_percentiles(Tally.of(scores), np.array([share]), None)[0]
    np.testing.assert_allclose(found, [np.quantile(scores, share, method="inverted_cdf"), *peer])


def test_quick_calibration():
    rows = study(60, seed=1)
    assert not misses(rows)
    assert 0.03 <= np.mean([row["value"] for row in rows if "rejects" in row["measure"]]) <= 0.07
