"""A seeded simulator of the obstacle process, for examples, tests and what-if questions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from runfit.arrays import stream

# Past this, a double no longer holds every whole score.
_LONGEST_RUN = 2.0**52


@dataclass(frozen=True)
class Obstacle:
    """A type of obstacle: how often it appears, as a share or a count, and how often it kills."""

    frequency: float
    death_chance: float


def simulate_runs(
    runs: int,
    *,
    spacing: float,
    obstacles: Mapping[str, Obstacle],
    ramp: float = 1.0,
    skill_variance: float = 0.0,
    players: ArrayLike | None = None,
    seed: int,
) -> pl.DataFrame:
    """Simulated runs, with columns `score`, `death` and, if `players` names each run's, `player`.

    The gaps between obstacles are Poisson with mean `spacing`. Each obstacle's type is drawn by
    its frequency and kills with its death chance, which gives an overall chance q per obstacle.

    A player passes the first g obstacles with chance (1 − q) ** (frailty × g ** ramp). So risk
    rises with distance if `ramp` is above 1, and falls if it is below. Frailty is gamma with mean
    1 and variance `skill_variance`, drawn once per player, or per run without `players`. Neither
    changes which type of obstacle kills. The same seed and players give the same frailties.
    """
    frequency = np.array([obstacle.frequency for obstacle in obstacles.values()], dtype=float)
    chance = np.array([obstacle.death_chance for obstacle in obstacles.values()], dtype=float)
    names = np.arange(runs) if players is None else np.asarray(players)
    requirements = {
        "runs must not be negative": runs >= 0,
        "spacing and ramp must be positive": 0 < spacing < np.inf and 0 < ramp < np.inf,
        "skill_variance must not be negative": 0 <= skill_variance < np.inf,
        "frequencies must be positive": np.all((frequency > 0) & (frequency < np.inf)),
        "death chances must be from 0 to 1": np.all((chance >= 0) & (chance <= 1)),
        "some obstacle must be able to kill": np.any(chance > 0),
        "players must name one player per run": names.shape == (runs,),
    }
    for requirement, met in requirements.items():
        if not met:
            raise ValueError(requirement)

    frailty = np.ones(runs)
    if skill_variance:
        roster, player = np.unique(names, return_inverse=True)
        skills = stream(seed, "simulate", "skill")
        frailty = skills.gamma(1 / skill_variance, skill_variance, len(roster))[player]

    # Drawing the fatal obstacle's number directly takes the same time for a run of any length.
    rng = stream(seed, "simulate", "runs")
    kills = frequency * chance
    with np.errstate(divide="ignore", over="ignore"):
        hazard = -np.log1p(-kills.sum() / frequency.sum()) * frailty
        met_obstacles = np.floor((rng.exponential(size=runs) / hazard) ** (1 / ramp)) + 1
    fatal = rng.choice(len(kills), size=runs, p=kills / kills.sum())
    score = rng.poisson(np.minimum(met_obstacles, _LONGEST_RUN / spacing) * spacing)
    named = {} if players is None else {"player": names}
    return pl.DataFrame(
        {"score": score, "death": pl.Series(list(obstacles)).gather(fatal), **named}
    )
