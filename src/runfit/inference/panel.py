"""How much repeat players widen an interval."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from runfit.arrays import Z_95, Bools, Floats, Ints, distinct
from runfit.inference.covariance import variance_of_means

# A group's own variance by player is relied on from this many degrees of freedom, the standard of
# the US National Center for Health Statistics (Parker and others, 2017).
_ENOUGH_FREEDOM = 8


@dataclass(frozen=True)
class DesignEffects:
    """What repeat players do to some statistics of each group: groups × statistics."""

    effect: Floats  # on the independent-runs variance, with Student's allowance for few players
    freedom: Floats  # behind that allowance
    shared: Floats  # per statistic: the covariance of two groups, over that variance for all runs
    one_player: Bools  # per group: whether one of several players made all its runs

    def of_rest(self, runs: Floats | Ints) -> Floats:
        """The design effect of the runs outside each group, given the runs inside.

        A group of one player cannot show how odd that player is, so it counts as one run.
        """
        effect = np.maximum(self.effect, (runs * self.one_player)[:, None])
        weighted, rest = runs[:, None] * effect, (runs.sum() - runs)[:, None]
        others = (weighted.sum(axis=0) - weighted) / np.maximum(rest, 1)
        return np.maximum(others + self.shared * rest / runs.sum(), 1)


def student_p_value(z: Floats, freedom: Floats) -> Floats:
    """Two-sided, for a deviate whose error was widened so that 1.96 marks Student's 95% point."""
    kinds, kind = np.unique(freedom, return_inverse=True)  # the quantile is slow
    return 2 * stdtr(freedom, -np.abs(z) * stdtrit(kinds, 0.975)[kind] / Z_95)


@dataclass(frozen=True)
class Panel:
    """Runs with their players: all of them, or a seeded sample where there are very many.

    Every run is equally likely to be in the sample. The runs of a very busy player are thinned,
    and `pair_weight` makes up for the pairs of runs lost that way. Without a player column each
    run has a player of its own.
    """

    score: Floats
    censored: Bools
    won: Bools
    player: Ints
    pair_weight: Floats

    def take(self, runs: Ints | Bools) -> "Panel":
        return Panel(*(getattr(self, column.name)[runs] for column in fields(self)))

    @cached_property
    def distinct(self) -> tuple[Floats, Ints, Ints]:
        """The different scores in order, each run's place among them, and their counts."""
        return np.unique(self.score, return_inverse=True, return_counts=True)

    @cached_property
    def players(self) -> int:
        return len(distinct(self.player)[0])

    @property
    def has_repeats(self) -> bool:
        """With one player, results describe that player, whose runs count as independent."""
        return 1 < self.players < len(self.player)

    def design_effect(self, influence: Floats) -> Floats:
        """The factor on the independent-runs variance of a statistic; at least 1.

        `influence` has a row per run, and a column per statistic if there are several: what the
        run adds to the statistic, such as its score for a mean or `score > x` for a share. The
        factor includes Student's allowance for few players.
        """
        n, shape = len(self.player), influence.shape[1:]
        if not self.has_repeats:
            return np.ones(shape)
        found = variance_of_means(
            influence.reshape(n, -1), self.player, pair_weight=self.pair_weight
        )
        return found.design_effect.reshape(shape)

    def design_by_group(self, influence: Floats, group: Ints, groups: int) -> DesignEffects:
        """For `influence` as runs × statistics, in groups that are numbered from 0.

        A small group can hide how alike a player's runs are. So its design effect is at least
        Kish's synthetic one: the correlation within all groups, applied to its own repeats.
        """
        ones = np.ones((groups, influence.shape[1]))
        if not self.has_repeats:
            return DesignEffects(ones, np.inf * ones, 0 * ones[0], np.zeros(groups, dtype=bool))
        each = variance_of_means(influence, self.player, group, groups, self.pair_weight)
        whole = each
        if groups > 1:
            sums = np.transpose([np.bincount(group, column, groups) for column in influence.T])
            centred = influence - (sums / np.maximum(each.runs, 1))[group]
            whole = variance_of_means(centred, self.player, pair_weight=self.pair_weight)
        allowance = whole.design_effect / np.maximum(whole.ratio, 1)

        weight = each.runs * (each.by_player > 0)
        own, repeats = np.nan_to_num(each.ratio, nan=1.0), each.cluster_size - 1
        pairs = (weight * repeats).sum(axis=0)
        correlation = (weight * (own - 1)).sum(axis=0) / np.where(pairs > 0, pairs, np.inf)
        repeats = np.where(each.runs > 0, repeats, whole.cluster_size - 1)
        synthetic = 1 + repeats * np.clip(correlation, 0, 1)

        direct = each.freedom >= _ENOUGH_FREEDOM
        own = np.maximum(own, synthetic)
        effect = np.maximum(own * allowance, np.where(direct, each.design_effect, 1))
        share = each.runs / len(group)
        across = np.maximum(whole.ratio - (share * own).sum(axis=0), 0) * allowance
        return DesignEffects(
            effect,
            np.where(direct, np.minimum(each.freedom, whole.freedom), whole.freedom),
            across[0] / (1 - (share**2).sum() or np.inf),
            each.players[:, 0] == 1,
        )
