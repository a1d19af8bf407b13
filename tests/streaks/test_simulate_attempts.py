from pathlib import Path

import polars as pl
import pytest

from examples.simulated.make_shots import list_streaks, make_shots, simulate_attempts


def test_the_rate_and_the_hot_hand_are_as_asked():
    made = simulate_attempts([0.3], 100_000, hot_hand=0.2, seed=1)["made"].to_numpy()
    assert made.mean() == pytest.approx(0.3, abs=0.01)
    assert made[1:][made[:-1]].mean() - made[1:][~made[:-1]].mean() == pytest.approx(0.2, abs=0.01)


def test_streaks_stop_at_a_sessions_end():
    made = [each == "1" for each in "011011001"]
    shots = pl.DataFrame({"player": "a", "session": list("111112222"), "made": made})
    assert list_streaks(shots).drop("player").rows() == [
        (2, False),
        (1, True),
        (1, False),
        (1, True),
    ]
    assert list_streaks(shots, zeros_recorded=True)["length"].to_list() == [0, 2, 1, 1, 0, 1]


@pytest.mark.parametrize(("abilities", "attempts"), [([1.2], 5), ([0.5], 0), ([], 5)])
def test_impossible_players_are_refused(abilities, attempts):
    with pytest.raises(ValueError, match="must"):
        simulate_attempts(abilities, attempts, seed=1)


def test_the_example_script_reproduces_the_committed_file():
    committed = Path(__file__).parents[2] / "examples/simulated/shots.csv"
    assert make_shots().write_csv() == committed.read_text()
