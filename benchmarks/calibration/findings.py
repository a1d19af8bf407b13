"""How often a whole report claims a difference, on simulated runs that have none."""

import numpy as np

from benchmarks.calibration.populations import busy_players, draw_categories, summarise
from benchmarks.calibration.reports import claims, results_of, tally_of
from runfit.arrays import stream
from runfit.labels import WON

REPLICATES = 100

RUNS, DAYS, WIN_RATE = 800, 60, 0.1
DEVICES = np.array([0.55, 0.25, 0.15, 0.05])
SHARES = np.array([0.45, 0.25, 0.15, 0.08, 0.05, 0.02])
# The folders whose findings can be claims, and the topics of those claims.
FOLDERS = ("effects", "causes", "course", "suspects", "trends", "practice")
TOPICS = ("groups", "causes", "wins", "spikes", "outliers", "trend", "practice")
# Players, and the variance of their risk: 0.5 gives a Lomax tail with no finite variance.
CASES = {
    "independent runs, light tail": (None, 0),
    "independent runs, heavy tail": (None, 0.5),
    "150 players, light tail": (150, 0.1),
    "150 players, heavy tail": (150, 0.5),
}


def simulate(rng, players, skill_variance):
    """Columns of runs in which no device, cause, day or stretch of the run differs from another.

    Each player has a constant risk, a mix of causes, a win rate, one device and one fortnight.
    """
    player = busy_players(rng, RUNS, players) if players else np.arange(RUNS)
    risk = rng.gamma(1 / skill_variance, skill_variance, RUNS) if skill_variance else np.ones(RUNS)
    won = rng.random(RUNS) < rng.beta(10 * WIN_RATE, 10 * (1 - WIN_RATE), RUNS)[player]
    cause = draw_categories(rng, rng.dirichlet(9 * SHARES, RUNS)[player])
    day = rng.integers(DAYS - 13, size=RUNS)[player] + rng.integers(14, size=RUNS)
    return {
        "score": np.ceil(rng.exponential(1000 / risk[player])),
        "device": rng.choice(len(DEVICES), RUNS, p=DEVICES)[player],
        "platform": rng.integers(2, size=RUNS)[player],
        "cause": np.where(won, WON, cause.astype(str)),
        "won": won,
        "time": (np.datetime64("2025-01-06") + day).astype("M8[us]"),
        "player": player if players else None,
    }


def claimed(columns, seed):
    """The topics on which the runs' report makes a claim."""
    return set(claims(results_of(tally_of(**columns, seed=seed), *FOLDERS, seed=seed))["topic"])


def study(replicates: int, seed: int) -> list[dict]:
    rows, everything = [], []
    targets = dict.fromkeys(["any claim", *TOPICS], (0, 0.05))
    for case, settings in CASES.items():
        rng = stream(seed, "findings", case)
        found = [
            claimed(simulate(rng, *settings), int(rng.integers(2**31))) for _ in range(replicates)
        ]
        rows += summarise(case, [{"any claim": bool(each)} for each in found], targets)
        everything += [
            {"any claim": bool(each)} | {topic: topic in each for topic in TOPICS} for each in found
        ]
    return rows + summarise("all cases", everything, targets)
