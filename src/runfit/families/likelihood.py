"""The likelihood of a tally: rounding, bins, zeros, censoring and a floor, for any distribution."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from runfit.arrays import Bools, Floats, Ints
from runfit.inference.panel import Panel
from runfit.inference.tally import Tally

# The density at its middle stands for an interval where that moves the log-likelihood of all its
# runs by about this much at most.
_MIDPOINT_ERROR = 4e-5
_MOST_CENSORED_SCORES = 2_000


class Distribution(Protocol):
    """Parameters may be arrays with a last axis of 1; results then have their shape."""

    def log_density(self, scores: Floats) -> Floats:
        """For a distribution on whole steps, the probability divided by the step."""

    def log_survival(self, scores: Floats) -> Floats:
        """The log of the chance to reach each score. It must stay accurate close to 0."""


def log_between(log_reach_lower: Floats, log_reach_upper: Floats) -> Floats:
    """The log of the chance to reach one score and not the next."""
    return log_reach_lower + np.log(-np.expm1(log_reach_upper - log_reach_lower))


def floor_of(tally: Tally) -> float:
    """The lowest score, before rounding, that would have been recorded."""
    floor, step = tally.min_score, tally.resolution
    if step and floor:
        floor = (np.ceil(floor / step - 1e-9) - 0.5) * step
    return float(min(max(floor, 0.0), tally.values[0]))


def intervals_of(tally: Tally) -> tuple[Floats, Floats]:
    """What each value stands for. An unrounded zero is some score below all the others."""
    upper = tally.upper
    if tally.values[0] == 0 and not tally.resolution and len(upper) > 1:
        upper = np.r_[tally.lower[1], upper[1:]]
    return np.maximum(tally.lower, floor_of(tally)), upper


def log_moments(tally: Tally) -> tuple[float, float]:
    """The mean and sd of the log scores, with zeros in the middle of their interval."""
    logs = np.log(typical_scores(tally))
    centre = float((logs * tally.counts).sum() / tally.n)
    variance = ((logs - centre) ** 2 * tally.counts).sum() / tally.n
    return centre, max(float(np.sqrt(variance)), 1e-9) if len(logs) > 1 else 1.0


def typical_scores(tally: Tally) -> Floats:
    """The values, with a positive stand-in for zero."""
    return np.where(tally.values > 0, tally.values, intervals_of(tally)[1][0] / 2)


@dataclass(frozen=True)
class Likelihood:
    """A sum of terms, each shared by `runs` runs.

    A final score counts the probability of its interval, or the density if it is unrounded. A
    censored run outlasted its interval. All are conditional on reaching the floor.
    """

    runs: Floats
    final_term: Ints  # per value of the tally, the term of its final scores
    censored_term: Ints  # and of its censored ones; either is meaningless where there are none
    middles: Floats  # of the intervals, the narrow ones first
    log_widths: Floats
    narrow: int
    edges: Floats  # the floor, the wide intervals' lower then upper ends, the censored scores
    constant: float  # takes a bin's probability to that of one score in it

    @classmethod
    def of(cls, tally: Tally, *, discrete: bool = False) -> "Likelihood":
        """`discrete` is for a distribution on whole steps of the tally's resolution."""
        lower, upper = intervals_of(tally)
        final = tally.counts - tally.censored
        middles, widths = (lower + upper) / 2, upper - lower
        scale = middles * min(log_moments(tally)[1], 1.0)
        narrow = np.maximum(final, 3) * (widths / scale) ** 2 / 24 < _MIDPOINT_ERROR
        narrow[0] = widths[0] == 0  # a distribution may begin inside the lowest interval
        if discrete:
            single = widths < 1.5 * tally.resolution
            narrow |= single
            middles = np.where(single, tally.values, middles)
            widths = np.where(single, tally.resolution, widths)
        wide = np.flatnonzero((final > 0) & ~narrow)
        order = np.concatenate([np.flatnonzero((final > 0) & narrow), wide])
        final_term = np.zeros(len(final), dtype=np.int64)
        final_term[order] = np.arange(len(order))
        outlasted, censored, censored_term = _pool_censored(tally, upper)
        log_widths = np.log(np.where(widths > 0, widths, 1.0))
        spans = np.where(tally.values > 0, log_widths - np.log(tally.resolution or 1.0), 0.0)
        return cls(
            runs=np.concatenate([final[order], censored], dtype=float),
            final_term=final_term,
            censored_term=censored_term + len(order),
            middles=middles[order],
            log_widths=log_widths[order],
            narrow=len(order) - len(wide),
            edges=np.concatenate([[floor_of(tally)], lower[wide], upper[wide], outlasted]),
            constant=-float((final * spans).sum()) if tally.binned else 0.0,
        )

    def term_of(self, tally: Tally, runs: Panel, censored: Bools) -> Ints:
        """The term that stands for each of these runs of the tally."""
        values, index, _ = runs.distinct
        place = np.searchsorted(tally.upper, values).clip(max=len(tally.upper) - 1)[index]
        return np.where(censored, self.censored_term[place], self.final_term[place])

    def __call__(self, distribution: Distribution) -> Floats:
        return (self.terms(distribution) * self.runs).sum(axis=-1) + self.constant

    @np.errstate(all="ignore")
    def terms(self, distribution: Distribution) -> Floats:
        """The log-likelihood of one run of each term."""
        terms = distribution.log_density(self.middles[: self.narrow])
        terms = terms + self.log_widths[: self.narrow]
        if not self.edges.any():
            return terms
        wide = len(self.middles) - self.narrow
        reach = distribution.log_survival(self.edges)
        between = log_between(reach[..., 1 : 1 + wide], reach[..., 1 + wide : 1 + 2 * wide])
        if not np.isfinite(between).all():
            # So far out that the chance underflows, the density still points the way back.
            rough = distribution.log_density(self.middles[self.narrow :])
            between = np.where(np.isfinite(between), between, rough + self.log_widths[-wide:])
        parts = [terms, between, reach[..., 1 + 2 * wide :]]
        return np.concatenate(parts, axis=-1) - reach[..., :1]


def _pool_censored(tally: Tally, upper: Floats) -> tuple[Floats, Ints, Ints]:
    """Censored scores, their counts and each value's place among them; close ones merge if many."""
    keys = held = np.flatnonzero(tally.censored)
    if len(held) > _MOST_CENSORED_SCORES:
        keys = (np.log(upper[held]) / (0.002 * min(log_moments(tally)[1], 1.0))).astype(np.int64)
    place = np.zeros(len(upper), dtype=np.int64)
    place[held[1:]] = np.cumsum(keys[1:] > keys[:-1])
    counts = np.bincount(place[held], tally.censored[held])
    return np.bincount(place[held], (tally.censored * upper)[held]) / counts, counts, place
