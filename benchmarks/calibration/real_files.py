"""False claims of an effect when real runs, or their players, are given labels at random."""

from benchmarks.calibration.groups import REAL_DATA, real_runs
from benchmarks.calibration.populations import summarise
from benchmarks.calibration.reports import claims, results_of, tally_of
from runfit.arrays import stream

REPLICATES = 100


def study(replicates, seed):
    for name, runs in real_runs(REAL_DATA).items() if REAL_DATA.is_dir() else ():
        player = runs["player"].rank("dense").to_numpy() - 1
        for unit, owner in {"run": range(runs.height), "player": player}.items():
            rng, outcomes = stream(seed, "real files", name, unit), []
            for _ in range(replicates):
                label = rng.choice(3, runs.height, p=[0.6, 0.3, 0.1])[owner]
                tallies = tally_of(runs["score"], player=player, won=runs["won"], label=label)
                outcomes.append({"false claims": claims(results_of(tallies, "effects")).height > 0})
            yield from summarise(f"{name}, by {unit}", outcomes, {"false claims": (0, 0.025)})
