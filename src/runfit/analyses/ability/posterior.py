"""Beta posteriors of the chance of success."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc, betaincinv, expit

from runfit.arrays import LEVELS, Floats, Ints

_LOGIT_RANGE = 36.0  # beyond it a chance is 0 or 1 to double precision
_STEP = 0.02  # the most that the best ability's distribution may rise within one cell
_NODES = 201
_BATCH = 2_000  # distinct records at a time, where each takes a grid
_NO_CHANCE = 1e-9


def batches(size: int) -> list[slice]:
    return [slice(start, start + _BATCH) for start in range(0, size, _BATCH)]


@dataclass(frozen=True)
class Betas:
    """One beta distribution per player. Players with equal parameters share the work."""

    alpha: Floats
    beta: Floats

    @classmethod
    def after(cls, hits: Ints, misses: Ints, prior: Sequence[float]) -> "Betas":
        return cls(hits.astype(np.float64) + prior[0], misses.astype(np.float64) + prior[1])

    @classmethod
    def joined(cls, parts: Sequence["Betas"]) -> "Betas":
        return cls(*np.hstack([(each.alpha, each.beta) for each in parts]))

    @cached_property
    def _kinds(self) -> tuple[Floats, Floats, Ints]:
        pairs, kind = np.unique(self.alpha + 1j * self.beta, return_inverse=True)
        return pairs.real, pairs.imag, kind

    @property
    def mean(self) -> Floats:
        return self.alpha / (self.alpha + self.beta)

    def quantiles(self) -> Floats:
        """The median and the central 95% interval: 3 × players."""
        alpha, beta, kind = self._kinds
        return betaincinv(alpha, beta, LEVELS[:, None])[:, kind]

    def columns(self) -> dict[str, Floats]:
        summary = dict(zip(("estimate", "lower", "upper"), self.quantiles(), strict=True))
        return {"alpha": self.alpha, "beta": self.beta, **summary, "mean": self.mean}

    def average(self, logits: Floats, values: Floats) -> Floats:
        """The mean of a function of the chance, given as its values on a fine grid of logits."""
        alpha, beta, kind = self._kinds
        means = [_average(alpha[at], beta[at], logits, values) for at in batches(len(alpha))]
        return np.concatenate(means)[kind]

    def probability_best(self) -> Floats:
        """Each player's chance of having the highest ability, if the players are independent.

        Within a narrow cell, the chance that the best ability lies there divides among the
        players as the rises in their log distribution functions do.
        """
        alpha, beta, kind = self._kinds
        # Someone is all but surely above the floor, so those surely below it are out of the race.
        floor = betaincinv(alpha, beta, _NO_CHANCE).max()
        contends = betainc(beta, alpha, max(1 - floor, 1e-15)) >= _NO_CHANCE**2
        alpha, beta, players = alpha[contends], beta[contends], np.bincount(kind)[contends]

        def log_cdf(logits: Floats) -> Floats:
            above = betainc(beta, alpha, expit(-logits)[:, None])
            return np.log1p(-np.minimum(above, 1 - 1e-16))

        logits = np.array([-_LOGIT_RANGE, -3, 0, 3, _LOGIT_RANGE])
        logs = log_cdf(logits)
        while True:
            below = np.exp(logs @ players)
            # Cells at the foot are cut finer, since the logs rise without bound there.
            most = np.where(below[1:] > 3 * below[:-1], _STEP / 20, _STEP)
            coarse = np.flatnonzero((np.diff(below) > most) & (np.diff(logits) > 1e-9))
            if not len(coarse):
                break
            middles = (logits[coarse] + logits[coarse + 1]) / 2
            logits = np.insert(logits, coarse + 1, middles)
            logs = np.insert(logs, coarse + 1, log_cdf(middles), axis=0)
        rises = np.diff(logs, axis=0, prepend=logs[:1] - 1, append=0).clip(1e-300)
        chances = np.zeros(len(contends))
        chances[contends] = (np.diff(below, prepend=0, append=1) / (rises @ players)) @ rises
        return chances[kind]


def _average(alpha: Floats, beta: Floats, logits: Floats, values: Floats) -> Floats:
    width = np.sqrt(1 / alpha + 1 / beta)
    scale = np.minimum(width, 1.0)
    reach = np.arcsinh((10 * width + 20 / np.minimum(alpha, beta)) / scale)
    steps = np.linspace(-1, 1, _NODES)[:, None] * reach
    nodes = np.log(alpha / beta) + scale * np.sinh(steps)
    log_density = alpha * nodes - (alpha + beta) * np.logaddexp(0, nodes)
    weights = np.exp(log_density - log_density.max(axis=0)) * np.cosh(steps)
    return (weights * np.interp(nodes, logits, values)).sum(0) / weights.sum(0)
