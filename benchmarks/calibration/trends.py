"""Calibration of steps and drift over time, and of the intervals per period."""

from functools import cache, partial

import numpy as np

from benchmarks.calibration import scenarios
from benchmarks.calibration.populations import busy_players, covered, draw_categories, summarise
from benchmarks.calibration.reports import claims, results_of, tally_of
from runfit.arrays import stream

REPLICATES = 300

RUNS, DAYS = 4000, 120
START = scenarios.START.astype("M8[D]")
SHARES = np.array([0.5, 0.25, 0.15, 0.07, 0.03])
SKILL = 0.5  # the standard deviation of players' log scores
PER_PERIOD = {
    "means cover, or are marked": (0.92, 1),
    "coverage of medians": (0.92, 0.98),
    "coverage of cause shares": (0.92, 0.98),
}
TARGETS = PER_PERIOD | {
    "false claims": (0, 0.025),
    "dated shifts": (0, 0.05),
    "noticed": (0.95, 1),
    "dated within three days": (0.9, 1),
    "extra dates": (0, 0.05),
    "coverage of the step": (0.92, 1),
    "coverage of drift": (0.92, 1),
}


def simulate(rng, players=None, burst=None, sigma=None, change=None, runs=RUNS):
    """Columns of runs whose scores have mean 1,000, times `change` of the day."""
    score = rng.lognormal(-(sigma**2) / 2, sigma, runs) if sigma else rng.gamma(1.8, 1 / 1.8, runs)
    day, player, chances = rng.integers(DAYS, size=runs), None, np.tile(SHARES, (runs, 1))
    if players:
        player = busy_players(rng, runs, players)
        score *= rng.lognormal(-(SKILL**2) / 2, SKILL, players)[player]
        chances = rng.dirichlet(9 * SHARES, players)[player]
    if burst:
        day = rng.integers(DAYS - burst + 1, size=players)[player] + rng.integers(burst, size=runs)
    return {
        "score": np.rint(1000 * score * (change(day) if change else 1)),
        "time": (START + day).astype("M8[us]"),
        "cause": draw_categories(rng, chances),
        "player": player,
    }


def scores_only(rng, **settings):
    return simulate(rng, **settings) | {"cause": None}


def day_of(runs):
    return (runs["time"].astype("M8[D]") - START).astype(int)


def more_quits(rng, game):
    """From day 45 on, players quit eight times as readily."""
    runs = game(rng)
    leave = rng.exponential(np.where(day_of(runs) < 45, 16_000, 2000)).round()
    stopped = leave < runs["score"]
    cause = np.select([stopped, runs["score"] > 1500], ["quit", "boss"], "wall")
    return runs | {"score": np.minimum(runs["score"], leave), "censored": stopped, "cause": cause}


def newcomers(rng):
    """From day 60 on, a campaign brings as many players again, who score 40% less."""
    runs = scores_only(rng, players=400)
    new = (day_of(runs) >= 60) & (rng.random(RUNS) < 0.5)
    return runs | {
        "score": (runs["score"] * 0.6**new).round(),
        "player": runs["player"] + 400 * new,
    }


def tablet_launch(rng):
    runs = scores_only(rng)
    tablet = rng.random(RUNS) < np.where(day_of(runs) < 60, 0.05, 0.6)
    return runs | {"score": runs["score"] * (1 + tablet), "device": tablet}


def one_players_new_keyboard(rng):
    """One player has 60% of the runs, and doubles their score on day 60."""
    runs = scores_only(rng, players=100)
    busy = rng.random(RUNS) < 0.6
    score = np.where(busy, rng.gamma(2, 500, RUNS) * (1 + (day_of(runs) >= 60)), runs["score"])
    return runs | {"score": score.round(), "player": np.where(busy, -1, runs["player"])}


def one_wild_score(rng):
    runs = scores_only(rng)
    runs["score"][0] = 1e9
    return runs


def cut(*days, factor=0.8):
    """Scores change by the factor on the first of these days, and back on the second."""
    return lambda day: factor ** (np.digitize(day, days) % 2)


@cache
def median(players=None, burst=None, sigma=None):
    if sigma:
        return 1000 * np.exp(-(sigma**2) / 2)
    rng = np.random.default_rng(0)
    skill = rng.lognormal(-(SKILL**2) / 2, SKILL, 10**6) if players else 1
    return np.median(rng.gamma(1.8, 1000 / 1.8, 10**6) * skill)


def analysed(runs):
    return results_of(tally_of(**runs), "trends")


def unchanged(rng, game):
    return {"false claims": claims(analysed(game(rng))).height > 0}


def intervals(rng, **settings):
    results = analysed(simulate(rng, **settings))
    trend, causes = results.tables["trend"], results.tables["trend_causes"]
    trend = trend.with_columns(trend["lower"].fill_null(0), trend["upper"].fill_null(np.inf))
    means = trend.filter(quantity="mean")
    hit = (means["lower"] <= 1000) & (means["upper"] >= 1000)
    return {
        "false claims": claims(results).height > 0,
        "coverage of drift": covered(results.tables["drift"].filter(quantity="score"), 1),
        "means cover, or are marked": (hit | ~means["reliable"]).mean(),
        "coverage of medians": covered(trend.filter(quantity="median"), median(**settings)),
        "coverage of cause shares": covered(causes, SHARES[causes["cause"].cast(int)]),
    }


def drifting(rng, game):
    results = analysed(game(rng))
    return {
        "dated shifts": results.tables["shifts"].height > 0,
        "noticed": claims(results).height > 0,
    }


def noticed(rng):
    runs = scores_only(rng, change=cut(rng.integers(20, 101)))
    return {"noticed": claims(analysed(runs)).height > 0}


def patched(rng, game, days, factor):
    results = analysed(game(rng))
    shifts = results.tables["shifts"].filter(quantity="score")
    found = (shifts["date"].to_numpy() - START).astype(int)
    return {
        "noticed": claims(results).height > 0,
        "dated within three days": all((abs(found - day) <= 3).any() for day in days),
        "extra dates": len(found) > len(days),
        "coverage of the step": covered(shifts[:1], factor) if len(found) else 1,
    }


def game(**settings):
    return partial(scores_only, **settings)


UNCHANGED = {
    "practice and churn": scenarios.practice_and_churn,
    "more quits": partial(more_quits, game=scores_only),
    "more quits, with practice": partial(more_quits, game=scenarios.practice_and_churn),
    "a wave of weak newcomers": newcomers,
    "a launch on tablets": tablet_launch,
    "one busy player improves": one_players_new_keyboard,
    "one score of 10^9": one_wild_score,
    "six players": game(players=6),
    "weak weekends": game(change=lambda day: 0.6 ** (day % 7 > 4)),
}
CASES = {
    "independent runs": intervals,
    "lognormal scores, σ = 2": partial(intervals, sigma=2),
    "400 players in bursts of a week": partial(intervals, players=400, burst=7),
    "60 players in bursts of a week": partial(intervals, players=60, burst=7),
    "40 regular players": partial(intervals, players=40),
    **{case: partial(unchanged, game=each) for case, each in UNCHANGED.items()},
    "a steady climb": partial(drifting, game=scenarios.steady_climb),
    "a climb that levels off": partial(
        drifting, game=game(change=lambda day: 2 - np.exp(-day / 20))
    ),
    "an S-shaped climb, 40,000 runs": partial(
        drifting, game=game(runs=40_000, change=lambda day: 1.3 + 0.3 * np.tanh((day - 60) / 15))
    ),
    "a 20% cut on any of days 20 to 100": noticed,
    "practice, churn and a 20% cut": partial(
        patched, game=partial(scenarios.practice_and_churn, patch=0.8), days=[45], factor=0.8
    ),
    "a 40% cut for three weeks": partial(
        patched, game=game(change=cut(50, 71, factor=0.6)), days=[50, 71], factor=0.6
    ),
}


def study(replicates: int, seed: int, cases=CASES) -> list[dict]:
    rows = []
    for case in cases:
        rng = stream(seed, "trends", case)
        rows += summarise(case, [CASES[case](rng) for _ in range(replicates)], TARGETS)
    return rows
