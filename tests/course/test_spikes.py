import numpy as np
import pytest

from runfit.analyses.course.hazard import Course
from runfit.analyses.course.spikes import find_spikes
from runfit.inference.panel import Panel
from runfit.inference.tally import Tally


@pytest.fixture
def score():
    """Exponential scores, and then 40 that end at 300."""
    return np.append(np.random.default_rng(0).exponential(1000, 2000), np.full(40, 300.0))


def spikes_at(tally, panel=None):
    course = Course.of(tally)
    return [course.values[spike.cells[1]] for spike in find_spikes(course, 0.01, panel)]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_ties_among_unrounded_scores_are_a_spike_in_any_unit(score, scale):
    assert spikes_at(Tally.of(score * scale, resolution=0)) == pytest.approx([300 * scale], 0.01)


@pytest.mark.parametrize("ending", ["censored", "won"])
def test_quits_and_wins_are_no_spike(score, ending):
    assert spikes_at(Tally.of(score, **{ending: score == 300})) == []


def test_one_players_habit_is_no_spike(score):
    flags, player = np.zeros(len(score), bool), np.arange(len(score)) % 200

    def found(player):
        panel = Panel(score.round(), flags, flags, player, np.ones(len(score)))
        return spikes_at(Tally.of(score.round()), panel)

    assert found(player) == [300]
    assert found(np.where(score == 300, 0, player)) == []


def test_a_resolution_stops_points_in_steps_from_being_spikes():
    rng = np.random.default_rng(0)
    score = 10 * np.rint(rng.exponential(20, 20_000)) + (rng.random(20_000) < 0.1)
    assert len(spikes_at(Tally.of(score))) >= 10
    assert spikes_at(Tally.of(score, resolution=10)) == []
