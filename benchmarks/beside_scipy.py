"""Refitted K/S tests and the ranking of families, beside SciPy. Both start from an array."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

from benchmarks.calibration.families import dagum
from benchmarks.harness import Row, agree, timed
from runfit.analyses.families import rank_families
from runfit.scores.families import FAMILIES
from runfit.scores.fit_test import refitted_test
from runfit.scores.fitting import fit_family
from runfit.tallies.reduce import tally_scores
from runfit.tallies.scores import ScoreTallies

# SciPy has no `fit` for the three discrete families, so it is given the easier job.
PEERS = {
    "exponential": stats.expon,
    "gamma": stats.gamma,
    "weibull": stats.weibull_min,
    "lognormal": stats.lognorm,
    "loglogistic": stats.fisk,
    "dagum": stats.burr,
    "burr12": stats.burr12,
    "lomax": stats.lomax,
    "pareto": stats.pareto,
}


def reduce(scores: np.ndarray) -> ScoreTallies:
    rows = pl.LazyFrame({"score": scores, "file": "", "line": np.arange(len(scores))})
    return tally_scores(rows, groups=[], cause=None, seed=1)


def fit_test(scores: np.ndarray, name: str, samples: int, target: str) -> Row:
    def ours():
        fit = fit_family(FAMILIES[name], reduce(scores).overall())
        return refitted_test(fit, samples, np.random.default_rng(1))

    def theirs():
        options = {"known_params": {"loc": 0}, "statistic": "ks", "n_mc_samples": samples, "rng": 1}
        return stats.goodness_of_fit(PEERS[name], scores, **options)

    (seconds, test), (peer_seconds, peer) = timed(ours, 3), timed(theirs)
    # SciPy ignores rounding, which at a million runs adds a tenth to a true model's distance.
    agree(f"{name} K/S", test.statistics[0], peer.statistic, 1e-3 if len(scores) < 1e4 else 0.2)
    work = f"K/S test of {FAMILIES[name].label}, {len(scores):,} runs, {samples} samples; SciPy"
    return Row(
        work, seconds, peer_seconds, target, f"p {test.p_values[0]:.2g} and {peer.pvalue:.2g}"
    )


def ranking(scores: np.ndarray) -> Row:
    def theirs():
        return {name: -peer.nnlf(peer.fit(scores, floc=0), scores) for name, peer in PEERS.items()}

    seconds, tables = timed(lambda: rank_families(reduce(scores)), 3)
    peer_seconds, found = timed(theirs)
    best, log_likelihood = tables["families"].select("family", "log_likelihood").row(0)
    agree("the best log-likelihood", log_likelihood, max(found.values()), 1e-6)
    work = f"Ranking the families, {len(scores):,} runs; a loop of SciPy fits"
    return Row(work, seconds, peer_seconds, "≥ 50×", f"12 families against 9; {best} is best")


def benchmark(scratch: Path, canabalt: Path) -> Iterator[Row]:
    real = pl.read_csv(canabalt)["score"].to_numpy().astype(float)
    yield fit_test(real, "gamma", 999, "≥ 2×")
    yield fit_test(real, "dagum", 999, "≥ 5×")
    simulated = np.maximum(np.rint(dagum(np.random.default_rng(1), 1_000_000)), 1)
    # Few samples favour SciPy, whose cost is all in the samples.
    yield fit_test(simulated, "gamma", 49, "≥ 20×")
    yield fit_test(simulated, "dagum", 2, "≥ 20×")
    yield ranking(simulated)
