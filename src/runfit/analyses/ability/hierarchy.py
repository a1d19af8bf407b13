"""Abilities drawn from one beta population, whose mean and spread are integrated on a grid.

The population's mean has the user's beta prior. Its standard deviation, as a share of the most
that the mean allows, is uniform.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, gammaln, ndtri

from runfit.analyses.ability.posterior import Betas, batches
from runfit.arrays import LEVELS, Z_95, Floats, Interval, Ints
from runfit.inference.compositions import distinct_pairs

_SIDE = 32
_NEGLIGIBLE = 12.0  # in log density, below the peak
_MOST_ZOOMS = 12
_MEAN_RANGE, _SIZE_RANGE = (-24.0, 24.0), (-14.0, 22.0)  # logit of the mean, log of α + β
_FEW_RECORDS = 60  # with more, the population is known well enough that posteriors are near beta
_BEST_WORK = 10_000  # distinct records × populations, in the probability of being best


@dataclass(frozen=True)
class Hierarchy:
    players: Betas  # matched to each posterior's mean and spread
    probability_best: Floats
    mean: Betas  # of the population, matched likewise
    sd: Interval  # of ability between players


def fit_hierarchy(hits: Ints, misses: Ints, prior: tuple[float, float]) -> Hierarchy:
    logit, log_size, weight = _grid(_log_posterior(hits, misses, prior))
    mean, size = expit(logit), np.exp(log_size)
    alpha, beta = mean * size, expit(-logit) * size

    own_hits, own_misses, kind = distinct_pairs(hits, misses)
    parts = [
        _matched(alpha + own_hits[at, None], beta + own_misses[at, None], weight)
        for at in batches(len(own_hits))
    ]
    players = Betas.joined(parts)
    if len(own_hits) <= _FEW_RECORDS:
        players = _fitted_to_tails(
            players, alpha + own_hits[:, None], beta + own_misses[:, None], weight
        )
    # Players share the population, so they are independent only once it is given.
    count = int(np.clip(_BEST_WORK // len(own_hits), 3, 24))
    chosen = np.searchsorted(np.cumsum(weight), (np.arange(count) + 0.5) / count)
    best = [Betas(alpha[at] + hits, beta[at] + misses).probability_best() for at in chosen]

    points = 1e15  # a beta this concentrated stands for a single value
    return Hierarchy(
        Betas(players.alpha[kind], players.beta[kind]),
        np.mean(best, axis=0),
        _matched(mean[None] * points, expit(-logit)[None] * points, weight),
        _spread(alpha * beta / size**2, log_size, weight),
    )


def _matched(alpha: Floats, beta: Floats, weight: Floats) -> Betas:
    """The beta with the mean and variance of each row's mixture."""
    size = alpha + beta
    hit, miss = alpha / size, beta / size
    mean, rest = hit @ weight, miss @ weight
    variance = (hit * miss / (size + 1) + (hit - mean[:, None]) ** 2) @ weight
    matched_size = np.maximum(mean * rest / variance - 1, 1e-6)
    return Betas(mean * matched_size, rest * matched_size)


def _fitted_to_tails(fit: Betas, alpha: Floats, beta: Floats, weight: Floats) -> Betas:
    """Rescale each beta until its 95% interval holds 95% of the heavier-tailed mixture."""
    for _ in range(2):
        lower, upper = betainc(alpha, beta, fit.quantiles()[1:, :, None]) @ weight
        factor = (ndtri((1 + upper - lower) / 2) / Z_95).clip(0.8, 1.1) ** 2
        fit = Betas(fit.alpha * factor, fit.beta * factor)
    return fit


def _spread(most_variance: Floats, log_size: Floats, weight: Floats) -> Interval:
    """The population's standard deviation, with each node spread over its step in size."""
    step = np.diff(np.unique(log_size)).min()
    within = step * (np.arange(_SIDE) + 0.5 - _SIDE / 2)[:, None] / _SIDE
    sd = np.sqrt(most_variance * expit(within - log_size))
    weights = np.broadcast_to(weight, sd.shape)
    return Interval(*np.quantile(sd, LEVELS, weights=weights, method="inverted_cdf").tolist())


def _log_posterior(
    hits: Ints, misses: Ints, prior: tuple[float, float]
) -> Callable[[Floats, Floats], Floats]:
    tallies = [np.unique(each, return_counts=True) for each in (hits, misses, hits + misses)]

    def rising(start: Floats, values: Ints, counts: Ints) -> Floats:
        return (gammaln(start[..., None] + values) - gammaln(start)[..., None]) @ counts

    def log_posterior(logit: Floats, log_size: Floats) -> Floats:
        size, mean, rest = np.exp(log_size), expit(logit), expit(-logit)
        likelihood = rising(mean * size, *tallies[0]) + rising(rest * size, *tallies[1])
        mean_prior = prior[0] * np.log(mean) + prior[1] * np.log(rest)
        size_prior = log_size - 1.5 * np.log1p(size)
        return likelihood - rising(size, *tallies[2]) + mean_prior + size_prior

    return log_posterior


def _grid(log_posterior: Callable[[Floats, Floats], Floats]) -> tuple[Floats, Floats, Floats]:
    """Nodes and weights, in order of size.

    The posterior is a funnel, wide in the mean where players differ much, so each size has its
    own range of means.
    """
    sizes = np.array(_SIZE_RANGE)
    for _ in range(_MOST_ZOOMS):
        log_size = np.linspace(sizes[0], sizes[1], _SIDE)[:, None]
        means = np.tile(_MEAN_RANGE, (_SIDE, 1))
        for _ in range(_MOST_ZOOMS):
            logit = np.linspace(means[:, 0], means[:, 1], _SIDE // 2 + 1, axis=1)
            logs = log_posterior(logit, log_size)
            means, settled = _zoom(logit, logs)
            if settled:
                break
        logs += np.log(logit[:, 1:2] - logit[:, :1])
        (sizes,), settled = _zoom(log_size.T, logs.max(axis=1)[None])
        if settled:
            break
    weight = np.exp(logs - logs.max())
    kept = weight > 1e-7
    return (
        logit[kept],
        np.broadcast_to(log_size, kept.shape)[kept],
        weight[kept] / weight[kept].sum(),
    )


def _zoom(nodes: Floats, logs: Floats) -> tuple[Floats, bool]:
    """Each row's range that holds its mass, and whether all rows nearly fill their nodes."""
    heavy = logs > logs.max(axis=1, keepdims=True) - _NEGLIGIBLE
    last = nodes.shape[1] - 1
    ends = np.column_stack([heavy.argmax(axis=1) - 1, last + 1 - heavy[:, ::-1].argmax(axis=1)])
    ends = ends.clip(0, last)
    return np.take_along_axis(nodes, ends, axis=1), bool((np.diff(ends) >= 0.75 * last).all())
