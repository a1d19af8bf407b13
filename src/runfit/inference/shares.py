"""The shares of runs that fall in each of several categories, such as causes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from runfit.arrays import LEVELS, Floats, Ints
from runfit.inference.panel import Clustering, Panel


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
    counts: Ints, totals: Ints, categories: int, design_effect: Floats | float = 1.0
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


def implied_correlation(panel: Panel, design_effect: Floats) -> Floats:
    """The correlation between two runs of a player that would give these design effects."""
    return np.minimum((design_effect - 1) / (panel.mates or np.inf), 1.0)


def expected_design_effects(panel: Panel, correlation: Floats, group: Ints, groups: int) -> Floats:
    """What these correlations make of each group's repeats: groups × correlations.

    A small group can hide how alike a player's runs are, so this is a floor on its own estimate.
    """
    _, member, runs = np.unique(
        panel.player * groups + group, return_inverse=True, return_counts=True
    )
    mates = np.bincount(group, panel.pair_weight * (runs[member] - 1), groups)
    return 1 + np.outer(mates / np.maximum(np.bincount(group, minlength=groups), 1), correlation)


def share_design_effects(
    panel: Panel, category: Ints, categories: int, group: Ints | None = None, groups: int = 1
) -> Floats:
    """`Panel.design_effect` of each category's share within each group: groups × categories.

    `category` and `group` number the panel's runs from 0. For a share the sums over pairs of runs
    need only the counts that are not zero, so hundreds of categories cost no more than one.
    """
    group = np.zeros_like(category) if group is None else group
    members, first, member, runs = np.unique(
        panel.player * groups + group, return_index=True, return_inverse=True, return_counts=True
    )
    if len(members) == len(category):
        return np.ones((groups, categories))
    home, weight = group[first], panel.pair_weight[first]
    cells, counts = np.unique(member * categories + category, return_counts=True)
    owner, kind = np.divmod(cells, categories)

    def per_group(values: Floats | Ints) -> Floats:
        return np.bincount(home, values, groups)[:, None].astype(float)

    def per_cell(values: Floats | Ints) -> Floats:
        cell = home[owner] * categories + kind
        return np.bincount(cell, values, groups * categories).astype(float).reshape(groups, -1)

    pairs = weight * runs * (runs - 1)
    n, all_pairs, squared_runs = per_group(runs), per_group(pairs), per_group(runs**2)
    repeats = (all_pairs > 0) & (squared_runs < n**2)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = per_cell(counts) / n
        products = (
            per_cell(weight[owner] * counts * (counts - 1))
            - 2 * share * per_cell(weight[owner] * counts * (runs[owner] - 1))
            + share**2 * all_pairs
        )
        total = n * share * (1 - share)
        kept = (1 - squared_runs / n**2) / (1 - 1 / n)
        effect = np.maximum((1 + products / np.where(total > 0, total, np.inf)) / kept, 1.0)
        correlation = np.minimum((effect - 1) * n / all_pairs, 1.0)
        players = (n + all_pairs * correlation) ** 2 / (
            squared_runs
            + 2 * correlation * per_group(runs * pairs)
            + correlation**2 * per_group(pairs**2)
        )
        shown = np.broadcast_to(repeats, effect.shape)
        # Student's quantile is slow, and many cells share one.
        degrees, index = np.unique(players[shown] - 1, return_inverse=True)
    widened = np.ones_like(effect)
    widened[shown] = effect[shown] * Clustering(np.ones(1), degrees).widened[index]
    return widened
