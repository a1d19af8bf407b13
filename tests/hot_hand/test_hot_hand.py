import itertools

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from streak_support import arrangements, attempts_of, cornell, difference

from examples.simulated.make_shots import simulate_attempts
from runfit.analyses.hot_hand import exact, permutation
from runfit.analyses.hot_hand.measure import measure_hot_hand
from runfit.analyses.hot_hand.shuffles import Sessions

PLAYERS = pl.col("player") != "all"


def measured(shots, **settings):
    return measure_hot_hand(attempts_of(**shots.to_dict()), **settings)


def test_cornell_matches_the_reference(shared):
    tables = measure_hot_hand(cornell(shared))
    rows = tables["hot_hand"].filter(PLAYERS, k=3)
    reference = pl.read_csv(shared / "reference/cornell_hot_hand.csv")
    for name in ("raw", "adjusted", "p_value"):
        assert rows[name].to_numpy() == pytest.approx(
            reference[name].to_numpy(), abs=2e-6, nan_ok=True
        )
    tested = rows.drop_nulls("p_value")
    assert tested["p_holm"].to_numpy() == pytest.approx(
        multipletests(tested["p_value"], method="holm")[1]
    )
    assert tested.filter(pl.col("p_holm") < 0.05)["player"].to_list() == ["109"]
    assert rows.filter(player="212")["reason"].item() == "no attempt follows 3 hits in a row"
    everyone = tables["hot_hand"].filter(player="all", k=3).row(0, named=True)
    assert (round(everyone["raw"], 4), round(everyone["adjusted"], 4)) == (0.0336, 0.1258)
    pooled = tables["hot_hand_pooled"].row(2, named=True)
    assert (round(pooled["estimate"], 4), round(pooled["standard_error"], 3)) == (0.1258, 0.047)


def test_several_sessions_match_every_shuffle_within_them():
    sessions = ["11110000", "0001101"]
    rows = measure_hot_hand(attempts_of("".join(sessions), session=["x"] * 8 + ["y"] * 7))[
        "hot_hand"
    ]
    shuffles = list(itertools.product(arrangements(4, 8), arrangements(3, 7)))
    for row in rows.iter_rows(named=True):
        null = np.array([difference(each, row["k"]) for each in shuffles])
        null = null[~np.isnan(null)]
        assert row["raw"] == pytest.approx(difference(sessions, row["k"]))
        assert row["p_value"] == pytest.approx((null >= row["raw"] - 1e-9).mean(), abs=0.015)
        assert row["bias"] == pytest.approx(null.mean(), abs=0.03)


def test_good_and_bad_sessions_are_no_hot_hand():
    shots = simulate_attempts([0.2, 0.8] * 10, 200, seed=1)
    rows = measure_hot_hand(attempts_of(shots["made"], session=shots["player"]))["hot_hand"]
    assert rows["raw"].min() > 0.3
    assert rows["adjusted"].abs().max() < 0.04


def test_many_hot_players_survive_holm_and_the_pooled_interval_covers():
    tables = measured(simulate_attempts([0.5] * 100, 2_000, hot_hand=[0.2, 0] * 50, seed=1))
    rows = tables["hot_hand"].filter(PLAYERS, k=1)
    assert (rows["p_holm"] < 0.003).to_list() == [True, False] * 50
    assert (tables["hot_hand_pooled"]["lower"] < 0.1).all()
    assert (tables["hot_hand_pooled"]["upper"] > 0.1).all()


def test_thousands_of_short_records_leave_no_bias_in_the_pooled_estimate():
    row = measured(simulate_attempts([0.7] * 40_000, 20, seed=1))["hot_hand_pooled"].row(
        2, named=True
    )
    assert row["lower"] < 0 < row["upper"] < 0.03


@pytest.mark.parametrize(("hits", "misses"), [(25, 25), (80, 400), (500, 500), (9_000, 1_000)])
def test_the_fitted_tail_errs_toward_large_p_values(hits, misses, monkeypatch):
    """For k = 1 the exact tail follows from the number of runs, which is hypergeometric."""
    monkeypatch.setattr(exact, "MOST_ATTEMPTS", 0)
    monkeypatch.setattr(permutation, "_LUXURY_WORK", 0)
    values, chances = [], []
    for closing, other in ((hits, misses), (misses, hits)):
        runs = np.arange(1, min(hits, misses) + 1)
        chance = stats.hypergeom.pmf(runs, closing + other - 1, closing, other) * closing
        for extra, share in ((0, runs / closing), (1, 1 - runs / closing)):
            values.append(1 - runs / other - (runs + extra - 1) / (closing - 1))
            chances.append(chance * share / (hits + misses))
    values, chances = np.concatenate(values), np.concatenate(chances)
    tails = (values >= values[:, None] - 1e-12) @ chances
    at = abs(np.log(tails.clip(1e-300) / 1e-6)).argmin()

    raw = np.array([[values[at], np.nan, np.nan]])
    sessions = Sessions(np.array([0]), np.array([hits]), np.array([misses]))
    rng = np.random.default_rng(1)
    results = [permutation.compare_with_shuffles(raw, sessions, rng) for _ in range(40)]
    ratios = np.concatenate([each.p_value[each.from_tail] for each in results]) / tails[at]
    assert len(ratios) > 30
    assert 0.5 < ratios.min() <= ratios.max() < 100


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        ("1111", "no attempt follows 1 miss"),
        ("0000", "no attempt follows 1 hit"),
        ("1", "no attempt follows 1 hit or 1 miss"),
    ],
)
def test_no_qualifying_attempts_give_empty_values_and_a_reason(made, reason):
    rows = measure_hot_hand(attempts_of(made))["hot_hand"]
    assert rows.select("raw", "adjusted", "p_value", "p_holm").rows() == [(None,) * 4] * 3
    assert rows["reason"][0] == reason


def test_the_seed_decides_the_shuffles():
    shots = simulate_attempts([0.5, 0.6], 50, sessions=2, seed=1)
    first, again, other = (measured(shots, seed=seed)["hot_hand"] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_the_pooled_interval_stays_among_possible_differences():
    """After a hit this player all but always misses, and after a miss hits."""
    made = np.arange(200) % 2 != (np.arange(200) > 110)
    pooled = measure_hot_hand(attempts_of(made=made))["hot_hand_pooled"]
    lower, estimate, upper = pooled.filter(k=1).select("lower", "estimate", "upper").row(0)
    assert -1 == lower <= estimate < upper < -0.8
