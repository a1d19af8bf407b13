"""Calibration of the survival and hazard bands, and of spikes in risk."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from benchmarks.calibration.populations import busy_players, summarise
from runfit.analyses.course.hazard import Course, estimate_hazard
from runfit.analyses.course.spikes import find_spikes
from runfit.arrays import stream
from runfit.inference.panel import Panel
from runfit.inference.survival import kaplan_meier
from runfit.inference.tally import Tally
from runfit.verdicts import CLAIM_LEVEL

REPLICATES = 1000

TARGETS = {
    "survival coverage": (0.92, 0.98),
    "hazard coverage": (0.92, 0.98),
    "false spikes": (0, CLAIM_LEVEL),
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
        "false spikes": bool(find_spikes(course, CLAIM_LEVEL, panel)),
    }


def smooth_risk(rng, survival, runs=10**8):
    """Whole scores around 500, dealt straight into counts."""
    edges = np.maximum(np.arange(10_001) - 0.5, 0) / 500
    counts = rng.multinomial(runs, -np.diff(np.append(survival(edges), 0)))
    tally = Tally.of(np.flatnonzero(counts), censored=np.flatnonzero(counts) == 10_000)
    counts = counts[counts > 0]
    tally = replace(tally, counts=counts, censored=tally.censored * counts)
    return {"false spikes": bool(find_spikes(Course.of(tally), CLAIM_LEVEL))}


def boss(rng, start, length, kills):
    score = rng.exponential(1000, 1200)
    killed = (score > start) & (rng.random(len(score)) < kills)
    score[killed] = np.minimum(score, start + length * rng.random(len(score)))[killed]
    course = Course.of(Tally.of(np.rint(score)))
    found = [course.values[spike.cells[1]] for spike in find_spikes(course, CLAIM_LEVEL)]
    return {"power": any(start - length <= first <= start + length for first in found)}


def study(replicates: int, seed: int) -> list[dict]:
    cases = {case: (constant_risk, settings, 1) for case, settings in CONSTANT.items()}
    cases |= {f"10^8 runs, {name}": (smooth_risk, [curve], 10) for name, curve in SMOOTH.items()}
    cases["a boss kills 5% within 5 points"] = (boss, (500, 5, 0.05), 2)
    cases["a level kills 25% within 100 points"] = (boss, (500, 100, 0.25), 2)
    rows = []
    for case, (simulate, settings, fewer) in cases.items():
        rng = stream(seed, "difficulty", case)
        outcomes = [simulate(rng, *settings) for _ in range(max(replicates // fewer, 1))]
        rows += summarise(case, outcomes, TARGETS)
    return rows
