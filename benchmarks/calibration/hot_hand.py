"""A hot hand is not claimed for what only looks like one, and a true one is covered and found."""

from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks.calibration import scenarios
from benchmarks.calibration.reports import claims, results_of, tally_attempts
from benchmarks.calibration.streaks import row
from runfit.arrays import stream

REPLICATES = 100
TRUTH = 0.1


def play(rng, chance, hot_hand=0.0):
    """Attempts at chances laid out as players × sessions × attempts."""
    made, last = np.empty(chance.shape, bool), 0.5
    for at in range(chance.shape[2]):
        own = chance[..., at] + hot_hand * (last - 0.5)
        last = made[..., at] = rng.random(own.shape) < own
    player, session, _ = np.indices(chance.shape).reshape(3, -1)
    return {"made": made.ravel(), "player": player, "session": session}


def shooters(rng, shape, hot_hand=0.0, *, days=0.0, warm_up=0.0, gain=0.0, gain_sd=0.0, form=0.0):
    """With good and bad days, a cold start, improvement, or form that comes and goes."""
    players, sessions, length = shape
    career = np.linspace(-0.5, 0.5, sessions * length).reshape(sessions, length)
    ability, own_gain, phase = rng.uniform(-1, 1, (3, players, 1, 1))
    chance = 0.5 + 0.1 * ability + rng.normal(0, days, (players, sessions, 1))
    chance = chance + (gain + gain_sd * 3**0.5 * own_gain) * career
    chance += form * np.sin(4 * np.pi * career + np.pi * phase)
    return play(rng, chance - warm_up * 0.7 ** np.arange(length), hot_hand)


def mixed_levels(rng, hot_hand=0.0, *, spell, players=25):
    """Twenty levels in random order, each played `spell` times on end."""
    level = rng.integers(0, 20, (players, 1, 200 // spell)).repeat(spell, axis=2)
    chance = 0.1 + 0.8 * expit(rng.normal(0, 0.5, (players, 1, 1)) + (level - 9.5) / 6)
    return play(rng, chance, hot_hand) | {"level": level.ravel()}


def worlds(rng, hot_hand=0.0):
    """Everyone plays the same 200 levels once, in easy and hard worlds of five."""
    chance = np.tile(rng.uniform(0.2, 0.8, 40).repeat(5), (25, 1, 1))
    return play(rng, chance, hot_hand) | {"level": np.arange(chance.size) % 200}


def three_lives(rng, hot_hand=0.0):
    """A session ends at its third miss."""
    rows = shooters(rng, (30, 30, 40), hot_hand)
    missed = ~rows["made"].reshape(-1, 40)
    alive = (missed.cumsum(axis=1) - missed < 3).ravel()
    return {name: column[alive] for name, column in rows.items()}


def adaptive_levels(rng):
    """A hit leads to the next level, and a miss to the one before."""
    level, made = np.full((2, 201, 25), 10)
    for at in range(200):
        made[at] = rng.random(25) < expit((10 - level[at]) / 4)
        level[at + 1] = (level[at] + 2 * made[at] - 1).clip(0, 20)
    player = np.arange(5_000) // 200
    return {"made": made[:-1].T.ravel(), "level": level[:-1].T.ravel(), "player": player}


NO_HOT_HAND = {
    "levels": scenarios.levels,
    "free throws": scenarios.free_throws,
    "improving shooters": scenarios.improving_shooters,
    "steady shooters": partial(shooters, shape=(25, 1, 200)),
    "one improving shooter": partial(shooters, shape=(1, 1, 300), gain=0.3),
    "some improve, some decline": partial(shooters, shape=(25, 1, 200), gain_sd=0.12),
    "form comes and goes": partial(shooters, shape=(25, 1, 200), form=0.08),
    "cold starts and good days": partial(shooters, shape=(25, 20, 10), warm_up=0.2, days=0.1),
    "three lives": three_lives,
    "levels in spells of 10": partial(mixed_levels, spell=10),
    "levels in worlds": worlds,
    "adaptive levels": adaptive_levels,
}
_RIVALS = {"days": 0.08, "warm_up": 0.1, "gain": 0.2}
# Each with the least share of reports that must find it.
HOT_HAND = {
    "sessions of 2": (scenarios.free_throws, 0),
    "sessions of 5": (partial(shooters, shape=(50, 100, 5), **_RIVALS), 0),
    "sessions of 20": (partial(shooters, shape=(50, 10, 20), **_RIVALS), 0.9),
    "sessions of 200": (partial(shooters, shape=(25, 1, 200)), 0.9),
    "sessions of 200, improving": (partial(shooters, shape=(25, 2, 200), **_RIVALS), 0.9),
    "one shooter, sessions of 200": (partial(shooters, shape=(1, 25, 200), days=0.08), 0.9),
    "levels in random order": (partial(mixed_levels, spell=1), 0.9),
    "levels in worlds": (worlds, 0.9),
}


def study(replicates: int, seed: int) -> list[dict]:
    rows = []
    for case, draw in NO_HOT_HAND.items():
        rng = stream(seed, case)
        tallies = (tally_attempts(**draw(rng)) for _ in range(replicates))
        topics = [claims(results_of(each, "hot_hand", "streaks"))["topic"] for each in tallies]
        for topic in ("hot_hand", "streaks"):
            rows.append(row(case, f"claims {topic}", [topic in at for at in topics], (0, 0.025)))
    for case, (draw, power) in HOT_HAND.items():
        rng, covered, found = stream(seed, case, "hot"), [], []
        for _ in range(replicates):
            results = results_of(tally_attempts(**draw(rng, hot_hand=TRUTH)), "hot_hand")
            ends = results.tables["hot_hand_pooled"].select("lower", "upper").rows()
            covered.append([low is None or low <= TRUTH <= high for low, high in ends])
            found.append(claims(results, subject="overall").height)
        for k in (1, 3):
            outcomes = [each[k - 1] for each in covered]
            rows.append(row(case, f"covered or withheld, k = {k}", outcomes, (0.9, 1)))
        rows.append(row(case, "found", found, (power, 1)))
    return rows
