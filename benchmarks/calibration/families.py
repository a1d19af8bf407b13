"""Calibration of the fit tests, and of the intervals of fits and percentiles."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import gammainc, gammaincinv, ndtr

from benchmarks.calibration.populations import summarise
from benchmarks.calibration.reports import tally_of
from runfit.arrays import stream
from runfit.families.catalogue import FAMILIES
from runfit.families.fit_intervals import (
    fitted_percentiles,
    parameter_intervals,
    recorded_percentiles,
)
from runfit.families.fit_test import FitTest, refitted_test
from runfit.families.fitting import Fit, fit_family
from runfit.inference.tally import Tally

REPLICATES = 1000
SHAPE, SCALE = 1.8, 2400.0

Draw = Callable[[np.random.Generator], Tally]


def gamma(rng: np.random.Generator, n: int, mean: float = SHAPE * SCALE) -> np.ndarray:
    return rng.gamma(SHAPE, mean / SHAPE, n)


def dagum(rng: np.random.Generator, n: int) -> np.ndarray:
    return 4746 * (rng.uniform(size=n) ** (-1 / 0.57) - 1) ** (-1 / 2.84)


def censor(scores: np.ndarray, rng: np.random.Generator) -> Tally:
    """About 30% of runs are quit."""
    quits = rng.exponential(11_000, len(scores))
    return Tally.of(np.rint(np.minimum(scores, quits)), censored=quits < scores)


def hide(scores: np.ndarray) -> Tally:
    """A floor hides about 20% of runs."""
    return Tally.of(np.rint(scores[np.rint(scores) >= 1700]), min_score=1700)


def repeat_players(rng: np.random.Generator):
    """Gamma scores, correlated within 150 players who play from once to dozens of times."""
    player = np.repeat(np.arange(150), rng.geometric(0.15, 150))
    normal = 0.7 * rng.normal(size=150)[player] + np.sqrt(0.51) * rng.normal(size=len(player))
    score = np.rint(gammaincinv(SHAPE, ndtr(normal)) * SCALE)
    return tally_of(score, player=player, seed=int(rng.integers(2**31)))


def binned(rng: np.random.Generator) -> Tally:
    """20 million unrounded gamma scores in bins 0.4% wide."""
    edges = np.geomspace(1e-3, 1e5, 4600)
    chances = np.diff(gammainc(SHAPE, edges / SCALE))
    counts = rng.multinomial(20_000_000, chances / chances.sum())
    lower, upper, counts = edges[:-1][counts > 0], edges[1:][counts > 0], counts[counts > 0]
    return Tally((lower + upper) / 2, lower, upper, counts, 0 * counts, 0 * counts, 0, 0, True)


TRUE_MODELS: dict[str, tuple[str, Draw]] = {
    "gamma, 20 runs": ("gamma", lambda rng: Tally.of(gamma(rng, 20))),
    "gamma, 1,208 runs": ("gamma", lambda rng: Tally.of(np.rint(gamma(rng, 1208)))),
    "gamma, rounded with mean 4": ("gamma", lambda rng: Tally.of(np.rint(gamma(rng, 500, 4)))),
    "gamma, steps of 100": ("gamma", lambda rng: Tally.of(gamma(rng, 1208, 800).round(-2))),
    "gamma, repeat players": ("gamma", lambda rng: repeat_players(rng).overall(solo=True)),
    "gamma, 30% censored": ("gamma", lambda rng: censor(gamma(rng, 500), rng)),
    "gamma, floor hides 20%": ("gamma", lambda rng: hide(gamma(rng, 500))),
    "gamma, 20 million binned": ("gamma", binned),
    "gamma with shape 0.2": ("gamma", lambda rng: Tally.of(rng.gamma(0.2, 1, 200))),
    "Dagum, 40 runs": ("dagum", lambda rng: Tally.of(np.rint(dagum(rng, 40)))),
    "Dagum, 1,208 runs, full test": ("dagum", lambda rng: Tally.of(np.rint(dagum(rng, 1208)))),
    "Poisson, mean 4": ("poisson", lambda rng: Tally.of(rng.poisson(4, 300))),
}


def _row(case: str, measure: str, hits: list[bool], low: float, high: float) -> dict:
    return summarise(case, [{measure: hit} for hit in hits], {measure: (low, high)})[0]


def rejections(replicates: int, seed: int) -> Iterator[dict]:
    for case, (name, draw) in TRUE_MODELS.items():
        rng, p_values = stream(seed, case), []
        for _ in range(replicates):
            fit = fit_family(FAMILIES[name], draw(rng))
            sequential = "full test" not in case
            test = (
                refitted_test(fit, 199, rng, sequential=sequential) if isinstance(fit, Fit) else fit
            )
            # A test that fails counts against the method.
            p_values.append(test.p_values if isinstance(test, FitTest) else (0.0, 0.0))
        for label, column in zip(("K/S", "Anderson-Darling"), np.transpose(p_values), strict=True):
            yield _row(case, f"{label} rejects a true model", list(column <= 0.05), 0.03, 0.07)


def coverage(replicates: int, seed: int) -> Iterator[dict]:
    """Of the intervals for a gamma's shape and 90th percentile."""
    share = np.array([0.9])
    for case in ("1,208 runs", "30% censored", "floor hides 20%", "repeat players"):
        rng, hits = stream(seed, "coverage", case), defaultdict(list)
        for _ in range(replicates):
            if case == "repeat players":
                tallies = repeat_players(rng)
                tally, panel = tallies.overall(), tallies.panel()
            else:
                tally, panel = TRUE_MODELS[f"gamma, {case}"][1](rng), None
            hidden = gammainc(SHAPE, tally.min_score / SCALE)
            top = SCALE * gammaincinv(SHAPE, hidden + (1 - hidden) * share[0])
            fit = fit_family(FAMILIES["gamma"], tally)
            found = {
                "shape": (parameter_intervals(fit, panel)["shape"], SHAPE),
                "fitted 90th percentile": (fitted_percentiles(fit, share, panel)[0], top),
            }
            if not tally.censored.any():
                found["recorded 90th percentile"] = (
                    recorded_percentiles(tally, share, panel)[0],
                    top,
                )
            for quantity, ((_, lower, upper), truth) in found.items():
                hits[quantity].append(lower <= truth <= upper)
        for quantity, covered in hits.items():
            yield _row(f"gamma, {case}", f"interval covers the {quantity}", covered, 0.92, 0.98)


def study(replicates: int, seed: int) -> list[dict]:
    halved = replicates // 2
    return [*rejections(replicates, seed), *coverage(halved, seed)]
