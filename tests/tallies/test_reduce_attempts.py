from collections import Counter
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import runfit
from benchmarks.calibration.levels import SMOOTH, play
from benchmarks.calibration.reports import tally_attempts
from runfit.tallies import play as batches
from runfit.tallies import reduce_streaks
from runfit.tallies.streaks import level_names

ATTEMPT = st.tuples(
    st.sampled_from(["2", "10"]), st.sampled_from("12"), st.sampled_from("xy"), st.booleans()
)


@given(st.lists(ATTEMPT, min_size=1))
def test_cells_match_a_plain_count(rows):
    player, level, arm, made = map(list, zip(*rows, strict=True))
    tallies = tally_attempts(made, player=player, level=level, arm=arm)
    names = tallies.players["player"].to_list()
    assert names == sorted(set(player), key=int)
    cells = tallies.cells.select("player", "level", "by:arm", "made", "tries").collect().rows()
    counts = Counter(rows)
    for number, *key, passes, tries in cells:
        own = (names[number], *key)
        assert (passes, tries - passes) == (counts[*own, True], counts[*own, False])
    assert sum(tries for *_, tries in cells) == len(rows)
    assert dict(tallies.group_sizes.select("group", "n").rows()) == Counter(arm)


def test_counts_are_not_expanded():
    counts = {"hits": [18, 5 * 10**8], "at": [45, 10**9], "who": ["a", "b"]}
    tallies = runfit.tally(counts, made="hits", tries="at", player="who")
    assert tallies.overview[:2] == (10**9 + 45, 2)
    assert tallies.attempts.collect().is_empty()
    ability = runfit.estimate_ability(tallies)["ability"].filter(model="separate", player="a")
    assert ability.select("alpha", "beta").row(0) == (19, 28)


def test_attempts_go_by_time_unless_there_is_an_order():
    time = [datetime(2026, 1, day) for day in (3, 1, 2)]
    timed = tally_attempts([1, 0, 0], time=time)
    assert timed.attempts.collect()["made"].to_list() == [False, False, True]
    assert timed.overview[2:] == (date(2026, 1, 1), date(2026, 1, 3))
    ordered = tally_attempts([1, 0, 0], time=time, order=[2.0, 3.0, 1.0])
    assert ordered.attempts.collect()["made"].to_list() == [False, True, False]


@pytest.mark.parametrize(
    ("met", "expected"),
    [
        (["10", "2", "1"], ["1", "2", "10"]),
        (["1-10", "2-1", "1-9"], ["1-9", "1-10", "2-1"]),
        (["Level 10", "Level 9"], ["Level 9", "Level 10"]),
        (["Forest 1", "Forest 2", "Cave 1"], ["Forest 1", "Forest 2", "Cave 1"]),
        (["Tutorial", "1", None, "2", "Boss"], ["Tutorial", "1", "2", "Boss"]),
    ],
)
def test_the_order_of_levels(met, expected):
    assert level_names(tally_attempts([1] * len(met), level=met).cells) == expected


def test_named_levels_are_ordered_from_players_under_way():
    rng = np.random.default_rng(1)
    names = rng.permutation([first + second for first in "abcde" for second in "uvwxyz"])
    played = play(rng, SMOOTH, 600, under_way=True, most=4)
    tallies = tally_attempts(**played | {"level": names[played["level"] - 1]})
    assert level_names(tallies.cells) == list(names)


def test_batches_give_the_same_tallies_and_large_data_keep_whole_players(monkeypatch):
    played = play(np.random.default_rng(2), SMOOTH, 60, days=9)
    played["session"] = played["time"].astype("datetime64[D]").astype(int)
    whole = tally_attempts(**played)
    monkeypatch.setattr(batches, "MOST_AT_ONCE", 400)
    monkeypatch.setattr(reduce_streaks, "MOST_ATTEMPTS", len(played["made"]) // 2 + 1)
    parts = tally_attempts(**played)
    for name in ("players", "sessions", "lengths", "cells"):
        assert getattr(parts, name).lazy().collect().equals(getattr(whole, name).lazy().collect())
    kept = whole.attempts.filter(pl.col("player") % 2 == 0)
    assert parts.attempts.collect().equals(kept.collect())
