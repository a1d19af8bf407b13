"""Calibration of shifts over time, and of the intervals per period."""

import datetime
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from benchmarks.calibration.populations import (
    busy_players,
    covered,
    draw_categories,
    summarise,
    tallies_of,
)
from runfit.analyses.trends.over_time import find_trends
from runfit.arrays import stream
from runfit.verdicts import CLAIM_LEVEL

REPLICATES = 300

RUNS, DAYS = 4000, 120
START = datetime.date(2025, 1, 6)
SHARES = np.array([0.5, 0.25, 0.15, 0.07, 0.03])
SKILL = 0.5  # the standard deviation of players' log scores
TARGETS = {
    "false alarms": (0, CLAIM_LEVEL),
    "means cover, or are marked": (0.92, 1),
    "coverage of medians": (0.92, 0.98),
    "coverage of cause shares": (0.92, 0.98),
    "every patch found within a week": (0.8, 1),
    "extra dates": (0, 0.05),
    "any alarm in 90 nightly runs": (0, 0.15),
}
CASES = {
    "independent runs": {},
    "lognormal scores, σ = 2": {"sigma": 2},
    "400 players in bursts of a week": {"players": 400, "burst": 7},
    "60 players in bursts of a week": {"players": 60, "burst": 7},
    "40 regular players": {"players": 40},
    "a patch cuts scores by 20%": {"patches": {80: 0.8}},
    "a patch cuts scores by 20%, 40 regular players": {"players": 40, "patches": {80: 0.8}},
    "a patch halves scores, 400 players in bursts": {
        "players": 400,
        "burst": 7,
        "patches": {80: 0.5},
    },
    "a patch cuts scores by 35% for 3 weeks": {"patches": {50: 0.65, 71: 1 / 0.65}},
}


def simulate(rng, players=None, burst=None, sigma=None, patches=None):
    """Columns of runs whose scores have mean 1,000 before any patch."""
    score = rng.lognormal(-(sigma**2) / 2, sigma, RUNS) if sigma else rng.gamma(1.8, 1 / 1.8, RUNS)
    day, player, chances = rng.integers(DAYS, size=RUNS), None, np.tile(SHARES, (RUNS, 1))
    if players:
        player = busy_players(rng, RUNS, players)
        score *= rng.lognormal(-(SKILL**2) / 2, SKILL, players)[player]
        chances = rng.dirichlet(9 * SHARES, players)[player]
    if burst:
        day = rng.integers(DAYS - burst + 1, size=players)[player] + rng.integers(burst, size=RUNS)
    for date, factor in (patches or {}).items():
        score[day >= date] *= factor
    return {
        "score": np.rint(1000 * score),
        "time": (np.datetime64(START) + day).astype("M8[us]"),
        "cause": draw_categories(rng, chances),
        "player": player,
    }


@cache
def median(players=None, burst=None, sigma=None):
    if sigma:
        return 1000 * np.exp(-(sigma**2) / 2)
    rng = np.random.default_rng(0)
    skill = rng.lognormal(-(SKILL**2) / 2, SKILL, 10**6) if players else 1
    return np.median(rng.gamma(1.8, 1000 / 1.8, 10**6) * skill)


def replicate(rng, **settings):
    tables = find_trends(tallies_of(**simulate(rng, **settings)))
    found = np.array([(date - START).days for date in tables["shifts"]["date"].unique()])
    if patches := settings.get("patches"):
        return {
            "every patch found within a week": all((abs(found - at) <= 7).any() for at in patches),
            "extra dates": len(found) > len(patches),
        }
    trend, causes = tables["trend"].drop_nulls(), tables["trend_causes"]
    means = trend.filter(quantity="mean")
    hit = (means["lower"] <= 1000) & (means["upper"] >= 1000)
    return {
        "false alarms": len(found) > 0,
        "means cover, or are marked": (hit | ~means["reliable"]).mean(),
        "coverage of medians": covered(trend.filter(quantity="median"), median(**settings)),
        "coverage of cause shares": covered(causes, SHARES[causes["cause"].cast(int)]),
    }


def nightly(rng):
    """The same unchanging game, tested after each of its last 90 days."""
    runs = simulate(rng)
    tallies = tallies_of(**runs)
    alarms = False
    for night in range(DAYS - 90, DAYS):
        last = START + datetime.timedelta(night)
        so_far = replace(
            tallies,
            days=tallies.days.filter(pl.col("day") <= last),
            sample=tallies.sample.filter(pl.col("time").dt.date() <= last),
        )
        alarms = alarms or find_trends(so_far)["shifts"].height > 0
    return {"any alarm in 90 nightly runs": alarms}


def study(replicates: int, seed: int) -> list[dict]:
    rows = []
    for case, settings in CASES.items():
        rng = stream(seed, "trends", case)
        count = max(replicates // 3, 1) if "patches" in settings else replicates
        rows += summarise(case, [replicate(rng, **settings) for _ in range(count)], TARGETS)
    rng = stream(seed, "trends", "nightly")
    outcomes = [nightly(rng) for _ in range(max(replicates // 6, 1))]
    return rows + summarise("independent runs", outcomes, TARGETS)
