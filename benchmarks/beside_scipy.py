"""Refitted K/S tests and the ranking of families, beside SciPy."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

import runfit
from benchmarks import inputs
from benchmarks.harness import Row, agree, timed
from runfit.families.catalogue import FAMILIES
from runfit.families.fit_test import FitTest, refitted_test
from runfit.families.fitting import fit_family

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
SAMPLES = 999


def _our_test(scores: np.ndarray, family: str) -> FitTest:
    fit = fit_family(FAMILIES[family], runfit.tally(scores).overall())
    return refitted_test(fit, SAMPLES, np.random.default_rng(1))


def _peer_test(scores: np.ndarray, family: str, samples: int) -> tuple[float, float]:
    test = stats.goodness_of_fit(
        PEERS[family],
        scores,
        known_params={"loc": 0},
        # From SciPy's own first guess, the Dagum's refits are slow and often miss the maximum.
        guessed_params={"c": 2, "d": 1, "scale": np.median(scores)} if family == "dagum" else None,
        statistic="ks",
        n_mc_samples=samples,
        rng=1,
    )
    return test.statistic, test.pvalue


def _compare_tests(scores: np.ndarray, family: str, samples: int, target: str) -> Row:
    ours, test = timed(partial(_our_test, scores, family), repeats=3)
    peer, (statistic, p_value) = timed(partial(_peer_test, scores, family, samples))
    agree(f"{family} K/S distance", test.statistics[0], statistic, 0.03)
    if samples == SAMPLES:  # SciPy refits each sample in full, and runfit by one scoring step
        agree(f"{family} K/S p-value's complement", 1 - test.p_values[0], 1 - p_value, 0.04)
    # SciPy fits the data and each sample in turn, so its time is in step with the number of fits.
    note = "" if samples == SAMPLES else f"SciPy scaled up from {samples + 1} fits"
    work = f"Refitted K/S, {family}, {len(scores):,} runs; SciPy"
    return Row(work, ours, peer * (SAMPLES + 1) / (samples + 1), target, note)


def _peer_fit(family: str, scores: np.ndarray) -> float:
    warnings.simplefilter("ignore")
    return PEERS[family].logpdf(scores, *PEERS[family].fit(scores, floc=0)).sum()


def benchmark(scratch: Path, canabalt: Path) -> Iterator[Row]:
    warnings.simplefilter("ignore", RuntimeWarning)
    real = pl.read_csv(canabalt)["score"].to_numpy()
    yield _compare_tests(real, "gamma", SAMPLES, "≥ 2×")
    yield _compare_tests(real, "dagum", SAMPLES, "≥ 5×")
    million = inputs.runs(1_000_000)["score"].to_numpy() + 1
    yield _compare_tests(million, "gamma", 49, "≥ 20×")
    yield _compare_tests(million, "dagum", 1, "≥ 20×")

    ours, tables = timed(lambda: runfit.rank_families(runfit.tally(million)), repeats=3)
    # Like fitter, the peer fits the families side by side on every core.
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        list(pool.map(partial(_peer_fit, scores=real), PEERS))
        peer, found = timed(lambda: list(pool.map(partial(_peer_fit, scores=million), PEERS)))
    best = tables["families"].row(0, named=True)
    agree("the best log-likelihood", best["log_likelihood"], max(found), 1e-5)
    yield Row("Ranking, 1,000,000 runs; SciPy", ours, peer, "≥ 50×", "12 families against 9")
