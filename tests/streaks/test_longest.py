"""References: enumeration, a Markov chain, and the exact figures for 200 fair tosses."""

import itertools

import numpy as np
import pytest
from scipy import integrate, stats
from streak_support import arrangements, attempts_of, streaks_of

from runfit.analyses.streaks.longest import judge_longest
from runfit.analyses.streaks.longest_run import Records, chance_of_streak


def by_markov_chain(length, attempts, chance):
    steps = np.diag(np.full(length, chance), 1)
    steps[:-1, 0], steps[-1, -1] = 1 - chance, 1
    return np.linalg.matrix_power(steps, attempts)[0, -1]


def test_two_hundred_fair_tosses():
    tables = judge_longest(attempts_of("01"), next_attempts=200, target_length=6)
    assert tables["longest_ahead"].row(0) == pytest.approx((200, 0.5, 6.984206, 1.827790), abs=1e-6)
    assert tables["streak_forecast"]["estimate"].item() == pytest.approx(0.800932, abs=1e-6)
    assert tables["streak_reach"]["estimate"][5] == pytest.approx(0.800932, abs=1e-6)


@pytest.mark.parametrize("attempts", [1, 7, 200, 1_000, 10**6])
def test_the_sum_is_within_its_error_bound(attempts):
    lengths, chances = [1, 2, 3, 7, 12, 40], np.linspace(0, 1, 41)
    exact = [[by_markov_chain(length, attempts, at) for length in lengths] for at in chances]
    found = chance_of_streak(lengths, attempts, chances[:, None])
    assert found == pytest.approx(np.array(exact), abs=1e-5)


def test_surprise_matches_every_shuffle_within_sessions():
    tables = judge_longest(attempts_of("01111000" + "11010", session=["x"] * 8 + ["y"] * 5))
    shuffles = itertools.product(arrangements(4, 8), arrangements(3, 5))
    longest = np.array([max(map(len, "0".join(each).split("0"))) for each in shuffles])
    row = tables["longest"].row(0, named=True)
    assert (row["longest"], row["p_value"]) == (4, pytest.approx((longest >= 4).mean()))
    usual = np.quantile(longest, [0.5, 0.025, 0.975], method="inverted_cdf")
    assert [row["estimate"], row["lower"], row["upper"]] == usual.tolist()
    for length, probability, at_least in tables["longest_distribution"].iter_rows():
        assert probability == pytest.approx((longest == length).mean())
        assert at_least == pytest.approx((longest >= length).mean())


@pytest.mark.parametrize(("streaks", "excess"), [(20, 60), (300, 500), (900, 60)])
def test_surprise_is_within_its_error_bound(streaks, excess):
    records = Records(np.array([0]), np.array([streaks]), np.array([excess]))
    for level in range(1, 16):
        # Uniform splits are independent geometric lengths, given their sum.
        weights = stats.geom.pmf(np.arange(level) + 1, streaks / (streaks + excess))
        sums = np.fft.irfft(np.fft.rfft(weights, 2**14) ** streaks)
        below = sums[excess] / stats.nbinom.pmf(excess, streaks, streaks / (streaks + excess))
        assert records.reach(np.array([level])).item() == pytest.approx(1 - below, abs=1e-5)


def test_a_surprising_player_stands_out_after_holm():
    made = "0" * 12 + "1" * 25 + "0" * 13 + "0110" * 12
    table = judge_longest(attempts_of(made, player=["hot"] * 50 + ["plain"] * 48))["longest"]
    hot, plain, everyone = table.iter_rows(named=True)
    assert hot["p_holm"] == pytest.approx(2 * hot["p_value"], abs=0)
    assert hot["p_holm"] < 1e-9 < 0.99 < plain["p_holm"]
    assert (everyone["player"], everyone["longest"], everyone["p_holm"]) == ("all", 25, None)


@pytest.mark.parametrize(("attempts", "length"), [(100, 10), (10**6, 20), (50, 50), (5, 6)])
def test_the_forecast_averages_over_the_posterior(attempts, length):
    tables = judge_longest(streaks_of([3, 1, 2, 5]), next_attempts=attempts, target_length=length)
    exact, _ = integrate.quad(
        lambda at: by_markov_chain(length, attempts, at) * stats.beta.pdf(at, 8, 5), 0, 1
    )
    assert tables["streak_forecast"]["chance"].item() == pytest.approx(exact, rel=1e-3)
