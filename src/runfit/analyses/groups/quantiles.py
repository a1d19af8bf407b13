"""Each group's quantiles. Medians are pooled, as normal scores of their ranks among all runs.

As in Woodruff's (1952) interval, each end is read back from the recorded scores. So it is a score
that somebody reached, whatever the tail, the zeros or the cap.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaincinv, gammaincinv, ndtr, ndtri, stdtrit

from runfit.analyses.groups.direct import ENOUGH_RUNS, MEDIAN, Groups
from runfit.analyses.groups.means import allowance, pooled_log_sd
from runfit.arrays import LEVELS, Z_95, Floats, Ints
from runfit.inference.pooling import pool


@dataclass(frozen=True)
class Ranks:
    """The scale of all runs' ranks, on which tied runs are spread evenly."""

    groups: Groups
    scores: Floats  # distinct, in order
    reached: Floats  # the runs that scored as much or less
    place: Ints  # each cell's, among `scores`

    @classmethod
    def of(cls, groups: Groups) -> "Ranks":
        scores, place = np.unique(groups.cell_score, return_inverse=True)
        return cls(groups, scores, np.bincount(place, groups.cell_runs).cumsum(), place)

    def score_at(self, rank: Floats) -> Floats:
        """NaN for a rank beyond those of the runs."""
        found = self.scores[np.searchsorted(self.reached, np.fmin(rank, self.reached[-1]))]
        return np.where((rank > 0) & (rank <= self.reached[-1]), found, np.nan)

    def _within(self, cell: Ints | slice, part: Floats | float) -> Floats:
        """The normal score at this part of the way through the runs tied at a cell's score."""
        place = self.place[cell]
        tied = np.diff(self.reached, prepend=0)[place]
        return ndtri((self.reached[place] - (1 - part) * tied) / self.reached[-1])

    def normal_score(self, rank: Floats) -> Floats:
        """Of each group's run of this rank."""
        groups, cell = self.groups, self.groups.cell_at(rank)
        behind = groups.cell_reached[cell] - np.clip(rank, 1, groups.n) + 0.5
        return self._within(cell, 1 - behind / groups.cell_runs[cell])

    @cached_property
    def sample_variance(self) -> Floats:
        """Of each group's normal scores, by Gauss's two-point rule through each tie."""
        groups = self.groups
        scores = np.array([self._within(slice(None), 0.5 + side / 12**0.5) for side in (-1, 1)])
        centred = scores - groups.average(scores.mean(axis=0))[groups.cell_group]
        return groups.average((centred**2).mean(axis=0)) * groups.n / np.maximum(groups.n - 1, 1)

    def median_of_rest(self, effect: Floats) -> Floats:
        """Woodruff's interval for the runs outside each group: groups × 3."""
        groups = self.groups
        n = groups.n.sum() - groups.n
        others_reached = self.reached[self.place] - groups.cell_reached
        ends = []
        for rank in _woodruff_ranks(n, 0.5, effect):
            own_below = groups.n * groups.average(others_reached < rank[groups.cell_group])
            ends.append(self.score_at(rank + own_below.round()))
        return np.transpose(ends)


def _woodruff_ranks(n: Floats, level: float, effect: Floats) -> Floats:
    """Of a quantile and its interval's ends, as 3 × groups; NaN beyond the runs."""
    freedom = np.maximum(n - 1, 1)
    reach = stdtrit(freedom, 0.975) * np.sqrt(level * (1 - level) * effect / freedom)
    ranks = np.ceil(n * (level + np.outer([0, -1, 1], reach)))
    return np.where((ranks >= 1) & (ranks <= n), ranks, np.nan)


def recorded_quantile(groups: Groups, level: float, statistic: int) -> Floats:
    """With Woodruff's interval: groups × 3. An end that the runs do not bound is NaN."""
    ranks = _woodruff_ranks(groups.n, level, groups.design.effect[:, statistic])
    scores = groups.cell_score[groups.cell_at(np.nan_to_num(ranks))]
    return np.where(np.isnan(ranks), np.nan, scores).T


def pooled_medians(ranks: Ranks, prior: float) -> Floats:
    """Groups × (estimate, lower, upper). An end that the runs do not bound is NaN."""
    groups, n = ranks.groups, ranks.groups.n
    if len(n) == 1:
        return recorded_quantile(groups, 0.5, MEDIAN)
    log_sd, doubt = pooled_log_sd(groups, ranks.sample_variance, 0.0, n > 1, prior)
    sd, rank = np.exp(log_sd), np.ceil(n / 2)
    # Where the run of that rank lies among normal scores gives its bias and a smooth error.
    middle, low, high = ndtri(betaincinv(rank, n - rank + 1, LEVELS[:, None]))
    direct = ranks.normal_score(rank) - sd * middle
    smooth, shared = groups.sampling_error((sd * (high - low) / (2 * Z_95)) ** 2, MEDIAN)

    error = np.sqrt(n * groups.design.effect[:, MEDIAN]) / 2  # in ranks
    ends, centre = [], np.zeros(len(n))
    # A gap in the scores lies on one side, so each end is pooled with the error on its side.
    for side, whole in ((-1, np.floor), (1, np.ceil)):
        far = rank + side * np.ceil(Z_95 * error)
        slope = (ranks.normal_score(far) - ranks.normal_score(rank)) / (far - rank)
        own = np.where((far >= 1) & (far <= n), slope * error, 0) ** 2
        mean, variance = pool(direct, np.maximum(own, smooth), shared, prior)
        end = mean + side * Z_95 * np.sqrt(variance) * allowance(doubt)
        # Across a gap the error is far from normal, and only Woodruff's own end holds. Without
        # one, the spacings of the runs up to that end add up to a gamma (Siddiqui, 1960).
        spacings, unpooled = np.abs(far - rank), ranks.normal_score(far)
        gap = own > smooth * (gammaincinv(spacings, 0.95) / spacings) ** 2
        end = np.where(gap & (side * unpooled > side * end), unpooled, end)
        ends.append(ranks.score_at(whole(ndtr(end) * (n.sum() + 1))))
        centre += mean / 2
    pooled = ranks.score_at(np.ceil(ndtr(centre) * n.sum()).clip(1))
    lowest, highest = groups.quantile(0), groups.quantile(1)
    enough = n / groups.design.effect[:, MEDIAN] >= ENOUGH_RUNS
    cut = np.where(enough, [np.fmax(ends[0], lowest), np.fmin(ends[1], highest)], ends)
    return np.transpose([pooled.clip(lowest, highest), *cut])
