import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streak_support import attempts_of, count_transitions, streaks_of

from examples.simulated.make_shots import list_streaks, simulate_attempts
from runfit.errors import InputError
from runfit.storage import read_tallies, write_tallies
from runfit.tallies.reduce_streaks import tally_streaks
from runfit.tallies.streaks import TRANSITIONS


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xy"), st.booleans()), min_size=1))
def test_interleaved_players_and_sessions_match_a_plain_count(rows):
    player, session, made = map(list, zip(*rows, strict=True))
    tallies = attempts_of(made, player=player, session=session)
    for own in tallies.players.iter_rows(named=True):
        sessions = [
            "".join("01"[hit] for *key, hit in rows if key == [own["player"], at]) for at in "xy"
        ]
        runs = [len(run) for each in sessions for run in each.split("0")]
        assert (own["hits"], own["longest"]) == (sum(runs), max(runs))
        assert own["runs"] == np.count_nonzero(runs)
        assert own["open_runs"] == sum(each.endswith("1") for each in sessions)
        for k in (1, 2, 3):
            assert [own[f"{name}_{k}"] for name in TRANSITIONS] == count_transitions(sessions, k)
    assert tallies.lengths["streaks"].sum() == tallies.blocks["streaks"].sum()


def test_order_sorts_attempts_and_ties_keep_file_order():
    assert attempts_of("10101", order=[1.0, 9.0, 2.0, 2.0, 2.0]).players["longest"].item() == 2


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_blank_labels_and_a_player_called_all(kind):
    player = pl.Series(["zoe", None, "all", "all (player)"], dtype=kind)
    tallies = attempts_of("1011", player=player, session=pl.Series([None] * 4, dtype=kind))
    assert tallies.labels.to_list() == ["(missing)", "all (player)'", "all (player)", "zoe", "all"]
    assert tallies.column("hits").tolist() == [0, 1, 1, 1, 3]


def test_an_unfinished_streak_joins_the_same_players_next():
    tallies = streaks_of([3, 2, 4, 6], unfinished=[True, None, True, False], player=list("aaab"))
    assert tallies.lengths.rows() == [(3, 1), (5, 1)]
    assert tallies.interrupted == 1


@pytest.mark.parametrize("players", [None, 10, 1_001])
def test_one_stray_zero_stops_and_names_the_setting(players):
    lengths = [*np.random.default_rng(1).geometric(0.5, 1_000), 0]
    columns = {"player": [str(at % players) for at in range(1_001)]} if players else {}
    with pytest.raises(InputError, match=r"1 zero among 1,001 streaks.*`zeros_recorded: true`"):
        streaks_of(lengths, **columns)
    tallies = streaks_of(lengths, zeros_recorded=False, **columns)
    hits, misses = tallies.column("hits")[-1], tallies.column("misses")[-1]
    assert hits / (hits + misses) == pytest.approx(0.5, abs=0.02)
    assert tallies.zeros_dropped == 1


def test_far_too_many_zeros_stop_too():
    with pytest.raises(InputError, match="zeros_recorded"):
        streaks_of([0] * 900 + [20] * 100)
    assert streaks_of([0] * 900 + [20] * 100, zeros_recorded=True).zeros_recorded


@pytest.mark.parametrize("abilities", [[0.5], [0.97], [0.05], np.linspace(0.1, 0.9, 300)])
def test_one_length_per_miss_is_recognised(abilities):
    for seed in range(5):
        shots = simulate_attempts(abilities, 3_000 // len(abilities), sessions=3, seed=seed)
        rows = list_streaks(shots, zeros_recorded=True)
        assert tally_streaks(rows.lazy(), kind="streaks").zeros_recorded


def test_the_convention_of_short_lists():
    assert not streaks_of([3, 1, 2, 5]).zeros_recorded
    assert streaks_of([0, 3, 1, 0, 0, 2, 0, 5]).zeros_recorded
    assert streaks_of([0, 0]).zeros_recorded
    with pytest.raises(InputError, match="zeros_recorded"):
        streaks_of([0, 0], zeros_recorded=False)
    with pytest.raises(InputError, match=r"none of the streaks is finished.*zeros_recorded"):
        streaks_of([0, 4], unfinished=[True, True])


def test_no_rows_is_a_clear_error():
    with pytest.raises(InputError, match="no streaks"):
        streaks_of(pl.Series([], dtype=pl.Int64))


def test_tallies_survive_storage(tmp_path):
    tallies = streaks_of([3, 2, 4], unfinished=[True, False, False])
    write_tallies(tallies, tmp_path / "tallies")
    for name, value in vars(read_tallies(tmp_path / "tallies")).items():
        original = getattr(tallies, name)
        if isinstance(value, pl.DataFrame | pl.LazyFrame):
            assert value.lazy().collect().equals(original.lazy().collect())
        else:
            assert value == original
