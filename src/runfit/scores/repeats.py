"""How much repeat players widen an interval."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from runfit.arrays import Z_95, Bools, Floats, Ints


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

    def design_effect(self, influence: Floats) -> Floats:
        """The factor on the independent-runs variance of a statistic; at least 1.

        `influence` has a row per run, and a column per statistic if there are several: what the
        run adds to the statistic, such as its score for a mean or `score > x` for a share. The
        factor includes Student's allowance for few players, so it goes with normal quantiles.
        """
        order = np.argsort(self.player, kind="stable")
        _, starts, runs = np.unique(self.player[order], return_index=True, return_counts=True)
        # With one player, results describe that player, whose runs count as independent.
        if len(runs) in (0, 1, len(order)):
            return np.ones(influence.shape[1:])
        centred = (influence - influence.mean(axis=0))[order].reshape(len(order), -1)
        weight = self.pair_weight[order][starts]
        squares = np.add.reduceat(centred**2, starts)
        products = weight @ (np.add.reduceat(centred, starts) ** 2 - squares)
        total = squares.sum(axis=0)
        # Centring on the sample's own mean hides a part of each player's effect.
        kept = (1 - np.sum((runs / len(order)) ** 2)) / (1 - 1 / len(order))
        effect = np.maximum((1 + products / np.where(total > 0, total, np.inf)) / kept, 1.0)
        pairs = weight * runs * (runs - 1)
        correlation = np.minimum((effect - 1) * len(order) / pairs.sum(), 1.0)
        shares = runs[:, None] + pairs[:, None] * correlation
        players = shares.sum(axis=0) ** 2 / (shares**2).sum(axis=0)
        widening = stdtrit(np.maximum(players - 1, 1.5), 0.975) / Z_95
        return (effect * widening**2).reshape(influence.shape[1:])
