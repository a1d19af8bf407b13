"""Calibration of the survival and hazard bands, and of spikes in risk."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from benchmarks.calibration import scenarios
from benchmarks.calibration.populations import busy_players, summarise
from benchmarks.calibration.reports import claims, results_of, tally_of
from runfit.analyses.course.hazard import Course, estimate_hazard
from runfit.analyses.course.spikes import find_spikes
from runfit.arrays import stream
from runfit.inference.panel import Panel
from runfit.inference.survival import kaplan_meier
from runfit.inference.tally import Tally
from runfit.verdicts import CLAIM_LEVEL

REPLICATES = 1_000

TARGETS = {
    "survival coverage": (0.92, 0.98),
    "hazard coverage": (0.92, 0.98),
    "false spikes": (0, CLAIM_LEVEL),
    "false spikes in odd data": (0, 0.025),
    "power": (0.8, 1),
}
# Exponential scores: runs, mean, step, players, and whether 30% are censored.
CONSTANT = {
    "100 runs": (100, 1000, 0, None, False),
    "1,200 runs, 30% censored": (1200, 1000, 0, None, True),
    "1,200 whole scores with mean 4": (1200, 4, 1, None, False),
    "5,000 scores in steps of 100": (5000, 1000, 100, None, False),
    "300 players, 30% censored": (1200, 1000, 1, 300, True),
    "40 players": (1200, 1000, 1, 40, False),
}
SMOOTH = {
    "constant risk": lambda x: np.exp(-x),
    "rising risk": lambda x: np.exp(-(x**3)),
    "falling risk": lambda x: np.exp(-np.sqrt(x)),
    "lognormal hump": lambda x: ndtr(-np.log(x + 1e-300)),
    "Dagum hump": lambda x: 1 - (1 + (x + 1e-12) ** -2.84) ** -0.57,
    "one in 20 is five times as good": lambda x: (
        0.95 * np.exp(-(x**3)) + 0.05 * np.exp(-(x**3) / 125)
    ),
}


def constant_risk(rng, runs, mean, step, players, censoring):
    normal, player = rng.normal(size=runs), np.arange(runs)
    if players:
        player = busy_players(rng, runs, players)
        normal = np.sqrt(0.7) * normal + np.sqrt(0.3) * rng.normal(size=players)[player]
    death = -mean * np.log(ndtr(normal))
    quitting = rng.exponential(mean * 7 / 3, runs) if censoring else np.inf
    score, censored = np.minimum(death, quitting), quitting < death
    score = np.rint(score / step) * step if step else score
    tally = Tally.of(score, censored=censored, resolution=step)
    panel = Panel(score, censored, np.zeros(runs, bool), player, np.ones(runs))
    curve, course = kaplan_meier(tally, panel), Course.of(tally)
    scores = -mean * np.log([0.9, 0.7, 0.5, 0.3, 0.1])
    scores = (np.floor(scores / step) + 0.5) * step if step else scores
    at, truth = np.searchsorted(curve.score, scores) - 1, np.exp(-scores / mean)
    risk = estimate_hazard(course, panel)
    return {
        "survival coverage": np.mean((curve.lower[at] <= truth) & (truth <= curve.upper[at])),
        "hazard coverage": np.mean((risk.lower <= 1 / mean) & (1 / mean <= risk.upper)),
        "false spikes": bool(find_spikes(course, panel)),
    }


def smooth_risk(rng, survival, runs=10**8):
    """Whole scores around 500, dealt straight into counts."""
    edges = np.maximum(np.arange(10_001) - 0.5, 0) / 500
    counts = rng.multinomial(runs, -np.diff(np.append(survival(edges), 0)))
    tally = Tally.of(np.flatnonzero(counts), censored=np.flatnonzero(counts) == 10_000)
    counts = counts[counts > 0]
    tally = replace(tally, counts=counts, censored=tally.censored * counts)
    nobody = Panel(*(np.zeros(0, kind) for kind in (float, bool, bool, int, float)))
    return {"false spikes": bool(find_spikes(Course.of(tally), nobody))}


def two_crowds(rng, share, factor, shape):
    player = rng.integers(0, 600, 5000)
    score = rng.gamma(shape, 1000 / shape, 5000) * np.where(player < 600 * share, factor, 1)
    return {"score": score.round(), "player": player}


def ten_at_the_cap(rng):
    score = rng.gamma(3, 333, 3000).round()
    score[rng.choice(3000, 10, replace=False)] = 999_999
    return {"score": score}


def one_idle_lap(rng):
    return {"score": np.append(78 + rng.gamma(2, 3, 3000) + rng.normal(0, 4, 3000), 600).round(2)}


def jittered_grid(rng, runs, step, jitter):
    speed = step * np.rint(rng.normal(70, 12, runs).clip(10) / step)
    return {"score": (speed + rng.normal(0, jitter, runs)).round(2)}


def copied_rows(rng):
    score = rng.gamma(2, 2000, 1200).round()
    score[500:508] = score[500]
    return {"score": score}


def wall(rng, runs, start, length, kills, players=None):
    """It kills that share of the runs that reach it, if nothing else does first."""
    score, player = rng.gamma(2, 500, runs), players and rng.integers(players, size=runs)
    if players:
        score *= rng.lognormal(0, 0.6, players)[player]
    killed = (score > start) & (rng.random(runs) < kills)
    score[killed] = np.minimum(score, start + length * rng.random(runs))[killed]
    return {"score": score.round(), "player": player}


NO_SPIKE = {
    "a few experts": (scenarios.a_few_experts,),
    "one player in 100 scores 20 times as much": (two_crowds, 0.01, 20, 8),
    "two crowds far apart": (two_crowds, 0.6, 4, 100),
    "a busy cheater": (scenarios.busy_cheater,),
    "ten scores of 999,999": (ten_at_the_cap,),
    "one idle lap": (one_idle_lap,),
    "3,000 speeds on a grid": (jittered_grid, 3000, 0.8, 0.02),
    "300 speeds on a grid": (jittered_grid, 300, 0.8, 0.02),
    "20,000 speeds on a blurred grid": (jittered_grid, 20_000, 2, 0.4),
    "eight copies of a row": (copied_rows,),
}
WALLS = {
    "a boss kills 5% within 5 points": (1200, 500, 5, 0.05),
    "a level kills 25% within 100 points": (1200, 500, 100, 0.25),
    "a wall kills 8% within 20 points": (3000, 1000, 20, 0.08),
    "the same, among 300 unequal players": (3000, 1000, 20, 0.08, 300),
}


def no_spike(rng, simulate, *settings):
    results = results_of(tally_of(**simulate(rng, *settings)), "course")
    return {"false spikes in odd data": claims(results).height > 0}


def wall_found(rng, runs, start, length, *settings):
    results = results_of(tally_of(**wall(rng, runs, start, length, *settings)), "course")
    spikes = results.tables["spikes"]
    there = (spikes["start"] <= start + length) & (spikes["end"] >= start)
    return {"power": there.any() and claims(results).height > 0}


def study(replicates: int, seed: int) -> list[dict]:
    cases = {case: (constant_risk, settings, 1) for case, settings in CONSTANT.items()}
    cases |= {f"10^8 runs, {name}": (smooth_risk, [curve], 20) for name, curve in SMOOTH.items()}
    cases |= {case: (no_spike, settings, 5) for case, settings in NO_SPIKE.items()}
    cases |= {case: (wall_found, settings, 5) for case, settings in WALLS.items()}
    rows = []
    for case, (simulate, settings, fewer) in cases.items():
        rng = stream(seed, "difficulty", case)
        outcomes = [simulate(rng, *settings) for _ in range(max(replicates // fewer, 1))]
        rows += summarise(case, outcomes, TARGETS)
    return rows
