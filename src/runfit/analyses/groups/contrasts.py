"""Ratios between the groups of one grouping, each with a rank test."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import stdtr

from runfit.analyses.groups.group_rows import interval_columns
from runfit.analyses.groups.order_statistics import NORMAL_SCORES, rank_difference
from runfit.analyses.groups.pooled_model import Groups, PooledDraws
from runfit.arrays import LEVELS, Bools, Floats, Ints
from runfit.inference.tally import Tally
from runfit.labels import ALL, REST
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies

MOST_PAIRED = 12


def contrast_tables(
    tallies: ScoreTallies,
    grouping: str,
    groups: Groups,
    drawn: PooledDraws,
    rng: np.random.Generator,
) -> Tables:
    """`contrasts` and `median_contrasts`: all pairs of a few groups, else each against the rest."""
    labels = tallies.moments_of(grouping)["group"]
    overall, medians, unreliable = tallies.overall(), drawn.quantiles["median"], drawn.unreliable
    if len(labels) <= MOST_PAIRED:
        first, second = np.triu_indices(len(labels), 1)
        versus, doubtful = labels[second], unreliable[first] | unreliable[second]
        other_means, other_medians = drawn.mean[second], medians[second]
    else:
        first, second = np.arange(len(labels)), None
        versus = pl.Series([REST] * len(labels))
        totals = groups.n * groups.mean
        in_doubt = totals[unreliable].sum() - totals * unreliable
        doubtful = unreliable | (in_doubt > 0.1 * (totals.sum() - totals))
        other_means = _rest_means(groups.n, drawn.mean)
        picks = rng.permutation(medians.shape[1]) % len(NORMAL_SCORES)
        other_medians = _rest_medians(groups, overall, picks)

    p_value = _rank_tests(groups, overall, first, second)
    groupings = max(len(set(tallies.moments["grouping"]) - {ALL}), 1)
    pairs = pl.DataFrame({"group": labels[first], "versus": versus})

    def table(ours: Floats, theirs: Floats, doubtful: Bools | bool) -> pl.DataFrame:
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = np.sort(ours / theirs)[:, (LEVELS * ours.shape[1]).astype(int)]
        ends[~ours.any(axis=1), 1:] = np.nan
        status = np.where(doubtful, "unreliable", "ok")
        return pairs.select(
            pl.Series("grouping", [grouping] * len(first), pl.String),
            pl.all(),
            *interval_columns(ends),
            probability_higher=(1 + np.sign(ours - theirs).mean(axis=1)) / 2,
            p_value=p_value,
            p_adjusted=np.minimum(groupings * len(first) * p_value, 1),
            status=pl.Series(np.where(ends[:, 1] > 0, status, "zero scores"), dtype=pl.String),
        )

    return {
        "contrasts": table(drawn.mean[first], other_means, doubtful),
        "median_contrasts": table(medians[first], other_medians, False),
    }


def _rest_means(n: Floats, means: Floats) -> Floats:
    """The other groups' means, weighted by their runs."""
    totals = n[:, None] * means
    # Adding up both sides stays accurate beside a group that dwarfs the rest.
    rest = np.zeros_like(totals)
    rest[1:] += np.cumsum(totals[:-1], axis=0)
    rest[:-1] += np.cumsum(totals[:0:-1], axis=0)[::-1]
    return rest / (n.sum() - n)[:, None]


def _rest_medians(groups: Groups, overall: Tally, picks: Ints) -> Floats:
    effect = float(groups.repeats["median"].overall.widened)
    rests = (replace(overall, counts=overall.counts - _on_grid(t, overall)) for t in groups.tallies)
    curves = np.array([groups.log_curve(rest, "median", 0.0, effect) for rest in rests])
    return groups.from_log(curves[:, picks])


def _on_grid(tally: Tally, overall: Tally) -> Ints:
    counts = np.zeros_like(overall.counts)
    counts[np.searchsorted(overall.values, tally.values)] = tally.counts
    return counts


def _rank_tests(groups: Groups, overall: Tally, first: Ints, second: Ints | None) -> Floats:
    """Two-sided p-values that the two sides have the same scores; without `second`, the rest."""
    statistics = np.empty((len(first), 2))
    for row, index in enumerate(first):
        ours = _on_grid(groups.tallies[index], overall)
        theirs = (
            overall.counts - ours
            if second is None
            else _on_grid(groups.tallies[second[row]], overall)
        )
        statistics[row] = rank_difference(ours, theirs)
    difference, unit = statistics.T

    repeats = groups.repeats["rank"]
    each, freedom = repeats.groups.effect / groups.n, repeats.groups.freedom
    if second is None:
        # The rest is less clustered than the whole, unless this group dilutes it.
        rest = groups.n.sum() - groups.n
        summed = (groups.n @ repeats.groups.effect - groups.n * repeats.groups.effect) / rest
        other = np.maximum(repeats.overall.effect, summed) / rest
        other_freedom = np.broadcast_to(repeats.overall.freedom, other.shape)
    else:
        other, other_freedom = each[second], freedom[second]
    factor = each[first] + other
    # The two variances may rest on one estimated correlation, so their errors add up in full.
    doubt = (each[first] / np.sqrt(freedom[first]) + other / np.sqrt(other_freedom)) / factor
    error = np.sqrt(np.where(unit > 0, unit, np.inf) * factor)
    return 2 * stdtr(1 / np.maximum(doubt, 1e-4) ** 2, -np.abs(difference) / error)
