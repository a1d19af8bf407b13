"""Ratios between groups, each with the interval and the p-value of that same ratio.

They follow from the groups' own intervals on a log scale, by Zou and Donner's (2008) MOVER.
"""

import numpy as np
import polars as pl

from runfit.analyses.declaration import INTERVAL
from runfit.analyses.groups import CONTRASTS
from runfit.analyses.groups.direct import MEAN, MEDIAN, Groups
from runfit.analyses.groups.quantiles import Ranks
from runfit.arrays import DEVIATES, Z_95, Bools, Floats
from runfit.inference.panel import student_p_value
from runfit.labels import REST
from runfit.results import Tables
from runfit.verdicts import Status

MOST_PAIRED = 12


def contrast_tables(
    ranks: Ranks, intervals: dict[str, Floats], doubtful: Bools, grouping: str, groupings: int
) -> Tables:
    """`contrasts` and `median_contrasts`: all pairs of a few groups, else each against the rest."""
    groups, design = ranks.groups, ranks.groups.design
    means, medians = intervals["mean"], intervals["median"]
    freedom = np.minimum(design.freedom, max(groups.n.sum() - len(groups.n), 1))
    alone = design.one_player | (groups.n == 1)
    if len(groups.n) <= MOST_PAIRED:
        first, second = np.triu_indices(len(groups.n), 1)
        versus, other_means, other_medians = groups.labels[second], means[second], medians[second]
        doubtful, alone = doubtful[first] | doubtful[second], alone[first] | alone[second]
        freedom = np.minimum(freedom[first], freedom[second])
    else:
        first, versus = np.arange(len(groups.n)), pl.Series([REST] * len(groups.n))
        other_means = _mean_of_rest(groups)
        other_medians = ranks.median_of_rest(design.of_rest(groups.n)[:, MEDIAN])
        totals = groups.n * groups.mean
        doubtful = doubtful | (_others(totals * doubtful) > 0.1 * _others(totals))

    def table(ours: Floats, theirs: Floats, freedom: Floats, marked: Bools | bool) -> pl.DataFrame:
        ends, z = _ratio(ours, theirs)
        p_value = np.where(alone, np.nan, student_p_value(z, freedom))
        zero = (ours[:, :2] == 0).any(axis=1) | (theirs[:, :2] == 0).any(axis=1)
        reasons = [Status.ZERO_SCORES, Status.TOO_FEW_RUNS, Status.UNRELIABLE]
        columns = {
            "group": groups.labels[first],
            "versus": versus,
            **dict(zip(INTERVAL, ends, strict=True)),
            "probability_higher": np.where(z > 0, 1 - p_value / 2, p_value / 2),
            "p_value": p_value,
            "p_adjusted": np.minimum(groupings * len(first) * p_value, 1),
            "status": np.select([zero, np.isnan(p_value), marked], reasons, Status.OK),
        }
        rows = pl.DataFrame(columns).with_columns(grouping=pl.lit(grouping))
        return CONTRASTS.from_frames([rows])

    # A median of rounded scores stands for its whole rounding interval.
    step = groups.resolution / 2 * np.sign(DEVIATES)
    ours, theirs = (np.where(m > 0, m + step, m) for m in (medians[first], other_medians))
    return {
        "contrasts": table(means[first], other_means, freedom[:, MEAN], doubtful),
        "median_contrasts": table(ours, theirs, freedom[:, MEDIAN], False),
    }


def _ratio(ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
    """The ratio with its ends, and how far it lies from 1 by the error on that side."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ours, theirs = np.log(ours).T, np.log(theirs).T
        centre = ours[0] - theirs[0]
        below = np.hypot(ours[0] - ours[1], theirs[2] - theirs[0])
        above = np.hypot(ours[2] - ours[0], theirs[0] - theirs[1])
        z = Z_95 * centre / np.maximum(np.where(centre > 0, below, above), 1e-12)
        return np.exp([centre, centre - below, centre + above]), z


def _mean_of_rest(groups: Groups) -> Floats:
    """The recorded mean of the runs outside each group: groups × 3."""
    n, total = _others(groups.n), _others(groups.n * groups.mean)
    total[total == 0] = np.nan
    squared_cv = n * _others(groups.n * (groups.variance + groups.mean**2)) / total**2 - 1
    error = np.sqrt(squared_cv.clip(0) * groups.design.of_rest(groups.n)[:, MEAN] / n)
    return (total / n)[:, None] * np.exp(np.outer(error, DEVIATES))


def _others(values: Floats) -> Floats:
    """The sum of all the others, which stays accurate beside a value that dwarfs them."""
    return np.r_[0, values[:-1].cumsum()] + np.r_[values[:0:-1].cumsum()[::-1], 0]
