"""K/S and Anderson-Darling tests of any fit, by simulating from it and refitting every sample.

The samples are counts in a few hundred cells, so a test costs the same for any number of runs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, chdtrc, kolmogorov

from runfit.arrays import Floats, Ints
from runfit.families.fitting import Fit, NoFit
from runfit.families.likelihood import floor_of, intervals_of
from runfit.inference.optimise import PROBE
from runfit.inference.survival import at_risk, product_limits
from runfit.inference.tally import Tally
from runfit.verdicts import Status

# Either of the two tests may reject a family, so each gets half of 5%.
_REJECTION_LEVEL = 0.025
_FULL_CELLS, _QUICK_CELLS = 320, 32
# A sequential test stops once both statistics have been exceeded this often (Besag and Clifford).
_ENOUGH_EXCEEDANCES = 10
_FIRST_BATCH, _LARGEST_BATCH = 49, 250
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

    @property
    def rejects(self) -> bool:
        return min(self.p_values) <= _REJECTION_LEVEL


def refitted_test(
    fit: Fit, samples: int, rng: np.random.Generator, *, sequential: bool = False
) -> FitTest | NoFit:
    """With `sequential`, stop short of `samples` once the fit is clearly not rejected."""
    tally, edges = fit.tally, _cell_edges(fit, _QUICK_CELLS if sequential else _FULL_CELLS)
    if min(len(edges), len(tally.values)) <= len(fit.model.origin):
        return NoFit(Status.SKIPPED, "too few different scores to test the fit")
    alive, followed = product_limits(tally.counts - tally.censored, tally.censored)
    cells = _Cells.of(fit, edges, followed[tally.values.searchsorted(edges - tally.resolution)])
    gaps = alive[tally.values.searchsorted(edges)] - cells.reach
    observed = _distances(gaps, cells.reach, cells.followed, tally.n)
    ks, ad = _statistics(fit, alive, followed)
    if ad is None:
        ad = float(observed[1])
    else:
        # The usual shortfall spares the p-value the luck of where the edges fall.
        shares = cells.reach[:-1] - cells.reach[1:]
        cell = (shares**3).sum() / (shares**2).sum()
        observed[0] = ks - max(_SHORTFALL * np.sqrt(cell / tally.n) - 1 / (6 * tally.n), 0)

    exceedances, drawn = np.zeros(2, dtype=np.int64), 0
    while drawn < samples and not (sequential and exceedances.min() >= _ENOUGH_EXCEEDANCES):
        batch = min(_FIRST_BATCH if sequential and not drawn else _LARGEST_BATCH, samples - drawn)
        distances = cells.refitted_distances(*cells.simulate(batch, rng))
        exceedances += (~(distances < observed[:, None] * (1 - 1e-6))).sum(axis=1)
        drawn += batch
    p_ks, p_ad = (1 + exceedances) / (1 + drawn)
    return FitTest((ks, ad), (float(p_ks), float(p_ad)), textbook_p_value(ks, tally.n), drawn)


def textbook_p_value(distance: float, n: int) -> float:
    """Kolmogorov's limit, with Vrbik's correction for the size of the sample."""
    scaled = distance * n**0.5
    return float(kolmogorov(scaled + 1 / (6 * n**0.5) + (scaled - 1) / (4 * n)))


def dispersion_test(tally: Tally) -> tuple[float, float]:
    """Variance over mean in steps, which is 1 for a Poisson, and Fisher's two-sided p-value."""
    steps = tally.values / tally.resolution
    mean = np.average(steps, weights=tally.counts)
    total, freedom = (tally.counts * (steps - mean) ** 2).sum() / mean, tally.n - 1
    return float(total / freedom), 2 * float(min(chdtr(freedom, total), chdtrc(freedom, total)))


@dataclass(frozen=True)
class _Cells:
    """A fit at the top edge of each cell, and how a step of Fisher scoring would move it."""

    runs: int
    reach: Floats
    followed: Floats  # the share of runs not yet censored
    risk: Floats  # of ending in the cell
    step: Floats  # cells × parameters: the move for each ending more than expected
    slope: Floats  # parameters × cells, of `reach`

    @classmethod
    def of(cls, fit: Fit, edges: Floats, followed: Floats) -> "_Cells":
        size, runs = fit.model.size, fit.tally.n
        logs = np.fmax(fit.log_reach(edges, fit.point + PROBE * np.eye(size + 1, size, -1)), -700)
        passing = logs.copy()
        passing[:, 1:] -= logs[:, :-1]
        reach, risk = np.exp(logs[0]), np.maximum(-np.expm1(passing[0]), 1e-100)
        response = (passing[0] - passing[1:]) / PROBE / risk
        information = (response * runs * followed * reach * risk) @ response.T
        # The ridge leaves alone a parameter that has run off to a limit.
        step = np.linalg.solve(information + 1e-2 * np.eye(size), response).T
        return cls(runs, reach, followed, risk, step, reach * (logs[1:] - logs[0]) / PROBE)

    def simulate(self, samples: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Runs that end in each cell, and runs censored at its top as often as in the data."""
        followed = np.concatenate([self.followed, self.followed[-1:]])
        bounds = np.concatenate([[1.0], self.reach, [0.0]])
        ending = np.maximum(bounds[:-1] - bounds[1:], 0.0) * followed
        if followed[-1] == 1:
            ended = rng.multinomial(self.runs, ending / ending.sum(), samples)
            return ended, np.zeros_like(ended)
        chances = np.r_[ending, -np.diff(followed) * self.reach, 0.0, 1 - followed[0]]
        counts = rng.multinomial(self.runs, chances / chances.sum(), samples)
        return counts[:, : len(ending)], counts[:, len(ending) : -1]

    def refitted_distances(self, ended: Ints, censored: Ints) -> Floats:
        alive, followed = product_limits(ended, censored)
        surprise = ended[:, :-1] - at_risk(ended + censored)[:, :-1] * self.risk
        gaps = alive[:, 1:-1] - self.reach - surprise @ self.step @ self.slope
        return _distances(gaps, self.reach, followed[:, :-2], self.runs)


def _cell_edges(fit: Fit, cells: int) -> Floats:
    """Edges near the fit's quantiles, closer in the tails, that never split a recorded interval."""
    tally = fit.tally
    lower, upper = intervals_of(tally)
    shares = np.sin(np.arange(1, cells) * (np.pi / 2 / cells)) ** 2
    if tally.censored[-1]:
        shares *= -np.expm1(fit.log_reach(upper[-1:]))
    places = np.arange(-4, 4, 8 / cells)
    below = -np.expm1(fit.log_reach(fit.model.summary.score_at(places)))
    edges = fit.model.summary.score_at(np.interp(shares, below, places))
    if step := tally.resolution:
        edges = upper[0] + np.floor((edges - upper[0]) / step + 0.5 + 1e-6) * step
    inside = np.minimum(upper.searchsorted(edges), len(upper) - 1)
    split = (edges > lower[inside] + 1e-6 * step) & (edges < upper[inside])
    edges = np.sort(np.where(split, upper[inside], edges))
    return edges[edges - np.concatenate([[floor_of(tally)], edges[:-1]]) > 1e-6 * step]


def _distances(gaps: Floats, reach: Floats, followed: Floats, n: int) -> Floats:
    """K/S and Anderson-Darling at given points. Gaps count less where few runs are followed."""
    squares, bounds = gaps**2 * followed, np.concatenate([[1.0], reach, [0.0]])
    # The cap keeps a sharp edge of the distribution from outweighing all else.
    variance = np.maximum(reach * (1 - reach), 1e-300)
    weights = np.minimum((bounds[:-2] - bounds[2:]) / (2 * variance), 4.0)
    return np.array([np.sqrt(squares.max(axis=-1)), n * (squares @ weights)])


def _statistics(fit: Fit, alive: Floats, followed: Floats) -> tuple[float, float | None]:
    """The distances over every score, on both sides of each jump; Anderson-Darling's only where
    the scores are complete and their steps negligible."""
    tally, n = fit.tally, fit.tally.n
    lower, upper = np.exp(fit.log_reach(np.concatenate(intervals_of(tally)))).reshape(2, -1)
    fine = (lower - upper).max() * n**0.5 < _FINE_STEP and not tally.binned and tally.values[0] > 0
    if fine:
        lower = upper = (lower + upper) / 2
    gaps = np.maximum(np.abs(alive[:-1] - lower), np.abs(alive[1:] - upper))
    ks = float((gaps * np.sqrt(followed[:-1])).max())
    if not fine or tally.censored.any():
        return ks, None
    below, above = np.log(np.maximum([1 - lower, lower], 1e-300))
    ranks = 2 * tally.counts.cumsum() - tally.counts
    return ks, float(-n - (tally.counts * (ranks * below + (2 * n - ranks) * above)).sum() / n)
