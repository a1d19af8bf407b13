"""K/S and Anderson-Darling tests of any fit, by simulating from it and refitting every sample.

The samples are counts in a few hundred cells, so a test costs the same for any number of runs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, chdtrc, kolmogorov

from runfit.arrays import Floats, Ints
from runfit.families.fitting import BOUND, Fit, NoFit
from runfit.families.likelihood import floor_of, intervals_of, log_between
from runfit.inference.optimise import maximise
from runfit.inference.survival import product_limits
from runfit.inference.tally import Tally

_CELLS_PER_RUN = 4
# Cells to measure distances on, and wider ones to refit on: for a full test and a sequential one.
_FULL_CELLS, _QUICK_CELLS = (320, 28), (96, 24)
# A sequential test stops once both statistics have been exceeded this often (Besag and Clifford).
_ENOUGH_EXCEEDANCES = 10
_FIRST_BATCH, _LARGEST_BATCH = 49, 500
_LEAST_CONVERGED = 0.8
# Steps are negligible when none holds more than this much of the K/S distance's own noise.
_FINE_STEP = 0.012
# Seen at intervals, a random walk peaks lower by this many sds of an interval (Siegmund).
_SHORTFALL = 0.5826


@dataclass(frozen=True)
class FitTest:
    """Each pair is K/S, then Anderson-Darling."""

    statistics: tuple[float, float]
    p_values: tuple[float, float]
    p_value_naive: float  # of K/S, as if the parameters had been known beforehand
    samples: int


def refitted_test(
    fit: Fit, samples: int, rng: np.random.Generator, *, sequential: bool = False
) -> FitTest | NoFit:
    """With `sequential`, stop short of `samples` once the fit is clearly not rejected."""
    cells, wide_cells = _QUICK_CELLS if sequential else _FULL_CELLS
    tally, edges = fit.tally, _cell_edges(fit, cells)
    if len(edges) <= len(fit.model.origin) or len(tally.values) <= len(fit.model.origin):
        return NoFit("skipped", "too few different scores to test the fit")
    fitted = np.exp(fit.log_reach(edges))
    alive, followed = product_limits(tally.counts - tally.censored, tally.censored)
    alive = alive[np.searchsorted(tally.values, edges)]
    followed = followed[np.searchsorted(tally.values, edges - tally.resolution)]
    observed = _distances(fitted, alive, followed, tally.n)
    fine = _has_fine_steps(fit)
    ks, ad = _statistics(fit, float(observed[1]), fine=fine)
    if fine and not tally.censored.any():
        # The usual shortfall spares the p-value the luck of where the edges fall.
        cell = np.average(shares := -np.diff(fitted), weights=shares**2)
        observed[0] = ks - max(_SHORTFALL * np.sqrt(cell / tally.n) - 1 / (6 * tally.n), 0)

    exceedances, drawn, converged = np.zeros(2, dtype=np.int64), 0, 0
    while drawn < samples and not (sequential and exceedances.min() >= _ENOUGH_EXCEEDANCES):
        batch = _FIRST_BATCH if sequential and not drawn else _LARGEST_BATCH
        ended, censored = _simulate(fitted, followed, tally.n, min(batch, samples - drawn), rng)
        distances, settled = _refit(fit, edges, fitted, wide_cells, ended, censored)
        exceedances += (~(distances < observed * (1 - 1e-6))).sum(axis=0)
        drawn, converged = drawn + len(ended), converged + settled
    if converged < _LEAST_CONVERGED * drawn:
        return NoFit("failed", f"only {converged} of {drawn} simulated samples could be refitted")
    p_ks, p_ad = (1 + exceedances) / (1 + drawn)
    return FitTest((ks, ad), (float(p_ks), float(p_ad)), textbook_p_value(ks, tally.n), drawn)


def textbook_p_value(distance: float, n: int) -> float:
    """Kolmogorov's limit, with Vrbik's correction for the size of the sample."""
    scaled = distance * np.sqrt(n)
    return float(kolmogorov(scaled + 1 / (6 * np.sqrt(n)) + (scaled - 1) / (4 * n)))


def dispersion_test(tally: Tally) -> tuple[float, float]:
    """Variance over mean in steps, which is 1 for a Poisson, and Fisher's two-sided p-value."""
    steps = tally.values / tally.resolution
    mean = np.average(steps, weights=tally.counts)
    total, freedom = (tally.counts * (steps - mean) ** 2).sum() / mean, tally.n - 1
    return float(total / freedom), 2 * float(min(chdtr(freedom, total), chdtrc(freedom, total)))


def _cell_edges(fit: Fit, most_cells: int) -> Floats:
    """Edges at the fit's quantiles, closer in the tails, that never split a recorded interval."""
    tally = fit.tally
    lower, upper = intervals_of(tally)
    cells = min(most_cells, _CELLS_PER_RUN * tally.n)
    shares = np.sin(np.arange(1, cells) / cells * np.pi / 2) ** 2
    if tally.censored[-1]:
        shares *= -np.expm1(fit.log_reach(upper[-1:]))
    edges = fit.quantiles(shares, rounds=4)
    if step := tally.resolution:
        edges = upper[0] + np.floor((edges - upper[0]) / step + 0.5 + 1e-6) * step
    inside = np.minimum(np.searchsorted(upper, edges), len(upper) - 1)
    split = (edges > lower[inside] + 1e-6 * step) & (edges < upper[inside])
    edges = np.unique(np.where(split, upper[inside], edges))
    distinct = np.diff(edges, prepend=floor_of(tally)) > 1e-6 * step
    return edges[distinct]


def _simulate(
    fitted: Floats, followed: Floats, n: int, samples: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Runs that end in each cell, and runs censored at its top as often as in the data."""
    followed = np.r_[followed, followed[-1]]
    ending = np.maximum(-np.diff(fitted, prepend=1.0, append=0.0), 0.0) * followed
    if followed[-1] == 1:
        ended = rng.multinomial(n, ending / ending.sum(), samples)
        return ended, np.zeros_like(ended)
    chances = np.r_[ending, -np.diff(followed) * fitted, 0.0, 1 - followed[0]]
    counts = rng.multinomial(n, chances / chances.sum(), samples)
    return counts[:, : len(ending)], counts[:, len(ending) : -1]


def _refit(
    fit: Fit, edges: Floats, fitted: Floats, wide_cells: int, ended: Ints, censored: Ints
) -> tuple[Floats, int]:
    """Each sample's distances from its own fit, and how many of those fits converged."""
    alive, followed = product_limits(ended, censored)
    kept = np.unique(np.linspace(0, len(edges) - 1, wide_cells).round().astype(np.int64))
    bounds = np.r_[0, kept + 1]
    endings = np.add.reduceat(ended, bounds, axis=1)[:, :-1]
    # The survivors that give a wide cell its Kaplan-Meier risk, despite censoring inside it.
    before, after = alive[:, bounds[:-1]], alive[:, bounds[1:]]
    unharmed = ended.sum(axis=1, keepdims=True) + censored.sum(axis=1, keepdims=True)
    unharmed = unharmed * after * followed[:, bounds[1:] - 1]
    survivors = np.divide(endings * after, before - after, out=unharmed, where=endings > 0)
    wide_edges = np.r_[floor_of(fit.tally), edges[kept]]

    def log_likelihood(points: Floats, rows: Ints) -> Floats:
        reach = fit.model.at(points).log_survival(wide_edges)
        passing = np.minimum(np.diff(np.maximum(reach, -1e100)), -1e-300)
        ending = log_between(np.zeros(1), passing)
        return (endings[rows] * ending + survivors[rows] * passing).sum(axis=-1)

    found = maximise(
        log_likelihood, fit.point, BOUND, problems=len(ended), tolerance=0.03, most_steps=20
    )
    with np.errstate(all="ignore"):
        refitted = np.exp(fit.log_reach(edges[kept], found.point))
    # Inside a wide cell, a refit is taken to have the shape of the fit that it is close to.
    place = np.interp(-fitted, -fitted[kept], np.arange(len(kept)))
    left = np.minimum(place.astype(np.int64), len(kept) - 2)
    refitted = refitted[:, left] + (place - left) * np.diff(refitted)[:, left]
    distances = _distances(refitted, alive[:, 1:-1], followed[:, :-2], fit.tally.n)
    return distances, int(found.converged.sum())


def _distances(fitted: Floats, alive: Floats, followed: Floats, n: int) -> Floats:
    """K/S and Anderson-Darling at given points. Gaps count less where few runs are followed."""
    squares = (alive - fitted) ** 2 * followed
    spans = np.concatenate(
        [1 - fitted[..., 1:2], fitted[..., :-2] - fitted[..., 2:], fitted[..., -2:-1]], axis=-1
    )
    # The cap keeps a sharp edge of the distribution from outweighing all else.
    variance = np.maximum(fitted * (1 - fitted), 1e-300)
    weights = np.minimum(spans / (2 * variance), 4.0)
    return np.stack([np.sqrt(squares.max(axis=-1)), n * (squares * weights).sum(axis=-1)], axis=-1)


def _has_fine_steps(fit: Fit) -> bool:
    tally = fit.tally
    lower, upper = (np.exp(fit.log_reach(ends)) for ends in intervals_of(tally))
    fine = (lower - upper).max() * np.sqrt(tally.n) < _FINE_STEP
    return bool(fine and not tally.binned and tally.values[0] > 0)


def _statistics(fit: Fit, pooled_ad: float, *, fine: bool) -> tuple[float, float]:
    """The distances over every score, on both sides of each jump."""
    tally = fit.tally
    sides = tally.values.repeat(2) if fine else np.column_stack(intervals_of(tally)).ravel()
    log_reach = fit.log_reach(sides)
    fitted, log_reach = np.exp(log_reach), log_reach[::2]
    alive, followed = product_limits(tally.counts - tally.censored, tally.censored)
    ks = float(_distances(fitted, alive.repeat(2)[1:-1], followed[:-1].repeat(2), tally.n)[0])
    if not fine or tally.censored.any():
        return ks, pooled_ad
    log_below = np.log(np.maximum(-np.expm1(log_reach), 1e-300))
    ranks = 2 * tally.counts.cumsum() - tally.counts
    total = (tally.counts * (ranks * log_below + (2 * tally.n - ranks) * log_reach)).sum()
    return ks, float(-tally.n - total / tally.n)
