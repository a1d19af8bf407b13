from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tally_of

from runfit.inference.tally import common_step
from runfit.tallies import cells, sampling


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


def test_a_huge_score_leaves_other_days_their_sums():
    score = [1e90, 0.0, 0.25, 3.0, 70_000.0]
    time = [datetime(2026, 1, day) for day in (1, 2, 3, 3, 3)]
    days = tally_of(score, time=time).days
    assert days["runs"].to_list() == [1, 1, 3]
    assert days["total"].to_list() == [1e90, 0, 70_003.25]
    assert days["total_squares"].to_list() == [1e90 * 1e90, 0, 70_000**2 + 9.0625]
