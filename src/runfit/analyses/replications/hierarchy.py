"""White's hierarchy of gammas, by importance sampling with the rates integrated out.

Group j has scores from gamma(shape_j, rate_j), with shape_j from gamma(a, b) and rate_j from
gamma(c, d). Arrays of hyperparameters hold log a, log b, log c and log d in their last axis;
other arrays are groups × draws.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import digamma, gammaln, softmax

from runfit.arrays import LEVELS, Floats
from runfit.families.gamma_posterior import QUANTITIES, VAGUE, GammaSums, most_likely_shape
from runfit.inference.importance import Mixture, Student, effective_draws, laplace, resample

DRAWS = 20_000

# Up to this many groups, one drawn shape per group stands in for the integral over it. Beyond,
# the noise of so many draws would swamp the weights, and quadrature takes over.
_MOST_DRAWN = 40
_NODES, _NODE_WEIGHTS = hermegauss(5)
_MOST_CELLS = 1_000_000  # draws × groups, which bounds the time
_BATCH_CELLS = 16_384  # draws × groups that stay in the processor's cache
_FEWEST_DRAWS = 1_000
_ENOUGH_SHARE = 0.25  # of the draws asked for, that must be effective
_ADAPTATIONS = 6
_ATTEMPTS = 3


@dataclass(frozen=True)
class HierarchyFit:
    intervals: dict[str, Floats]  # per quantity: groups × (estimate, lower, upper)
    effective_draws: Floats  # per group
    converged: bool


def fit_hierarchy(
    sums: GammaSums, rng: np.random.Generator, *, vague: float = VAGUE, draws: int = DRAWS
) -> HierarchyFit:
    """The posterior under gamma(vague, vague) hyperpriors; `draws` shrinks for many groups.

    It exists only if every group of several runs has a positive gap.
    """
    model = _Model(GammaSums(sums.n[:, None], sums.mean[:, None], sums.gap[:, None]), vague)
    draws = min(draws, max(_MOST_CELLS // len(sums.n), _FEWEST_DRAWS))
    # Proposals far out in the tails overflow. They get no weight.
    with np.errstate(all="ignore"):
        proposal = _first_proposal(sums, model)
        # With very many groups, the peak is already as good as normal.
        for _ in range(_ADAPTATIONS if len(sums.n) * _FEWEST_DRAWS * 4 < _MOST_CELLS else 0):
            hyper = proposal.sample(rng, _FEWEST_DRAWS)
            log_weight = model.weigh(hyper, proposal, rng)[0]
            proposal = proposal.adapted(hyper, log_weight)
            if effective_draws(softmax(log_weight)) > _FEWEST_DRAWS / 2:
                break
        for attempt in range(_ATTEMPTS):
            hyper = proposal.sample(rng, draws * 2**attempt)
            log_weight, shapes, corrections = model.weigh(hyper, proposal, rng)
            weights = softmax(log_weight + corrections, axis=1)
            effective = np.nan_to_num(effective_draws(weights))
            converged = bool(effective.min() >= _ENOUGH_SHARE * draws)
            if converged:
                break
            proposal = proposal.adapted(hyper, log_weight)
        ends = np.full((len(QUANTITIES), len(sums.n), len(LEVELS)), np.nan)
        c, d = np.exp(hyper[:, 2:].T)
        for j in range(len(sums.n) if converged else 0):
            # The fewer the runs, the longer the tail of the mean, and the more rates it needs.
            extra = np.ceil(16 / sums.n[j]) if model.drawn else 1
            chosen = resample(weights[j], int(draws * extra))
            shape, total = shapes[j, chosen], sums.n[j] * sums.mean[j]
            rate = rng.standard_gamma(sums.n[j] * shape + c[chosen]) / (total + d[chosen])
            ends[:, j] = _quantiles(np.array([shape, rate, shape / rate, np.sqrt(shape) / rate]))
    return HierarchyFit(dict(zip(QUANTITIES, ends, strict=True)), effective, converged)


def _quantiles(drawn: Floats) -> Floats:
    """Each row's LEVELS. Selecting one at a time, in place, is twice as fast as sorting."""
    middle, low, high = positions = (LEVELS * drawn.shape[1]).astype(int)
    drawn.partition(middle)
    drawn[:, :middle].partition(low)
    drawn[:, middle + 1 :].partition(high - middle - 1)
    return drawn[:, positions]


@dataclass(frozen=True)
class _Model:
    sums: GammaSums
    vague: float

    @property
    def drawn(self) -> bool:
        return len(self.sums.n) <= _MOST_DRAWN

    def log_posterior(self, hyper: Floats) -> Floats:
        """Of the hyperparameters alone, up to a constant."""
        integrals = [self._log_integrals(part, *self._match(part)) for part in self._split(hyper)]
        return self._log_joint(hyper, np.hstack(integrals))

    def weigh(
        self, hyper: Floats, proposal: Mixture, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Floats]:
        """Log weights, a shape per draw and group, and what each adds to its group's weight."""
        parts = []
        for part in self._split(hyper):
            size, rate = self._match(part)
            shapes = rng.standard_gamma(size) / rate
            ratio = self._log_ratio(part, shapes, size, rate)
            parts.append(
                (shapes, ratio, ratio if self.drawn else self._log_integrals(part, size, rate))
            )
        shapes, ratio, integrals = (np.hstack(column) for column in zip(*parts, strict=True))
        log_weight = self._log_joint(hyper, integrals) - proposal.log_density(hyper)
        return _or_never(log_weight), shapes, _or_never(ratio - integrals)

    def _split(self, hyper: Floats) -> list[Floats]:
        """a, b, c and d themselves, a batch of draws at a time."""
        value, size = np.exp(hyper.T, order="C"), max(_BATCH_CELLS // len(self.sums.n), 32)
        return [value[:, start : start + size] for start in range(0, len(hyper), size)]

    def _log_joint(self, hyper: Floats, integrals: Floats) -> Floats:
        logs = np.ascontiguousarray(hyper.T)
        value = np.exp(logs)
        constants = value[::2] * logs[1::2] - gammaln(value[::2])
        prior = self.vague * (logs - value).sum(axis=0)
        return _or_never(prior + len(self.sums.n) * constants.sum(axis=0) + integrals.sum(axis=0))

    def _match(self, value: Floats) -> tuple[Floats, Floats]:
        """The gamma that has two derivatives in common with each shape's conditional."""
        a, b, c, d = value
        n = self.sums.n
        drift = b + n * (self.sums.gap + np.log1p(d / (n * self.sums.mean)))
        shape = (a + c + (n - 1) / 2) / drift
        for _ in range(3):
            events = n * shape
            size = a + n * shape**2 * _trigamma(shape) - events**2 * _trigamma(events + c)
            rate = (
                (size - a) / shape + drift + n * (digamma(shape) - digamma(events + c) + np.log(n))
            )
            # Rounding can spoil the match where scores are equal. Any gamma is a valid proposal.
            size, rate = np.fmax(size, a), np.fmax(rate, drift / 2)
            before, shape = shape, size / rate
            # Drawn shapes are weighed exactly, so a match within a standard deviation will do.
            if self.drawn and np.mean((before / shape - 1) ** 2 * size > 1) < 0.05:
                break
        return size, rate

    def _log_ratio(self, value: Floats, shape: Floats, size: Floats, rate: Floats) -> Floats:
        """A shape's conditional, not normalised, over its matched gamma."""
        a, b, c, d = value
        matched = size * np.log(rate) - gammaln(size)
        prior = (a - size) * np.log(shape) - (b - rate) * shape
        return self.sums.log_likelihood(shape, c, d) + prior - matched

    def _log_integrals(self, value: Floats, size: Floats, rate: Floats) -> Floats:
        """The mean of that ratio under the matched gamma, by Gauss-Hermite in the log shape."""
        steps = _NODES[:, None, None] / np.sqrt(size)
        growth = np.exp(steps)
        weights = np.exp(size * (steps + 1 - growth)) * (
            _NODE_WEIGHTS * np.exp(_NODES**2 / 2)
        ).reshape(-1, 1, 1)
        ratio = self._log_ratio(value, growth * size / rate, size, rate)
        top = ratio.max(axis=0)
        return top + np.log((weights * np.exp(ratio - top)).sum(axis=0) / weights.sum(axis=0))


def _trigamma(x: Floats) -> Floats:
    """Within 0.3%, which is enough for a proposal, at a twentieth of the exact cost."""
    half = 1 / (x + 0.5)
    return 1 / (x * x) + half - half * half * half / (12 + 8 * half * half)


def _or_never(log_weight: Floats) -> Floats:
    return np.where(np.isfinite(log_weight), log_weight, -np.inf)


@dataclass(frozen=True)
class _Funnel:
    """Coordinates in which the posterior is nearly normal.

    The smaller a is, the less the groups say about the mean a / b, and likewise for c / d. So the
    second and fourth coordinates are those log means in units of their spread given a and c.
    """

    groups: int
    runs: float
    centre: Floats  # log a/b and log c/d

    def _line(self, log_size: Floats) -> tuple[Floats, Floats]:
        size = self.groups * np.exp(log_size)
        middle = digamma(size) - np.log(self.groups) - self.centre
        return middle, np.sqrt(_trigamma(size) + 2 / self.runs)

    def forward(self, point: Floats) -> Floats:
        middle, spread = self._line(point[:, ::2])
        hyper = point.copy()
        hyper[:, 1::2] = middle + spread * point[:, 1::2]
        return hyper

    def backward(self, hyper: Floats) -> tuple[Floats, Floats]:
        middle, spread = self._line(hyper[:, ::2])
        point = hyper.copy()
        point[:, 1::2] = (hyper[:, 1::2] - middle) / spread
        return point, np.log(spread).sum(axis=1)


def _first_proposal(sums: GammaSums, model: _Model) -> Mixture:
    """Approximate two peaks: one where groups are alike, and one where a group of nearly equal
    scores keeps its huge shape and leaves the populations wide. Either can hold most of the mass.
    """
    typical_gap = sums.n @ sums.gap / max((sums.n - 1).sum(), 1)
    common = most_likely_shape(np.array([typical_gap or 0.5]))
    own = np.where(sums.n > 2, most_likely_shape(np.where(sums.gap, sums.gap, 0.5)), common)
    starts = [(np.full_like(own, common[0]), 1.5)]
    if own.max() > 20 * common[0]:
        starts.append((own, -1.5))

    peaks: list[tuple[Student, float]] = []
    for shapes, log_size in starts:
        centre = np.log([shapes.mean(), (shapes / sums.mean).mean()])
        funnel = _Funnel(len(sums.n), float(sums.n.sum()), centre)
        start = np.array([log_size, 0.0, log_size, 0.0])
        peaks.append(laplace(model.log_posterior, funnel, start))
    if len(sums.n) <= 2:
        # So few groups leave a plateau, which no approximation of a peak covers.
        plateau = Student(funnel, np.zeros(4), np.diag([5.0, 1.0, 5.0, 1.0]))
        peaks.append((plateau, peaks[0][1] + 2))
    return Mixture.of(*zip(*peaks, strict=True))
