"""How often a whole report claims a difference, on simulated runs that have none."""

import numpy as np
import polars as pl

from benchmarks.calibration.populations import busy_players, draw_categories, summarise, tallies_of
from runfit.analyses.causes import section as causes
from runfit.analyses.causes.shares import estimate_causes
from runfit.analyses.course import findings as difficulty
from runfit.analyses.course.difficulty import trace_difficulty
from runfit.analyses.groups import section as groups
from runfit.analyses.groups.pooled import fit_pooled
from runfit.analyses.obstacles import section as obstacles
from runfit.analyses.obstacles.process import fit_obstacles
from runfit.analyses.suspects import section as outliers
from runfit.analyses.suspects.outliers import fit_tail
from runfit.analyses.trends import findings as trends
from runfit.analyses.trends.over_time import find_trends
from runfit.arrays import stream
from runfit.labels import ALL, WON
from runfit.results import Results

REPLICATES = 50

RUNS, DAYS, WIN_RATE = 800, 60, 0.1
DEVICES = np.array([0.55, 0.25, 0.15, 0.05])
SHARES = np.array([0.45, 0.25, 0.15, 0.08, 0.05, 0.02])
# Each kind of claim: the section that makes it, and the words that it is made in.
CLAIMS = {
    "scores differ": (groups, ("Scores differ by",)),
    "causes or win rates differ": (causes, ("differs by",)),
    "risk spikes": (difficulty, ("Risk spikes",)),
    "risk changes along the run": (obstacles, ("The game seems to get",)),
    "runs shifted": (trends, ("Around ",)),
    "a score is suspect": (outliers, ("looks suspect", "stand far apart")),
}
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


def claims(columns, seed):
    """Whether the findings of the runs' report make each kind of claim."""
    tallies = tallies_of(**columns)
    fits = [fit_pooled(tallies, grouping=name, seed=seed) for name in [ALL, *tallies.groupings]]
    tables = {name: pl.concat(fit[name] for fit in fits) for name in fits[0]}
    for analysis in (estimate_causes, fit_obstacles, fit_tail):
        tables |= analysis(tallies, seed=seed)
    tables |= trace_difficulty(tallies) | find_trends(tallies)
    results = Results(
        tables, groupings=tallies.groupings, cause=tallies.cause, has_players=tallies.has_players
    )
    found = {}
    for kind, (topic, phrases) in CLAIMS.items():
        if hasattr(topic, "findings"):
            found[kind] = any(each.verdict == "claim" for each in topic.findings(results))
            continue
        text = " ".join(topic.section(results).findings)
        found[kind] = any(phrase in text for phrase in phrases)
    return found


def study(replicates: int, seed: int) -> list[dict]:
    rows, everything = [], []
    targets = dict.fromkeys(["any claim", *CLAIMS], (0, 0.05))
    for case, settings in CASES.items():
        rng = stream(seed, "findings", case)
        found = [
            claims(simulate(rng, *settings), int(rng.integers(2**31))) for _ in range(replicates)
        ]
        rows += summarise(case, [{"any claim": any(each.values())} for each in found], targets)
        everything += [{"any claim": any(each.values()), **each} for each in found]
    return rows + summarise("all cases", everything, targets)
