from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import tally_of

from runfit.inference.tally import common_step
from runfit.tallies import cells, counting, crosstab, runs, sampling


@given(
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc"), st.integers(0, 5)), min_size=1)
)
def test_tallies_agree_with_the_rows(rows):
    score, device, player = map(np.array, zip(*rows, strict=True))
    tallies = tally_of(score, device=device, player=player)
    solo = tallies.by_group("device", solo=True)
    for label, tally in tallies.by_group("device").items():
        own = score[device == label]
        assert np.repeat(tally.values, tally.counts).tolist() == sorted(own)
        row = tallies.moments.filter(grouping="device", group=label).row(0, named=True)
        assert (row["mean"], row["variance"]) == pytest.approx((own.mean(), own.var()))
        assert solo[label].n == len(set(player[device == label]))
    assert tallies.extremes["score"].to_list() == sorted(score, reverse=True)


@pytest.mark.parametrize(
    ("values", "step"),
    [
        ([0, 300, 1200], 300),
        ([0.021, 0.028], 0.007),
        ([70], 1),
        ([0.1, 0.25], 0.05),
        ([np.pi, np.e], 0),
    ],
)
def test_common_step(values, step):
    assert common_step(np.array(values, float)) == pytest.approx(step)


@pytest.mark.parametrize("decimals", [0, 2, None])
@pytest.mark.parametrize("streamed", [False, True])
def test_bins_hold_their_scores_within_the_stated_bounds(monkeypatch, decimals, streamed):
    if streamed:
        monkeypatch.setattr(cells, "MOST_EXACT_ROWS", 1000)
    score = np.random.default_rng(1).lognormal(10, 1.5, 60_000)
    score = np.sort(score if decimals is None else score.round(decimals))
    tallies = tally_of(score)
    tally = tallies.overall()
    assert tally.binned
    lower, value, upper = (
        np.repeat(x, tally.counts) for x in (tally.lower, tally.values, tally.upper)
    )
    assert np.all((lower <= score) & (score <= upper))
    assert np.all(tally.upper[:-1] <= tally.lower[1:] * (1 + 1e-12))
    assert np.abs(value / score - 1).max() <= 2**-10
    moments = tallies.moments.row(0, named=True)
    assert moments["mean"] == pytest.approx(score.mean(), rel=2**-16 if streamed else 1e-12)
    assert moments["highest"] == score[-1]


def test_a_sample_of_players_gives_the_design_effect_of_all_runs(monkeypatch):
    rng = np.random.default_rng(2)
    player = np.repeat(np.arange(6000), np.where(np.arange(6000) < 600, 100, 5))
    score = 100 + 5 * rng.normal(size=6000)[player] + 5 * rng.normal(size=len(player))
    centred = score - score.mean()
    by_player = np.sum(np.bincount(player, centred) ** 2) / np.sum(centred**2)
    monkeypatch.setattr(sampling, "SAMPLE_RUNS", 15_000)
    tallies = tally_of(score, player=player)
    panel = tallies.panel()
    assert len(panel.score) == pytest.approx(15_000, rel=0.1)
    assert panel.design_effect(panel.score) == pytest.approx(by_player, rel=0.15)
    assert tallies.overall(solo=True).n == 6000


def test_the_seed_picks_each_of_a_players_runs_equally_often():
    score = np.tile([1, 1, 1, 2], 4000)
    player = np.repeat(np.arange(4000), 4)
    first, second = (
        tally_of(score, player=player, seed=seed).overall(solo=True) for seed in (1, 2)
    )
    assert first.counts[1] == pytest.approx(1000, abs=100)
    assert first.counts[1] != second.counts[1]


def test_runs_without_a_player_are_not_one_player():
    assert tally_of([1, 2, 3, 4], player=["a", "a", None, None]).overall(solo=True).n == 3


def frame(tallies, name):
    return getattr(tallies, name).lazy().collect()


def simulated(n, seed):
    rng = np.random.default_rng(seed)
    player = pl.Series((60 * rng.random(n) ** 4).astype(int)).cast(pl.String)
    time = pl.Series(np.datetime64("2026-01-01", "us") + rng.integers(0, 99, n) * 3600 * 10**6)
    return {
        "score": 1e5 + rng.geometric(0.05, n) / 8,
        "cause": rng.choice(["wall", "pit", "saw"], n),
        "device": rng.choice(["phone", "pad"], n),
        "player": player.set(pl.Series(rng.random(n) < 0.05), None),
        "time": time.scatter(np.flatnonzero(rng.random(n) < 0.05), None),
        "won": rng.random(n) < 0.1,
        "censored": rng.random(n) < 0.1,
    }


@settings(max_examples=10)
@given(st.integers(0, 999), st.sets(st.sampled_from(["player", "time", "won", "censored"])))
def test_counting_in_slices_gives_the_same_tallies(seed, absent):
    columns = {name: each for name, each in simulated(900, seed).items() if name not in absent}
    with (
        patch.object(sampling, "SAMPLE_RUNS", 120),
        patch.object(cells, "MOST_EXACT_ROWS", 500),
        patch.object(crosstab, "_LARGEST_TABLE", 0),
    ):
        whole = tally_of(**columns)
        with patch.object(counting, "SLICE_ROWS", 200 + seed // 2):
            sliced = tally_of(**columns)
    for name in ("counts", "solo", "moments", "crossed", "days", "extremes", "sample"):
        assert frame(whole, name).equals(frame(sliced, name)), name


@settings(max_examples=5)
@given(st.integers(0, 999), st.sets(st.sampled_from(["player", "device", "won", "censored"])))
def test_one_table_of_all_labels_counts_as_a_pass_for_each_does(seed, absent):
    columns = {name: each for name, each in simulated(900, seed).items() if name not in absent}
    with patch.object(cells, "MOST_EXACT_ROWS", 500):
        together = tally_of(**columns)
        with patch.object(crosstab, "_LARGEST_TABLE", 0):
            apart = tally_of(**columns)
    for name in ("counts", "solo", "moments", "crossed"):
        assert frame(together, name).equals(frame(apart, name)), name


@settings(max_examples=5)
@given(st.integers(0, 999))
def test_sorting_counts_as_hashing_does(seed):
    hashed = tally_of(**simulated(900, seed))
    with patch.object(cells, "MOST_HASHED", 0):
        by_sorting = tally_of(**simulated(900, seed))
    for name in ("counts", "solo", "moments", "extremes"):
        assert frame(hashed, name).equals(frame(by_sorting, name)), name


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_runs_are_numbered_in_order_of_play(seed):
    columns = simulated(300, seed) | {"score": np.arange(300)}
    with patch.object(runs, "_SORTED_AT_ONCE", 20 + seed // 2):
        tallies = tally_of(**columns)
    rows = pl.DataFrame(columns).with_row_index()
    found = tallies.runs.collect()
    expected = (
        rows.sort("time", "index", nulls_last=True)
        .with_columns(number=pl.col("player").cum_count().over("player").clip(1))
        .sort("index")
    )
    assert found.equals(found.sort("player", "number"))
    found = found.sort("score")
    assert found["number"].to_list() == expected["number"].to_list()
    assert found["day"].to_list() == rows["time"].dt.date().to_list()
    assert found["by:device"].to_list() == rows["device"].to_list()
    named = rows["player"].drop_nulls().n_unique()
    assert (tallies.named_players, found["player"].n_unique()) == (
        named,
        named + rows["player"].null_count(),
    )
    assert (
        found.with_columns(name=rows["player"]).n_unique(["player", "name"])
        == found["player"].max() + 1
    )


@given(st.lists(st.sampled_from([0, 1, 2, 2**63, 2**63 + 1, 2**64 - 1]), min_size=1))
def test_keys_that_differ_in_their_last_bits_alone_are_still_told_apart(keys):
    order = runs._order(np.array(keys, np.uint64))
    assert order.tolist() == sorted(range(len(keys)), key=keys.__getitem__)


@pytest.mark.parametrize("players", [1, 400])
def test_past_the_limit_whole_players_are_kept_and_every_run_is_counted(monkeypatch, players):
    monkeypatch.setattr(runs, "MOST_RUNS", 1000)
    monkeypatch.setattr(runs, "FEWEST_PLAYERS", 10)
    tallies = tally_of(np.arange(4000), player=np.arange(4000) % players)
    kept = tallies.runs.collect()
    assert (tallies.overall().n, tallies.named_players) == (4000, players)
    assert 700 < kept.height <= 1100
    assert (kept["number"] == kept["score"] // players + 1).all()


def test_scores_that_agree_at_the_resolution_are_tied():
    tallies = tally_of(
        [0.1, 0.3, 0.1 + 0.2, 0.5], censored=[False, True, False, False], resolution=0.1
    )
    assert tallies.overall().counts.tolist() == [1, 2, 1]
    assert tallies.runs.collect()["score"].to_list() == [0.1, 0.3, 0.3, 0.5]
    assert tally_of([5, 15, 25], resolution=10).overall().values.tolist() == [5, 15, 25]


def test_the_best_times_are_of_runs_that_finished():
    tallies = tally_of([0, 90, 80, 70], censored=[True, False, False, True], better="lower")
    assert tallies.extremes["score"].to_list() == [80, 90]


def test_numeric_labels_keep_their_natural_order():
    tallies = tally_of([1, 2, 3], build=["1.10", "1.9", "1.2"])
    assert list(tallies.by_group("build")) == ["1.2", "1.9", "1.10"]
