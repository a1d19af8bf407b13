"""Whether some runs differ from the rest, in quantities that lie between 0 and 1.

Bounded quantities (a cause, a win, the rank of a score) keep a test valid under heavy tails.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtr, xlogy

from runfit.arrays import Floats, Ints

# Enough for the jackknife to lose little power, and few enough to keep its sums in dense arrays.
_MOST_BUNDLES = 100


@dataclass(frozen=True)
class Splits:
    """Sums per bundle of players, for several ways to set some runs against the rest.

    Axes are bundles × splits × quantities, and have length 1 where nothing varies along them.
    """

    runs: Floats  # on the chosen side
    sums: Floats
    all_runs: Floats  # on both sides
    all_sums: Floats

    @cached_property
    def loadings(self) -> tuple[Floats, Floats]:
        """Each bundle's part in the variance, were its runs independent, and were they alike."""
        other = self.all_runs - self.runs
        n, other_n = (np.maximum(runs.sum(axis=0), 1) for runs in (self.runs, other))
        return self.runs / n**2 + other / other_n**2, (self.runs / n - other / other_n) ** 2


def bundle_players(player: Ints) -> Ints:
    """Each run's bundle, from 0. Players are dealt busiest first, so the busiest stay apart.

    Runs that count as independent (no repeats, or only one player) share a single bundle.
    """
    _, index, runs = np.unique(player, return_inverse=True, return_counts=True)
    if len(runs) == len(player):
        return np.zeros_like(player)
    return (np.argsort(np.argsort(-runs, kind="stable")) % _MOST_BUNDLES)[index]


def deviance(observed: Floats, expected: Floats) -> Floats:
    """One count's part in a likelihood-ratio statistic."""
    ratio = np.maximum(observed, 0) / np.maximum(expected, 1e-300)
    return 2 * np.maximum(xlogy(np.maximum(observed, 0), ratio) - observed + expected, 0)


def modelled_z(
    splits: Splits,
    correlation: Floats,
    dispersion: Floats | float = 1.0,
    least_effect: Floats | float = 1.0,
) -> Floats:
    """The size of each difference as a normal deviate, if all players are equally consistent.

    This is the likelihood-ratio test of a 2 × 2 table with a continuity correction, which is
    close to Fisher's exact test, on counts shrunk by the design effect. `dispersion` is a
    quantity's variance over that of a 0/1 quantity with the same mean.
    """
    alone, together = (part.sum(axis=0) for part in splits.loadings)
    effect = np.maximum(1 + correlation * (together / np.maximum(alone, 1e-300) - 1), least_effect)
    scale = effect * dispersion
    n, inside = splits.all_runs.sum(axis=0) / scale, splits.runs.sum(axis=0) / scale
    mean = splits.all_sums.sum(axis=0) / np.maximum(splits.all_runs.sum(axis=0), 1)
    excess = splits.sums.sum(axis=0) / scale - inside * mean
    excess -= np.clip(excess, -0.5, 0.5)
    return np.sqrt(
        sum(
            deviance(side * share + sign * flip * excess, side * share)
            for side, sign in ((inside, 1), (n - inside, -1))
            for share, flip in ((mean, 1), (1 - mean, -1))
        )
    )


def jackknife_z(splits: Splits, correlation: Floats) -> Floats:
    """The same from leaving out each bundle in turn, so that no one player makes a difference."""
    if len(splits.all_runs) == 1:
        return np.full(splits.sums.shape[1:], np.inf)
    runs, other_runs = splits.runs, splits.all_runs - splits.runs
    sums, other_sums = splits.sums, splits.all_sums - splits.sums
    n, other_n, total, other_total = (x.sum(axis=0) for x in (runs, other_runs, sums, other_sums))
    with np.errstate(divide="ignore", invalid="ignore"):
        difference = total / n - other_total / other_n
        without = (total - sums) / (n - runs) - (other_total - other_sums) / (other_n - other_runs)
        t = np.abs(difference) / np.sqrt(((without - difference) ** 2).sum(axis=0))
    # Satterthwaite's count of the bundles that carry the variance.
    alone, together = splits.loadings
    variances = alone + correlation * (together - alone)
    bundles = variances.sum(axis=0) ** 2 / np.maximum((variances**2).sum(axis=0), 1e-300)
    return np.abs(ndtri(stdtr(np.maximum(bundles - 1, 1.0), -np.nan_to_num(t))))
