"""Calibration of the practice curve."""

from functools import partial

import numpy as np

from benchmarks.calibration import scenarios
from benchmarks.calibration.populations import covered, summarise
from benchmarks.calibration.reports import claims, results_of, tally_of
from runfit.arrays import stream

REPLICATES = 200

TARGETS = {"coverage": (0.92, 1), "false claims": (0, 0.025), "power": (0.9, 1)}


def simulate(rng, exponent, players=600, most=40, leave=None, monthly=1.0):
    """Scores grow as the run's number to that power. `leave` gives the chance to stop at a run."""
    skill, number = rng.normal(0, 0.5, (players, 1)), np.arange(1, most + 1)
    waits = rng.exponential(2, (players, most))
    day = rng.integers(30, size=(players, 1)) + waits.cumsum(axis=1)
    luck = rng.gamma(2, 0.5, day.shape)
    score = 1000 * np.exp(skill) * luck * number**exponent * monthly ** (day / 30)
    stops = rng.random(day.shape) < (leave(skill, luck) if leave else 0)
    played = stops.cumsum(axis=1) - stops == 0
    return {
        "score": score[played].round(),
        "player": np.nonzero(played)[0],
        "time": scenarios.START + (day[played] * 86_400_000).astype("m8[ms]"),
    }


def the_weak_leave(skill, luck):
    return 1 / (1 + np.exp(2.3 + 2 * skill))


def with_quits(rng, exponent):
    runs = simulate(rng, exponent, leave=the_weak_leave)
    leave = rng.exponential(4000, len(runs["score"])).round()
    return runs | {"score": np.minimum(runs["score"], leave), "censored": leave < runs["score"]}


def with_a_wild_score(rng, exponent):
    runs = simulate(rng, exponent, leave=the_weak_leave)
    runs["score"][0] = 1e9
    return runs


def in_and_out_of_form(rng, exponent):
    """One player, whose form lasts about five runs."""
    runs = simulate(rng, exponent, players=1, most=500)
    form = np.convolve(rng.normal(0, 0.5 / np.sqrt(5), 504), np.ones(5), "valid")
    return runs | {"score": (runs["score"] * np.exp(form)).round()}


# Each case's game, and the true exponent.
CASES = {
    "practice and churn": (lambda rng, _: scenarios.practice_and_churn(rng), 0.15),
    "the same with a 20% cut": (lambda rng, _: scenarios.practice_and_churn(rng, 0.8), 0.15),
    "a quarter of runs are quit": (with_quits, 0.2),
    "one score of 10^9": (with_a_wild_score, 0.2),
    "one player": (partial(simulate, players=1, most=500), 0.25),
    "only churn": (partial(simulate, leave=the_weak_leave), 0),
    "players stop after a good run": (
        partial(simulate, leave=lambda _, x: 0.05 + 0.6 * (x > 1.4)),
        0,
    ),
    "players stop after a bad run": (
        partial(simulate, leave=lambda _, x: 0.05 + 0.6 * (x < 0.5)),
        0,
    ),
    "the game gets easier": (partial(simulate, leave=the_weak_leave, monthly=1.3), 0),
    "six players": (partial(simulate, players=6, most=100), 0),
    "one player who learns nothing": (in_and_out_of_form, 0),
}


def replicate(rng, game, exponent):
    results = results_of(tally_of(**game(rng, exponent)), "practice")
    run = results.tables["practice_summary"]["run"].item()
    return {
        "coverage": covered(results.tables["practice"].filter(run=run), run**exponent),
        "power" if exponent else "false claims": claims(results).height > 0,
    }


def study(replicates: int, seed: int, cases=CASES) -> list[dict]:
    rows = []
    for case in cases:
        rng = stream(seed, "practice", case)
        rows += summarise(case, [replicate(rng, *CASES[case]) for _ in range(replicates)], TARGETS)
    return rows
