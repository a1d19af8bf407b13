"""A long series of groups that follow one another in time, as builds do.

Against the average, the calendar takes the credit for any change that lasts. So the series is cut
where it steps, by forward selection with Bonferroni's correction, and the stretches are compared.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import chdtri

from runfit.analyses.effects import CALENDAR
from runfit.analyses.effects.models import Model
from runfit.analyses.effects.runs import MOST_GROUPS, Grouping, Runs
from runfit.arrays import Ints
from runfit.inference.design import indicators
from runfit.inference.linear import fit_linear
from runfit.labels import MISSING
from runfit.verdicts import CLAIM_LEVEL

_LONGEST = 1000  # groups; the search holds a number for each pair
_SLIGHT = 1e-3  # of a run's information


def cut_series(runs: Runs, model: Model) -> tuple[Runs, Model]:
    """Each series that steps becomes a grouping of its stretches. The first block decides."""
    for grouping in model.large if CALENDAR in model.curves else []:
        # A run without a label is of some stretch too, and would lend the step to the calendar.
        known = pl.lit(pl.Series(grouping.labels) != MISSING).gather(grouping.column)
        sample = runs.blocks[0].filter(known)
        order = _in_time(sample, grouping)
        if not len(order) or not (steps := _steps(runs, model, sample, grouping, order)):
            continue
        parts = np.split(order, sorted(steps))
        ends = [dict.fromkeys(grouping.labels[end] for end in part[[0, -1]]) for part in parts]
        stretch = np.full(len(grouping.labels), len(parts) - 1, np.uint8)
        stretch[order] = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        merged = pl.lit(pl.Series(stretch)).gather(grouping.column).alias(grouping.column)
        blocks = [block.filter(known).with_columns(merged) for block in runs.blocks]
        cut = Grouping(grouping.name, list(map(" to ".join, ends)), 0, choices=len(order) - 1)
        groupings = [cut if each is grouping else each for each in runs.groupings]
        runs = replace(runs, blocks=blocks, groupings=groupings)
        model = replace(model, groupings=groupings)
    return runs, model


def _in_time(sample: pl.DataFrame, grouping: Grouping) -> Ints:
    """The groups in order, if each keeps to under a quarter of the calendar; otherwise none."""
    day = pl.col(CALENDAR)
    gap = (day - day.median()).abs()
    in_turn = sample.select(4 * gap.over(grouping.column).median() < gap.median()).item()
    groups = sample.group_by(grouping.column).agg(day.median(), mean=day.mean())
    order = groups.sort(CALENDAR, "mean", grouping.column)[grouping.column].to_numpy()
    return order if in_turn and len(order) <= _LONGEST else order[:0]


def _steps(
    runs: Runs, model: Model, sample: pl.DataFrame, grouping: Grouping, order: Ints
) -> list[int]:
    """The places in the order from which the outcome differs, by score tests."""
    (sums,) = runs.sums(sample, runs.outcomes[:1], model.factors).values()
    ratio = model.ratio(runs, sums)
    fit = fit_linear([sums], model.design, ratio, model.absorbed(but=grouping))
    member = indicators(sums.codes[grouping.column], len(grouping.labels))[:, order]
    played = sparse.csr_array(sums.runs) @ member
    (count, total), discounted = sums.by_cell, played.T * sums.discount(ratio)
    rows, fitted = fit.design.rows(sums.codes), fit.fitted.rows(sums.codes)[:, 0]
    explained = member.T @ (count[:, None] * rows) - discounted @ (sums.runs @ rows)
    score = member.T @ (total - count * fitted)
    score -= discounted @ (sums.by_player[1] - sums.runs @ fitted)
    information = np.diag(count @ member) - discounted @ played - explained @ explained.T
    # A step is the sum of all the groups from its place on.
    later = np.tri(len(order)).T
    score, information = later @ score, later @ information @ later.T
    needed, steps = fit.scatter * chdtri(1, CLAIM_LEVEL / len(order)), [0]
    while len(steps) < MOST_GROUPS:
        shared = information[steps[-1]] / max(information[steps[-1], steps[-1]], _SLIGHT)
        score = score - shared * score[steps[-1]]
        information = information - np.outer(shared, information[steps[-1]])
        size = information.diagonal()
        gains = score**2 / np.where(size > _SLIGHT, size, np.inf)
        if not gains.max() > needed:
            break
        steps.append(int(gains.argmax()))
    return steps[1:]
