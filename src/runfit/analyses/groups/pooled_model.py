"""The default model of groups: four summaries of each, partly pooled on a log scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import digamma, zeta

from runfit.analyses.groups.group_repeats import LEVEL_OF, GroupRepeats
from runfit.analyses.groups.order_statistics import NORMAL_SCORES, quantile_curve, tail_weight
from runfit.analyses.groups.unseen_spread import TailShape
from runfit.arrays import Z_95, Bools, Floats
from runfit.inference.pooling import even_noise, pool
from runfit.inference.tally import Tally

# Prior medians of the scale of each population: groups differ by half in level, less in spread.
_LEVEL_SCALE = 0.4
_CV_SCALE = 0.15
_LEAST_CV = 1e-9
# See `pool`; set by simulating 100 groups of one to six runs.
_CERTAIN = {"cv": 1.0, "mean": 0.85, "median": 0.75, "p90": 0.55}
# In units of the spread: how far a gamma's quantiles are from a lognormal's, seen from one run.
_EXTRAPOLATION_ERROR = 0.2
_SHOWS_TAIL = 20  # runs in a group
# The top 5% of runs hold 20% of the total for exponential scores, and 64% for lognormal(σ = 2).
_HEAVY_SHARE = 1 / 3
# Twice Cochran's rule, as a sample understates its skewness.
_RUNS_PER_SQUARED_SKEWNESS = 50
# The interval of a group this small is wide enough to need only half the allowance for its tail.
_HALF_ALLOWANCE_RUNS = 10


@dataclass(frozen=True)
class Groups:
    """The groups of one grouping."""

    tallies: Sequence[Tally]
    n: Floats
    mean: Floats
    variance: Floats  # over n
    highest: Floats
    repeats: Mapping[str, GroupRepeats]

    @property
    def decided_by_one_run(self) -> Bools:
        """Whether the highest run holds a large share of the total, and more than by chance."""
        share = np.minimum(self.highest / np.where(self.mean > 0, self.n * self.mean, np.inf), 1)
        # Fisher's bound on that chance, for exponential scores
        return (share > 0.25) & (self.n * (1 - share) ** (self.n - 1) < 1e-3)

    @cached_property
    def tail(self) -> TailShape:
        """One shape for all groups, since few have the runs to show their own."""
        # One wild run says nothing about the tails of other groups.
        decided = self.decided_by_one_run
        used = np.flatnonzero(~decided | decided.all()).tolist()
        effect = float(self.repeats["p90"].overall.effect)
        return TailShape.of([self.tallies[j] for j in used], self.mean[used], effect)

    @cached_property
    def offset(self) -> float:
        """What is added to quantiles while they are on a log scale, since they may be 0."""
        if all(tally.values[0] > 0 for tally in self.tallies):
            return 0.0
        lowest = [t.values[t.values > 0][0] for t in self.tallies if t.values[-1] > 0]
        return float(np.quantile(lowest or [1.0], 0.25)) / 2

    def log_curve(self, tally: Tally, name: str, spread: float, effect: float) -> Floats:
        """The confidence distribution of the log of a quantile plus `offset`."""
        logs = np.log(tally.values + self.offset)
        return quantile_curve(logs, tally.counts, LEVEL_OF[name], spread, effect)

    def from_log(self, logs: Floats) -> Floats:
        """Quantiles back on the scale of scores."""
        quantiles = np.exp(logs) - self.offset
        return np.where(quantiles > 1e-3 * self.offset, quantiles, 0.0)


@dataclass(frozen=True)
class PooledDraws:
    """Posterior draws, groups × draws. A group with nothing but zeros stays at 0."""

    mean: Floats
    cv: Floats
    quantiles: dict[str, Floats]
    unreliable: Bools  # per group, of its mean
    unreliable_spread: Bools  # of its cv


def draw_pooled(
    groups: Groups,
    draws: int,
    rng: np.random.Generator,
    *,
    prior_width: float = 1.0,
    quantiles: Sequence[str] = tuple(LEVEL_OF),
) -> PooledDraws:
    """Pool the coefficient of variation, which sets the errors of the rest, and then the rest."""
    scoring = groups.mean > 0
    noise = even_noise(int(scoring.sum()), draws, rng)

    def pooled(statistic: str, estimate: Floats, variance: Floats, scale: float) -> Floats:
        repeats = groups.repeats[statistic]
        # An error that all groups share says nothing about how they differ, nor averages out.
        common = (variance * repeats.shared / repeats.groups.effect)[scoring]
        own, fresh = variance[scoring] - common, noise.take(rng.permutation(draws), axis=1)
        drawn = pool(estimate[scoring], own, _CERTAIN[statistic], scale * prior_width, fresh, rng)
        drawn += np.sqrt(common)[:, None] * rng.standard_normal(draws)
        logs = np.full((len(scoring), draws), -np.inf)
        logs[scoring] = drawn.take(rng.permutation(draws), axis=1).clip(-200, 200)
        return logs

    log_cv = pooled("cv", *_cv_likelihood(groups), _CV_SCALE)
    log_cv[~scoring] = 0
    squared_cv = np.exp(2 * log_cv.mean(axis=1))
    # Student's allowance for the uncertain cv, to the first order.
    # A large cv is less certain, but counts for less on a log scale.
    cautious = squared_cv * np.exp(np.minimum(4.8 * log_cv.var(axis=1) / (1 + squared_cv), 4))
    estimate, variance = _mean_likelihood(groups, squared_cv, cautious)
    log_mean = pooled("mean", estimate, variance, _LEVEL_SCALE)
    # The likelihood's correction for the bias of a log serves pooling. A group left alone keeps
    # its own mean.
    alone = np.minimum(log_mean[scoring].var(axis=1) / variance[scoring], 1) ** 2
    log_mean[scoring] -= (alone * (estimate[scoring] - np.log(groups.mean[scoring])))[:, None]

    spread, drawn = np.sqrt(np.log1p(squared_cv)), {}
    # The curve of a single run is all extrapolation, and as uncertain as the cv.
    stretch = (np.sqrt(np.log1p(cautious)) / spread - 1) / groups.n**2
    for name in quantiles:
        each = zip(groups.tallies, spread, groups.repeats[name].groups.widened, strict=True)
        curves = np.array([groups.log_curve(tally, name, *given) for tally, *given in each])
        estimate = curves.mean(axis=1)
        curves += (curves - estimate[:, None]) * stretch[:, None]
        # A curve's width rests on the gaps between some √n scores, and is itself uncertain.
        variance = curves.var(axis=1) * (1 + 0.8 / np.sqrt(groups.n))
        # A quantile among tied scores is known exactly, but pooling needs some error.
        variance = np.maximum(variance, 1e-14)
        logs = pooled(name, estimate, variance, _LEVEL_SCALE)
        for j in np.flatnonzero(scoring):
            logs[j] += _departure_from_normal(logs[j], curves[j], variance[j])
        # Extrapolation errs alike in all small groups, so their number does not make up for it.
        logs += (_EXTRAPOLATION_ERROR * spread / groups.n)[:, None] * rng.standard_normal(draws)
        drawn[name] = groups.from_log(logs)
    tight = np.mean(log_cv < np.log(0.5), axis=1) > 0.975
    unreliable = (_too_heavy(groups) & ~tight) | groups.decided_by_one_run
    unreliable_spread = unreliable | (groups.tail.too_heavy & scoring & ~tight)
    cv = np.exp(log_cv + _unseen_spread(groups, log_cv))
    return PooledDraws(np.exp(log_mean), cv, drawn, unreliable, unreliable_spread)


def _unseen_spread(groups: Groups, log_cv: Floats) -> Floats:
    """What stretches the upper half of each log cv's draws, for high runs not yet seen."""
    # Pooling carries the shortfall of the groups that hold most runs over to the others.
    allowance = groups.tail.allowance(float(np.average(groups.n, weights=groups.n)))
    each = allowance * groups.n / (groups.n + _HALF_ALLOWANCE_RUNS)
    above = np.maximum(log_cv - np.median(log_cv, axis=1, keepdims=True), 0)
    return above * (each / np.maximum(Z_95 * log_cv.std(axis=1), 1e-12))[:, None]


def _mean_likelihood(groups: Groups, squared_cv: Floats, cautious: Floats) -> tuple[Floats, Floats]:
    """A normal likelihood for each log mean, from the gamma that a mean of gammas follows."""
    repeats = groups.repeats["mean"].groups
    # Below shape 1, the log of a gamma has a far longer tail than the log of real means has.
    shape = np.maximum(groups.n / (squared_cv * repeats.effect), 1)
    estimate = np.log(np.where(groups.mean > 0, groups.mean, 1)) + np.log(shape) - digamma(shape)
    shape = groups.n / (cautious * repeats.widened)
    return estimate, zeta(2, np.maximum(shape, 1)) - np.log(np.minimum(shape, 1))


def _departure_from_normal(draws: Floats, curve: Floats, variance: float) -> Floats:
    """What gives draws the shape of the group's own curve, as far as pooling has left them alone.

    Scores that are tied, or have a gap near the quantile, make that curve far from normal.
    """
    normal = curve.mean() + np.sqrt(variance) * NORMAL_SCORES
    return min(draws.var() / variance, 1.0) ** 2 * np.interp(draws, normal, curve - normal)


def _cv_likelihood(groups: Groups) -> tuple[Floats, Floats]:
    """A normal likelihood for each log cv, from a scaled χ² that matches the squared cv."""
    n, step = groups.n, groups.tallies[0].resolution
    mean = np.where(groups.mean > 0, groups.mean, 1)
    # Equal scores may still differ by what rounding hides.
    hidden = np.minimum(step / mean, 1.0) ** 2 / 12 / n
    squared = np.maximum(groups.variance / mean**2, np.maximum(hidden, _LEAST_CV**2))
    several = (n > 1) & (groups.mean > 0)
    if several.any():
        common = (n * squared)[several].sum() / (n - 1).sum()
    else:
        common = max(np.var(groups.mean) / np.mean(mean) ** 2, _LEAST_CV**2)

    # Runs by one player are alike, and so understate the spread.
    free = np.maximum(n - groups.repeats["mean"].groups.effect, (n - 1) / 4 + 1e-9)
    # For gamma scores, the squared sample cv has mean (n − 1) / (n / cv² + 1).
    reference = np.minimum(n * squared / free, common)
    unbiased = squared * (n + reference) / free
    # From two runs to very many, the variance of its log grows from a normal's by this factor.
    excess = _observed_excess(groups)
    # A few runs cannot show a lighter tail than the gamma's.
    excess += np.maximum(1 + reference - excess, 0) * 100 / (100 + n)
    excess = 1 + (excess - 1) * n / (n + 4 * excess)
    half = free / (2 * excess * groups.repeats["cv"].groups.widened)
    half = np.maximum(half, 0.25)
    estimate = 0.5 * (np.log(unbiased) + np.log(half) - digamma(half))
    variance = 0.25 * zeta(2, half)
    # Single runs show no spread. All together they count as one vague look at the common cv.
    return np.where(several, estimate, 0.5 * np.log(common)), np.where(
        several, variance, np.sum(~several)
    )


def _observed_excess(groups: Groups) -> Floats:
    """The variance of each log cv over that for normal scores, by the delta method."""
    own = np.ones(len(groups.n))
    for j, tally in enumerate(groups.tallies):
        if len(tally.values) > 1:
            relative = tally.values / groups.mean[j] - 1
            squared = tally.counts @ relative**2 / groups.n[j]
            influence = (relative**2 / squared - 1) / 2 - relative
            own[j] = 2 * tally.counts @ influence**2 / groups.n[j]
    # A group that happens to lack a high run understates both its cv and the error of that.
    return np.maximum(own, np.average(own, weights=groups.n))


def _too_heavy(groups: Groups) -> Bools:
    """Where the tail is so heavy that a few runs, seen or not yet seen, decide the mean.

    A small group often lacks the runs that would show its tail, so the larger groups speak for it.
    """
    share, skewness = tails = np.transpose(
        [tail_weight(t.values, t.counts) for t in groups.tallies]
    )
    shown = groups.n >= _SHOWS_TAIL
    if shown.any():
        typical = np.average(tails[:, shown], axis=1, weights=groups.n[shown])
    else:
        values = np.concatenate([tally.values for tally in groups.tallies])
        counts = np.concatenate([tally.counts for tally in groups.tallies])
        order = np.argsort(values, kind="stable")
        typical = np.array(tail_weight(values[order], counts[order]))
    heavy = (shown & (share > _HEAVY_SHARE)) | (typical[0] > _HEAVY_SHARE)
    independent = groups.n / groups.repeats["mean"].groups.effect
    few = independent < _RUNS_PER_SQUARED_SKEWNESS * np.maximum(skewness, typical[1])
    return heavy & few & (groups.mean > 0)
