"""Recovery of the obstacle process from its simulator, and the error rates of its tests."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmarks.calibration.populations import summarise
from benchmarks.calibration.reports import tally_of
from runfit.analyses.obstacles.encounters import independence
from runfit.analyses.obstacles.process import fit_obstacles
from runfit.arrays import stream
from runfit.simulate import Obstacle, simulate_runs

REPLICATES = 160
FREQUENCIES = {"wall": 6, "pit": 3, "saw": 1}
DEADLINESS = {"wall": 0.5, "pit": 1.0, "saw": 4.0}  # relative to the average obstacle


@dataclass(frozen=True)
class Game:
    spacing: float
    death_chance: float
    runs: int = 400
    ramp: float = 1.0
    skill_variance: float = 0.0
    players: int | None = None
    censored: float = 0.0  # the share of runs that are quit
    hidden: float = 0.0  # the share of runs under the floor
    determined: bool = True  # whether so many runs should show the spacing

    def play(self, seed):
        rng = stream(seed, "calibration")
        obstacles = {
            name: Obstacle(frequency, self.death_chance * DEADLINESS[name])
            for name, frequency in FREQUENCIES.items()
        }
        runs = simulate_runs(
            self.runs,
            spacing=self.spacing,
            obstacles=obstacles,
            ramp=self.ramp,
            skill_variance=self.skill_variance,
            players=rng.integers(self.players, size=self.runs) if self.players else None,
            seed=seed,
        )
        score, mean = runs["score"].to_numpy(), self.spacing / self.death_chance
        floor = round(-mean * np.log1p(-self.hidden))
        if self.censored:
            patience = np.floor(rng.exponential(mean * (1 / self.censored - 1), self.runs))
            runs = runs.with_columns(score=np.minimum(score, patience), censored=patience < score)
        runs = runs.filter(pl.col("score") >= floor).rename({"death": "cause"})
        return tally_of(**runs.to_dict(), min_score=floor)


GAMES = {
    "spacing 3": Game(3, 0.02, determined=False),
    "spacing 25": Game(25, 0.03, determined=False),
    "spacing 100": Game(100, 0.05),
    "spacing 2,000": Game(2_000, 0.1),
    "spacing 100, 30% censored": Game(100, 0.05, censored=0.3),
    "spacing 100, floor hides 20%": Game(100, 0.1, hidden=0.2, runs=600),
    "ramp and skill, repeat players": Game(
        150, 0.02, runs=600, ramp=1.6, skill_variance=0.5, players=150
    ),
}


def outcomes(game, seed):
    """Per measure, whether it held. Only intervals that are reported can cover."""
    tables = fit_obstacles(game.play(seed), obstacle_frequencies=FREQUENCIES, seed=seed)
    model = "constant" if game.ramp == 1 else "extended"
    truth = {"spacing": game.spacing, "ramp": game.ramp, "skill_variance": game.skill_variance}
    if model == "constant":
        truth |= {"death_chance": game.death_chance}
        truth |= {"risk_per_unit": game.death_chance / game.spacing}
    rows = tables["obstacles"].filter(model=model).rows_by_key("quantity", named=True, unique=True)
    found = {
        f"{name} covered": rows[name]["lower"] <= value <= rows[name]["upper"]
        for name, value in truth.items()
        if name in rows and rows[name]["estimate"] is not None
    }
    spacing = rows["spacing"]["estimate"]
    found["wrong spacing reported"] = bool(spacing and abs(spacing / game.spacing - 1) > 0.15)
    found["true model rejected"] = tables["obstacle_models"].filter(model=model)["rejected"].item()
    if game.determined:
        found["spacing determined"] = spacing is not None
    if game.determined and model == "constant" and spacing:
        saw = tables["encounters"].filter(cause="saw").row(0, named=True)
        truly = game.death_chance * DEADLINESS["saw"]
        found["chance per encounter covered"] = saw["lower"] <= truly <= saw["upper"]
    return found


def false_dependence(seed):
    """Sixty causes, most of them rare, and players with their own skill and their own weakness."""
    rng = stream(seed, "causes")
    player = rng.integers(100, size=600)
    skill, weakness = rng.lognormal(size=100), rng.zipf(1.5, size=100) % 60
    cause = np.where(rng.random(600) < 0.6, weakness[player], rng.zipf(1.5, size=600) % 60)
    score = np.rint(rng.exponential(500 * skill[player]))
    [(_, _, p_value, *_)] = independence(tally_of(score, cause=cause, player=player), rng)
    return p_value <= 0.05


def target(measure):
    if measure.endswith("covered"):
        return 0.9, 1.0
    return (0.9, 1.0) if measure == "spacing determined" else (0.0, 0.03)


def study(replicates: int, seed: int) -> list[dict]:
    rows = []
    seeds = stream(seed, "obstacles").integers(2**32, size=(len(GAMES) + 5, replicates)).tolist()
    for (case, game), own in zip(GAMES.items(), seeds, strict=False):
        found = [outcomes(game, each) for each in own]
        for measure in sorted(set().union(*found)):
            held = [{measure: each[measure]} for each in found if measure in each]
            # A spacing that is seldom reported gives too few intervals to judge.
            if len(held) >= replicates / 2:
                rows += summarise(case, held, {measure: target(measure)})
    measure = "cause depends on score at 5%"
    flagged = [{measure: false_dependence(each)} for own in seeds[len(GAMES) :] for each in own]
    return rows + summarise("rare causes, repeat players", flagged, {measure: (0, 0.08)})
