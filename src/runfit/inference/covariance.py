"""The one allowance for repeat players: a covariance that is clustered by player.

It is Bell and McCaffrey's (2002) bias-reduced estimate, CR2. Its degrees of freedom are
Satterthwaite's under a random effect per player (Imbens and Kolesár, 2016).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from runfit.arrays import Floats, Ints, distinct


@dataclass(frozen=True)
class MeanVariance:
    """The variance of a mean, as groups × statistics. NaN where a group has under two players."""

    by_player: Floats
    independent: Floats  # what it would be if no player came twice
    freedom: Floats
    correlation: Floats  # intraclass: between two runs of one player
    runs: Floats
    players: Floats
    cluster_size: Floats  # the runs of a run's player, on average over the runs

    @property
    def ratio(self) -> Floats:
        """Kish's design effect as estimated; 1 for a statistic that never varies."""
        varies = self.independent > 0
        return np.where(varies, self.by_player / np.where(varies, self.independent, 1), 1)

    @property
    def design_effect(self) -> Floats:
        """The factor on the independent-runs variance with which a 95% interval holds.

        It is at least 1, and allows for few players as Korn and Graubard (1998) do.
        """
        few = stdtrit(self.freedom, 0.975) / stdtrit(self.runs - 1, 0.975)
        return np.maximum(self.ratio, 1) * few**2


def variance_of_means(
    values: Floats,
    player: Ints,
    group: Ints | None = None,
    groups: int = 1,
    pair_weight: Floats | None = None,
) -> MeanVariance:
    """For the mean of each column of `values` (runs × statistics) in each group, numbered from 0.

    Any smooth statistic is to first order the mean of its influence values. In a sample that
    thins a player's runs, `pair_weight` makes up for the pairs of them that were lost.
    """
    key = player.astype(np.int64) * groups + (0 if group is None else group)
    keys, cluster = distinct(key)
    home, group, size = keys % groups, key % groups, np.bincount(cluster)
    weight = np.ones(len(keys))
    weight[cluster] = 1 if pair_weight is None else pair_weight
    runs, players = (np.bincount(each, minlength=groups).astype(float) for each in (group, home))
    pairs = np.bincount(home, weight * size * (size - 1), groups)
    # Unknown counts carry NaN into every result, where zeros would divide.
    n, several = np.where(runs > 1, runs, np.nan), np.where(players > 1, 1, np.nan)
    inflation = 1 / (1 - size / (n * several)[home])

    by_player, spread, products = np.empty((3, values.shape[1], groups))
    for index, column in enumerate(values.T):
        centred = column - (np.bincount(group, column, groups) / n)[group]
        squares = np.bincount(cluster, centred**2)
        within = weight * (np.bincount(cluster, centred) ** 2 - squares)
        by_player[index] = np.bincount(home, inflation * (squares + within), groups) / n**2
        spread[index] = np.bincount(home, squares, groups) / n
        products[index] = np.bincount(home, within, groups)
    possible = spread * pairs
    correlation = np.clip(products / np.where(possible > 0, possible, np.inf), 0, 1).T
    return MeanVariance(
        by_player=np.maximum(by_player, 0).T,
        independent=(spread / (n - 1)).T,
        freedom=_freedom_of_means(home, size, n * several, correlation),
        correlation=correlation * several[:, None],
        runs=runs[:, None],
        players=players[:, None],
        cluster_size=(1 + pairs / np.maximum(runs, 1))[:, None],
    )


def _freedom_of_means(home: Ints, size: Ints, runs: Floats, correlation: Floats) -> Floats:
    """trace(C)² / trace(C²), where C is the covariance of the players' adjusted residual sums."""
    span = size.max(initial=0) + 1
    kinds, count = np.unique(home * span + size, return_counts=True)
    home, size = kinds // span, (kinds % span)[:, None]

    def total(terms: Floats) -> Floats:
        sums = np.zeros(correlation.shape)
        np.add.at(sums, home, count[:, None] * terms)
        return sums

    leverage = size / runs[home, None]
    inflation = 1 / (1 - leverage)
    own = size * (1 + correlation[home] * (size - 1))
    # Apart from `own` on its diagonal, C is −(leverage ⊗ shared + shared ⊗ leverage), inflated.
    shared = own - leverage * total(own)[home] / 2
    overlap = 2 * inflation * leverage * shared
    diagonal = inflation * own - overlap
    off_diagonal = (
        2 * total(inflation * leverage**2) * total(inflation * shared**2)
        + total(overlap) ** 2 / 2
        - total(overlap**2)
    )
    squares = total(diagonal**2) + np.maximum(off_diagonal, 0)
    return np.maximum(total(diagonal) ** 2 / np.where(squares > 0, squares, np.nan), 1)
