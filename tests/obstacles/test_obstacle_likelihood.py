"""References are plain sums of SciPy's Poisson probabilities over every number of obstacles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from runfit.analyses.obstacles.endings import Course, Endings
from runfit.analyses.obstacles.risk import Risk
from runfit.analyses.obstacles.search import finish, search, tune
from runfit.inference.tally import Tally
from runfit.simulate import Obstacle, simulate_runs


def simulated(runs, spacing, chance, seed=1):
    obstacles = {"wall": Obstacle(1, chance)}
    return simulate_runs(runs, spacing=spacing, obstacles=obstacles, seed=seed)["score"].to_numpy()


def plain_sums(spacing, scale, ramp=1.0, variance=1e-12):
    """The chance of each score and of exceeding it."""
    met = np.arange(int(40 * scale / spacing) + 50)
    passes = np.exp(-np.log1p(variance * (met * spacing / scale) ** ramp) / variance)
    fatal, means = -np.diff(passes), met[1:] * spacing
    return (
        lambda scores: stats.poisson.pmf(scores[:, None], means) @ fatal,
        lambda scores: stats.poisson.sf(scores[:, None], means) @ fatal + passes[-1],
    )


@pytest.mark.parametrize("extension", [(), (1.8, 0.5), (0.7, 0.0001)])
@pytest.mark.parametrize(("spacing", "scale"), [(0.25, 6), (3, 700), (40, 2_000), (900, 9_000)])
def test_the_likelihood_equals_the_plain_sums(spacing, scale, extension):
    scores = np.unique(simulated(60, spacing, spacing / scale))
    floor, quit_early = scores[5], np.arange(len(scores)) % 3 == 1
    scores, quit_early = scores[5:], quit_early[5:]
    mass, exceeds = plain_sums(spacing, scale, *extension)
    expected = np.r_[mass(scores[~quit_early]), exceeds(scores[quit_early])]
    expected /= exceeds(np.array([floor - 1]))
    tally = Tally.of(scores, censored=quit_early, resolution=1, min_score=floor)
    risk = Risk(*np.array([scale, *extension], dtype=float)[:, None])
    terms = Course.of(Endings.of(tally, 1), spacing).terms(risk)
    np.testing.assert_allclose(terms, np.log(expected), atol=1e-5)


@pytest.mark.parametrize("spacing", [7, 130, 900])
def test_rounded_scores_get_the_chance_of_their_interval(spacing):
    scores = np.unique(np.rint(simulated(200, spacing, spacing / 4_000) / 100) * 100)
    _, exceeds = plain_sums(spacing, 4_000)
    terms = Course.of(Endings.of(Tally.of(scores), 1), spacing).terms(Risk(np.array([4e3])))
    np.testing.assert_allclose(
        terms, np.log(exceeds(scores - 51) - exceeds(scores + 49)), atol=2e-3
    )


@given(st.floats(0.25, 300), st.floats(100, 400), st.floats(1, 3), st.floats(0, 2))
def test_chances_add_up_to_one(spacing, scale, ramp, variance):
    scores = np.arange(1_501)
    tally = Tally.of(np.r_[scores, 1_500], censored=np.arange(1_502) > 1_500)
    risk = Risk(*np.array([[scale], [ramp], [variance]]))
    assert logsumexp(Course.of(Endings.of(tally, 1), spacing).terms(risk)) == pytest.approx(
        0, abs=1e-5
    )


def test_canabalt_has_the_known_peaks(canabalt):
    """Reference values come from a direct sum on a grid of spacings."""
    found = [peak.distance for peak in search(canabalt.overall()).constant]
    assert found[0] == pytest.approx(101.45, abs=0.05)
    for spacing in (20.75, 26, 35, 55, 92):
        assert min(abs(np.array(found) - spacing)) < 0.5


@pytest.mark.parametrize(("spacing", "chance"), [(12, 0.1), (45, 0.02), (300, 0.004)])
def test_no_spacing_on_a_dense_grid_beats_the_search(spacing, chance):
    tally = Tally.of(simulated(80, spacing, chance))
    best, endings = finish(search(tally).constant[0], tally), Endings.of(tally, 1)
    grid = np.geomspace(3, 600, 700)
    assert best.log_likelihood > max(tune(endings, at).log_likelihood for at in grid) - 0.02
