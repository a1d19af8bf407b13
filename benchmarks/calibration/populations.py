"""Simulated players, and bookkeeping, for the calibration studies."""

import numpy as np
from scipy.stats import binom


def busy_players(rng, runs, players):
    """Each run's player. Activity is lognormal: the busiest tenth play about 40% of the runs."""
    activity = rng.lognormal(0, 1, players)
    return rng.choice(players, runs, p=activity / activity.sum())


def draw_categories(rng, chances):
    """A category per row of chances."""
    return (rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)


def covered(rows, truth):
    return np.mean((rows["lower"].to_numpy() <= truth) & (truth <= rows["upper"].to_numpy()))


def summarise(case, outcomes, targets):
    """The study's rows for one case, from each replicate's outcomes by measure."""
    return [
        {
            "case": case,
            "measure": measure,
            "value": float(np.mean([outcome[measure] for outcome in outcomes])),
            "low": targets[measure][0],
            "high": targets[measure][1],
            "replicates": len(outcomes),
        }
        for measure in outcomes[0]
    ]


def misses(rows):
    """The rows of a short study that miss their target by more than chance explains."""

    def plausible(row):
        nearest = np.clip(row["value"], row["low"], row["high"])
        count, n = row["value"] * row["replicates"], row["replicates"]
        return min(binom.cdf(np.ceil(count), n, nearest), binom.sf(count - 1, n, nearest)) > 0.002

    return [row for row in rows if not plausible(row)]
