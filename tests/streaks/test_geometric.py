import numpy as np
import polars as pl
import pytest
from streak_support import arrangements, attempts_of, streaks_of

from examples.simulated.make_shots import list_streaks, simulate_attempts
from runfit.analyses.streaks import geometric
from runfit.analyses.streaks.geometric import check_geometric


def result(tallies):
    return check_geometric(tallies)["geometric_test"].row(0, named=True)


def test_cells_are_one_multinomial_with_an_open_tail():
    cells = check_geometric(streaks_of([3, 1, 2, 5]))["streak_lengths"]
    assert cells.select("length", "up_to", "observed").rows()[-2:] == [(4, 4, 0), (5, None, 1)]
    splits = np.array([[len(run) for run in each.split("0")] for each in arrangements(7, 10)])
    expected = np.bincount(splits.clip(max=4).ravel()) / len(splits)
    assert cells["expected"].to_numpy() == pytest.approx(expected)
    assert cells["expected"].sum() == pytest.approx(cells["observed"].sum())


def test_mixed_abilities_pass_only_when_the_players_are_named():
    shots = simulate_attempts([0.2, 0.8] * 10, 200, seed=1)
    assert result(attempts_of(shots["made"], player=shots["player"]))["p_value"] > 0.05
    assert (
        result(streaks_of(list_streaks(shots, zeros_recorded=True)["length"], zeros_recorded=True))[
            "p_value"
        ]
        < 1e-6
    )
    assert "changes in the course of play" in result(attempts_of(shots["made"]))["reason"]


@pytest.mark.parametrize(("attempts", "method"), [(500, "shuffles"), (5_000, "chi-square")])
def test_streaky_play_is_found(attempts, method):
    test = result(attempts_of(simulate_attempts([0.5], attempts, hot_hand=0.3, seed=1)["made"]))
    assert test["p_value"] < 0.01
    assert test["method"] == method


@pytest.mark.parametrize("tiring", [False, True])
def test_a_limit_on_length_is_told_from_a_falling_chance(tiring):
    rng = np.random.default_rng(1)
    length = 1 + rng.poisson(1.5, 12_000) if tiring else rng.geometric(0.4, 12_000)
    player = (np.arange(12_000) // 6).astype(str)
    test = result(streaks_of(length.clip(max=4), unfinished=length >= 4, player=player))
    assert test["method"] == "hazards"
    assert (test["p_value"] < 0.01) == tiring


@pytest.mark.parametrize("ability", [0.1, 0.5, 0.99])
def test_chi_square_is_within_two_points_of_sampling_where_it_takes_over(ability, monkeypatch):
    monkeypatch.setattr(geometric, "SAMPLES", 9_999)
    tallies = streaks_of(np.random.default_rng(1).geometric(1 - ability, 1_001))
    approximate = result(tallies)
    monkeypatch.setattr(geometric, "MOST_SAMPLED", 2_000)
    monkeypatch.setattr(geometric, "_SMALL_CELL", 20.0)
    sampled = result(tallies)
    assert (approximate["method"], sampled["method"]) == ("chi-square", "shuffles")
    assert approximate["p_value"] == pytest.approx(sampled["p_value"], abs=0.02)


@pytest.mark.parametrize(
    "tallies",
    [attempts_of("1111"), attempts_of("0000"), streaks_of([9]), streaks_of([4], unfinished=[True])],
)
def test_nothing_to_test_gives_a_reason(tallies):
    test = check_geometric(tallies)["geometric_test"]
    assert test.select(pl.col("p_value").is_null() & pl.col("reason").is_not_null()).item()
