"""Calibration of the exact tests of streaks, and of pooled abilities."""

import numpy as np
import polars as pl
from scipy.special import expit

from examples.simulated.make_shots import list_streaks, simulate_attempts
from runfit.analyses.ability.hierarchy import fit_hierarchy
from runfit.analyses.hot_hand.permutation import compare_with_shuffles
from runfit.analyses.hot_hand.shuffles import Sessions, differences
from runfit.analyses.streaks.geometric import check_geometric
from runfit.analyses.streaks.longest_run import Records
from runfit.arrays import stream
from runfit.tallies.reduce_streaks import tally_streaks

REPLICATES = 1_000
SIZE, COVERAGE = (0.03, 0.07), (0.93, 0.97)
TEAM = 25


def shots(rng, players, attempts, sessions=1):
    """Players of mixed ability, and no hot hand."""
    abilities = rng.beta(8, 8, players)
    return simulate_attempts(abilities, attempts, sessions=sessions, seed=int(rng.integers(2**31)))


def good_and_bad_days(rng, players, attempts, sessions):
    """Each session has its own chance of success."""
    rows = shots(rng, players * sessions, attempts)
    number = pl.col("player").rle_id()
    return rows.with_columns(player=number // sessions, session=number % sessions)


def cut_short(rng, players, streaks, limits):
    """Geometric streaks, each unfinished if it reaches its limit."""
    player = np.repeat(np.arange(players), streaks)
    length = rng.geometric(1 - rng.beta(12, 8, players)[player])
    limit = rng.choice(limits, len(player))
    return pl.DataFrame(
        {"player": player, "length": np.minimum(length, limit), "unfinished": length >= limit}
    )


def tally(rows):
    if "made" in rows:
        return tally_streaks(rows.lazy(), kind="attempts")
    return tally_streaks(rows.lazy(), kind="streaks", zeros_recorded=rows["length"].min() == 0)


GEOMETRIC = {
    "one player, 150 attempts": lambda rng: shots(rng, 1, 150),
    "26 players, 100 attempts": lambda rng: shots(rng, 26, 100),
    "good and bad days, sessions of 6": lambda rng: good_and_bad_days(rng, 20, 6, 30),
    "list with zeros, sessions of 8": lambda rng: list_streaks(
        shots(rng, 60, 8, 8), zeros_recorded=True
    ),
    "list without zeros, sessions of 20": lambda rng: list_streaks(shots(rng, 50, 20, 6)),
    "list, 50 players, streaks stopped at 4": lambda rng: cut_short(rng, 50, 40, [4]),
    "list, 500 players, stopped at random": lambda rng: cut_short(rng, 500, 6, range(1, 9)),
    "list, 3,000 players, streaks stopped at 4": lambda rng: cut_short(rng, 3_000, 6, [4]),
}
HOT_HAND = {
    "100 attempts": lambda rng, players: shots(rng, players, 100),
    "good and bad days, 5 sessions of 40": lambda rng, players: good_and_bad_days(
        rng, players, 40, 5
    ),
}
POPULATIONS = {
    "30 players, beta abilities": lambda rng: rng.beta(12, 8, 30),
    "5 players, beta abilities": lambda rng: rng.beta(6, 6, 5),
    "100 players in two camps": lambda rng: expit(
        rng.choice([-1, 1], 100) + rng.normal(0, 0.3, 100)
    ),
}


def row(case, measure, outcomes, target):
    low, high = target
    result = {"value": float(np.mean(outcomes)), "low": low, "high": high}
    return {"case": case, "measure": measure, **result, "replicates": len(outcomes)}


def geometric_rows(replicates, rng):
    for case, draw in GEOMETRIC.items():
        tests = (check_geometric(tally(draw(rng)), seed=at) for at in range(replicates))
        p_values = pl.concat(each["geometric_test"] for each in tests)["p_value"].drop_nulls()
        yield row(case, "geometric test rejects", p_values.to_numpy() <= 0.05, SIZE)


def player_tests(tallies, rng):
    counts = tallies.players.select("^(hot|cold)_.*$").to_numpy().reshape(-1, 3, 4)
    player, streaks, hits = (column.to_numpy() for column in tallies.sessions)
    return compare_with_shuffles(differences(counts), Sessions(player, hits, streaks - 1), rng)


def hot_hand_rows(replicates, rng):
    for case, draw in HOT_HAND.items():
        tallies = tally(draw(rng, TEAM * replicates))
        for k, p_values in enumerate(player_tests(tallies, rng).p_value.T, 1):
            rejected = p_values[~np.isnan(p_values)] <= 0.05
            yield row(f"{case}, k = {k}", "hot-hand test rejects", rejected, SIZE)

        records = Records(*(column.to_numpy() for column in tallies.sessions))
        p_values = records.reach(tallies.players["longest"].to_numpy())
        # Lengths are few, so an exact test of them is conservative.
        yield row(case, "longest streak is surprising", p_values <= 0.05, (0, 0.05))

    many = (player_tests(tally(shots(rng, 4, 10, 300)), rng) for _ in range(replicates // 10))
    p_values = np.concatenate([each.p_value[:, 0] for each in many])
    yield row("300 sessions of 10, k = 1", "hot-hand test rejects", p_values <= 0.05, SIZE)


def ability_rows(replicates, rng):
    for case, draw in POPULATIONS.items():
        covered = []
        while len(covered) < 8 * replicates:
            abilities = draw(rng)
            attempts = rng.integers(5, 150, len(abilities))
            hits = rng.binomial(attempts, abilities)
            _, lower, upper = fit_hierarchy(hits, attempts - hits, (1, 1)).players.quantiles()
            covered.extend((lower <= abilities) & (abilities <= upper))
        yield row(case, "pooled ability covers", covered, COVERAGE)


def study(replicates: int, seed: int) -> list[dict]:
    parts = (geometric_rows, hot_hand_rows, ability_rows)
    return [each for part in parts for each in part(replicates, stream(seed, part.__name__))]
