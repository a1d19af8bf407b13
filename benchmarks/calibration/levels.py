"""Calibration of pass rates, walls, the funnel and dated changes in games of levels."""

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.calibration import scenarios
from benchmarks.calibration.populations import covered, summarise
from benchmarks.calibration.reports import claims, results_of, tally_attempts
from runfit.analyses.levels import EVERY_LEVEL
from runfit.arrays import stream

REPLICATES = 60

START = np.datetime64("2026-01-01")
WALLED, SMOOTH = scenarios.LEVEL_DIFFICULTY, np.linspace(-1.5, 1.5, 30)
PATCH_DAY = 30


def play(
    rng, difficulty, players=1200, *, sd=1.0, quits=0.04, days=None, crowd=0.0, taste=0.0,
    learning=0.0, eased=None, under_way=False, most=None,
):  # fmt: skip
    """Simulated attempts of players who retry each level until they pass it or quit.

    With `days`, players join evenly over them, make about 8 attempts a day, and are cut off at the
    end. `crowd` is how much weaker the later half of them are, `taste` the spread of a player's
    luck with each level, `learning` the gain per failure at a level, and `eased(level, day)` what
    was taken off the difficulty. `most` limits a player's attempts.
    """
    skill, levels = rng.normal(0, sd, players), len(difficulty)
    time = rng.uniform(0, days or 1, players)
    skill -= crowd * (time > (days or 1) / 2)
    level = rng.integers(0, levels, players) if under_way else np.zeros(players, int)
    knack, who, rounds = rng.normal(0, taste, players), np.arange(players), []
    while len(who) and len(rounds) != most:
        ease = skill[who] + knack[who] - difficulty[level[who]]
        ease += eased(level[who], time[who]) if eased else 0
        made = rng.random(len(who)) < expit(ease)
        rounds.append((who, level[who] + 1, made, time[who]))
        level[who] += made
        knack[who] = np.where(made, rng.normal(0, taste, len(who)), knack[who] + learning)
        time[who] += rng.exponential(1 / 8, len(who)) if days else 0
        stays = made | (rng.random(len(who)) >= quits)
        who = who[stays & (level[who] < levels) & (time[who] < (days or 1))]
    player, level, made, time = map(np.concatenate, zip(*rounds, strict=True))
    time = START + (time * 86_400e6).astype("timedelta64[us]") if days else None
    return {"made": made, "player": player, "level": level, "time": time}


def true_funnel(difficulty, quits=0.04):
    """The shares that reach each level and that leave there, by quadrature over skill."""
    skill, weight = np.polynomial.hermite_e.hermegauss(60)
    chance = expit(skill - difficulty[:, None])
    reached = np.cumprod(chance / (chance + (1 - chance) * quits), axis=0) @ weight / weight.sum()
    reached = np.append(1, reached)
    return reached[:-1], 1 - reached[1:] / reached[:-1]


def patched(level, day):
    return 1.0 * (level == 2) * (day >= PATCH_DAY)


def drifting(level, day):
    return (level == 2) * day / 40


def all_patched(level, day):
    return 1.0 * (day >= PATCH_DAY)


def report(columns):
    return results_of(tally_attempts(**columns), "levels")


def coverage(results, quantity, truth):
    rows = results.tables["levels"].filter(quantity=quantity).drop_nulls("estimate")
    return covered(rows, truth[rows["level"].cast(pl.Int64) - 1])


def known_truth(rng, difficulty=WALLED, **settings):
    results = report(play(rng, difficulty, **settings))
    found = {"median player covered": coverage(results, MEDIAN, expit(-difficulty))}
    subjects = set(claims(results)["subject"])
    if difficulty is WALLED:
        reached, left = true_funnel(difficulty)
        found["reach covered"] = coverage(results, "reached", reached)
        found["leaving covered"] = coverage(results, "left", left)
        if settings.get("players", 1200) >= 300:
            found["both walls named"] = subjects >= {"wall 12", "wall 25"}
        subjects -= {"wall 12", "wall 25"}
    return found | {"false claims": bool(subjects)}


def dull(rng, difficulty=SMOOTH, **settings):
    return {"false claims": claims(report(play(rng, difficulty, **settings))).height > 0}


def changed(rng, eased, difficulty=SMOOTH[::3]):
    changes = report(play(rng, difficulty, 3000, days=60, eased=eased)).tables["level_changes"]
    true = changes.filter("easier", (pl.col("level") == "3") | (eased is all_patched))
    own = true.filter(level=EVERY_LEVEL if eased is all_patched else "3")
    found = {"change found": own.height == 1, "false claims": changes.height > true.height}
    days = own.filter("dated")["day"].to_numpy() - START
    if eased is drifting:
        return found | {"drift given a date": len(days) > 0}
    return found | {"dated within 3 days": (abs(days.astype(int) - PATCH_DAY) <= 3).any()}


MEDIAN = "median_player_pass_rate"
TARGETS = {
    **dict.fromkeys(("median player covered", "reach covered", "leaving covered"), (0.92, 1)),
    **dict.fromkeys(("both walls named", "change found", "dated within 3 days"), (0.9, 1)),
    "false claims": (0, 0.025),
    "drift given a date": (0, 0.05),
}
CASES = {
    "two walls, 1,200 players": known_truth,
    "two walls, 30 players": lambda rng: known_truth(rng, players=30),
    "two walls, players still playing at the end": lambda rng: known_truth(rng, days=30),
    "a smooth rise": lambda rng: known_truth(rng, SMOOTH),
    "a steep rise over 6 levels": lambda rng: known_truth(rng, np.linspace(-3, 3, 6)),
    "equal players": lambda rng: known_truth(rng, SMOOTH, sd=0, players=200),
    "600 levels, 8 attempts each from anywhere": lambda rng: known_truth(
        rng, np.linspace(-1, 1, 600), players=6000, under_way=True, most=8
    ),
    "1,000 levels, 40 players": lambda rng: known_truth(
        rng, np.linspace(-2, -0.5, 1000), players=40, quits=0.001
    ),
    "a rise that steepens": lambda rng: dull(rng, np.linspace(0, 1, 20) ** 3 * 4 - 1.5),
    "hard throughout, 60 players": lambda rng: dull(rng, np.full(20, 1.5), players=60),
    "a weaker crowd arrives": lambda rng: dull(rng, SMOOTH[::6], players=4000, days=60, crowd=1.5),
    "players who learn, and differ by level": lambda rng: dull(
        rng, SMOOTH[::2], days=20, taste=0.8, learning=0.1
    ),
    "a level made easier on day 30": lambda rng: changed(rng, patched),
    "the same among 4 levels": lambda rng: changed(rng, patched, SMOOTH[::8]),
    "a level that drifts easier": lambda rng: changed(rng, drifting),
    "every level made easier on day 30": lambda rng: changed(rng, all_patched),
}


def study(replicates: int, seed: int, cases=CASES) -> list[dict]:
    rows = []
    for case in cases:
        rng = stream(seed, "levels", case)
        rows += summarise(case, [CASES[case](rng) for _ in range(replicates)], TARGETS)
    return rows
