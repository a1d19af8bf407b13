from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from examples.simulated.make_game import make_game
from runfit.simulate import Obstacle, simulate_runs

COURSE = {"wall": Obstacle(3, 0.05), "pit": Obstacle(1, 0.25), "cone": Obstacle(1, 0.0)}
DEATH_CHANCE = 0.08


def play(rng, spacing):
    """One run, obstacle by obstacle, as the process is described."""
    score = 0
    while True:
        score += rng.poisson(spacing)
        name = ("wall", "wall", "wall", "pit", "cone")[rng.integers(5)]
        if rng.random() < COURSE[name].death_chance:
            return score, name


def test_runs_match_those_played_obstacle_by_obstacle():
    rng = np.random.default_rng(1)
    scores, deaths = zip(*(play(rng, 30) for _ in range(4_000)), strict=True)
    runs = simulate_runs(40_000, spacing=30, obstacles=COURSE, seed=1)
    assert stats.ks_2samp(runs["score"], scores).pvalue > 0.01
    assert (runs["death"] == "pit").mean() == pytest.approx(deaths.count("pit") / 4_000, abs=0.025)
    assert set(runs["death"]) == {"wall", "pit"}


def test_ramp_and_skill_give_the_closed_form_survival():
    runs = simulate_runs(
        50_000, spacing=1e6, obstacles=COURSE, ramp=1.5, skill_variance=0.5, seed=1
    )
    for passed in (1, 5, 30):
        expected = (1 - 0.5 * np.log1p(-DEATH_CHANCE) * passed**1.5) ** -2
        assert (runs["score"] > (passed + 0.5) * 1e6).mean() == pytest.approx(expected, abs=0.007)


def test_a_player_keeps_their_skill():
    players = np.tile(np.arange(2_000), 2)
    runs = simulate_runs(
        4_000, spacing=30, obstacles=COURSE, skill_variance=1, players=players, seed=1
    )
    assert stats.spearmanr(runs["score"][:2_000], runs["score"][2_000:]).statistic > 0.3


def test_the_seed_decides_the_runs():
    first, again, other = (
        simulate_runs(50, spacing=9, obstacles=COURSE, seed=s) for s in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"spacing": 0}, "spacing"),
        ({"skill_variance": -1}, "skill_variance"),
        ({"obstacles": {}}, "able to kill"),
        ({"obstacles": {"wall": Obstacle(1, 1.5)}}, "death chances"),
        ({"players": ["a"]}, "one player per run"),
    ],
)
def test_impossible_games_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        simulate_runs(5, **{"spacing": 9, "obstacles": COURSE, "seed": 1} | change)


def test_the_example_script_reproduces_the_committed_file():
    committed = Path(__file__).parents[1] / "examples/simulated/game.csv"
    assert make_game().write_csv() == committed.read_text()
