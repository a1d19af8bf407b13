"""How often cheats are flagged, and honest players, and the coverage of the tail's shape."""

import numpy as np
import polars as pl

from benchmarks.calibration import scenarios
from benchmarks.calibration.families import dagum
from benchmarks.calibration.populations import busy_players, summarise
from benchmarks.calibration.reports import tally_of
from runfit.analyses.suspects.outliers import fit_tail
from runfit.arrays import stream
from runfit.tallies.screen import Ranking

REPLICATES = 150


def experts(rng, count, times=5, busy=0):
    """Of 600 players, `count` score `times` as much. The first plays `busy` more runs."""
    player = np.r_[np.zeros(busy, int), rng.integers(0, 600, 3000)]
    score = rng.gamma(3, 333, len(player)) * np.where(player < count, times, 1)
    return {"score": score.round(), "player": player}


def unequal_players(rng):
    player = busy_players(rng, 2000, 100)
    score = rng.lognormal(0, 1, 100)[player] * rng.gamma(2, 500, 2000)
    return {"score": score.round(), "player": player}


def steady_racers(rng, players=60):
    """Players differ far more than one player's laps do."""
    player = busy_players(rng, 2000, players)
    seconds = rng.lognormal(4.4, 0.1, players)[player] + rng.gamma(2, 0.2, 2000)
    return {"score": seconds.round(2), "player": player, "better": "lower"}


def rich_mode(rng):
    endless = rng.random(2000) < 0.05
    return {"score": (rng.gamma(9, 100, 2000) * 100**endless).round(), "mode": endless}


def win_bonus(rng):
    won = rng.random(1000) < 0.01
    return {"score": (rng.gamma(3, 333, 1000) + 1e5 * won).round(), "won": won}


HONEST = {
    "one in 20 an expert": scenarios.a_few_experts,
    "three experts": lambda rng: experts(rng, 3),
    "one busy expert": lambda rng: experts(rng, 1, busy=200),
    "three experts, players unknown": lambda rng: {"score": experts(rng, 3)["score"]},
    "very unequal players": unequal_players,
    "steady racers": steady_racers,
    "six steady racers": lambda rng: steady_racers(rng, 6),
    "twelve steady racers": lambda rng: steady_racers(rng, 12),
    "a mode that scores 100 times as much": rich_mode,
    "a bonus for winning": win_bonus,
    "scores in clusters": lambda rng: {
        "score": 1000 * rng.geometric(0.4, 3000) + rng.integers(0, 20, 3000)
    },
    "Dagum, 200 runs": lambda rng: {"score": dagum(rng, 200).round()},
    "lognormal with σ = 2": lambda rng: {"score": rng.lognormal(6, 2, 500)},
    "Lomax with no mean, 30 runs": lambda rng: {"score": rng.pareto(0.7, 30)},
}


def cheaters(rng, players, runs, cheat):
    """3,000 runs by 400 players. The first `players` × `runs` rows are changed by `cheat`."""
    player, score = rng.integers(players, 400, 3000), rng.gamma(3, 333, 3000)
    cheats = players * runs
    player[:cheats], score[:cheats] = np.arange(cheats) % players, cheat(score[:cheats])
    return {"score": score.round(), "player": player}, cheats


def shared_trick(rng, players, runs):
    return cheaters(rng, players, runs, lambda score: rng.uniform(5e4, 1e5, len(score)))


def bug(rng):
    score = np.r_[[999_999] * 300, rng.gamma(3, 333, 2700).round()]
    return {"score": score, "player": rng.integers(0, 100, 3000)}, 300


def time_trial(rng):
    laps = scenarios.time_trial(rng)
    seconds = [60 * int(lap.split(":")[0]) + float(lap.split(":")[1]) for lap in laps["lap"]]
    return {"score": np.round(seconds, 2), "player": laps["player"], "better": "lower"}


# Each gives its columns, and how many of the first rows are cheats.
CHEATED = {
    "one busy cheater": lambda rng: (scenarios.busy_cheater(rng), 200),
    "the same, players unknown": lambda rng: ({"score": scenarios.busy_cheater(rng)["score"]}, 200),
    "five busy cheaters": lambda rng: shared_trick(rng, 5, 200),
    "40 cheaters of five runs": lambda rng: shared_trick(rng, 40, 5),
    "a cheater's own scores times 50": lambda rng: cheaters(rng, 1, 200, lambda score: 50 * score),
    "ten scores of 999,999": lambda rng: cheaters(rng, 10, 1, lambda _: 999_999),
    "one score 20 times the usual": lambda rng: cheaters(rng, 1, 1, lambda _: 20_000),
    "a bug in 10% of everyone's runs": bug,
    "time trial": lambda rng: (time_trial(rng), 2),
}


def flags(columns):
    tallies = tally_of(**columns)
    side = -1 if tallies.lower_is_better else 1
    return side * np.asarray(columns["score"]) > side * Ranking.of(tallies, side).fence


def tail_covered(rng, shape, runs):
    """The top fifth of these scores is the tail, and all of them are generalized Pareto."""
    scores = 1000 * np.expm1(shape * rng.exponential(size=5 * runs)) / shape
    found = fit_tail(tally_of(scores), tail_threshold=np.quantile(scores, 0.8))["tail"]
    return found.select(pl.lit(shape).is_between("lower", "upper").fill_null(False))[0, 0]


def study(replicates, seed):
    accused, caught = "an honest run is flagged", "the cheats are flagged"
    targets, rows = {accused: (0, 0.05), caught: (0.95, 1)}, []
    for case, draw in HONEST.items():
        rng = stream(seed, case)
        outcomes = [{accused: flags(draw(rng)).any()} for _ in range(replicates)]
        rows += summarise(case, outcomes, targets)
    for case, draw in CHEATED.items():
        rng = stream(seed, case)
        found = [(flags(columns), n) for columns, n in (draw(rng) for _ in range(replicates))]
        outcomes = [{caught: f[:n].mean() >= 0.9, accused: f[n:].any()} for f, n in found]
        rows += summarise(case, outcomes, targets)
    covered = "the interval covers the shape"
    for shape, runs in ((0.01, 100), (0.4, 100), (0.2, 500)):
        rng = stream(seed, case := f"a tail of {runs} runs with shape {shape}")
        outcomes = [{covered: tail_covered(rng, shape, runs)} for _ in range(3 * replicates)]
        rows += summarise(case, outcomes, {covered: (0.92, 0.98)})
    return rows
