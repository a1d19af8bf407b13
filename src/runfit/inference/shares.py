"""The shares of runs that fall in each of several categories, such as causes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from runfit.arrays import LEVELS, Floats, Ints
from runfit.inference.panel import DesignEffects, Panel

_MOST_MEASURED = 20  # categories, which bounds the time


@dataclass(frozen=True)
class Shares:
    """Beta posteriors: medians and central 95% intervals, in the shape of the counts."""

    estimate: Floats
    lower: Floats
    upper: Floats


def dirichlet_shares(counts: Ints, design_effect: Floats | float = 1.0) -> Shares:
    """Shares of the K categories along the last axis, under a Dirichlet(1/K) prior."""
    return beta_shares(counts, counts.sum(axis=-1, keepdims=True), counts.shape[-1], design_effect)


def beta_shares(
    counts: Ints | Floats,
    totals: Ints | Floats,
    categories: int,
    design_effect: Floats | float = 1.0,
) -> Shares:
    """The same for chosen cells, each with its own total.

    Repeat players widen the interval, by shrinking the counts; they leave the estimate alone.
    """
    if categories == 1:
        return Shares(*np.ones((3, *counts.shape)))

    def quantile(level: float, effect: Floats | float, prior: Floats | float) -> Floats:
        return betaincinv(counts / effect + prior, (totals - counts) / effect + 1 - prior, level)

    prior = 1 / categories
    estimate = quantile(LEVELS[0], 1.0, prior)
    lower = quantile(LEVELS[1], design_effect, prior)
    # Among many categories the prior all but rules out an unseen one, so Jeffreys' bounds it.
    upper = quantile(LEVELS[2], design_effect, np.where(counts > 0, prior, 0.5))
    return Shares(estimate, np.minimum(lower, estimate), np.maximum(upper, estimate))


def share_design(
    panel: Panel, category: Ints, categories: int, group: Ints | None = None, groups: int = 1
) -> DesignEffects:
    """Of each category's share in each group. Both are numbered from 0, for the panel's runs.

    A category can hide its design effect, so each has at least the median of the most common.
    """
    counts = np.bincount(category, minlength=categories)[:categories]
    measured = np.argsort(-counts, kind="stable")[:_MOST_MEASURED]
    group = np.zeros_like(category) if group is None else group
    design = panel.design_by_group((measured[:, None] == category).T.astype(float), group, groups)

    def extended(known: Floats) -> Floats:
        every = np.repeat(np.median(known, axis=-1, keepdims=True), categories, axis=-1)
        every[..., measured] = known
        return every

    effect, freedom, shared = map(extended, (design.effect, design.freedom, design.shared))
    effect = np.maximum(effect, np.median(design.effect, axis=1, keepdims=True))
    return DesignEffects(effect, freedom, shared, design.one_player)
