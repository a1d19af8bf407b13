"""The chance to get past a score, and to have died of each cause by then.

A censored run would have gone on, and passes its weight to the runs that did. A won run ends at its
score like any other. With a `min_score`, all chances are among runs that reach it.
"""

from dataclasses import dataclass

import numpy as np

from runfit.arrays import LEVELS, Z_95, Floats, Ints
from runfit.inference.panel import Panel
from runfit.inference.tally import Tally

# The design effect changes slowly with the score; it is measured at these shares of the endings.
_KNOTS = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])


@dataclass(frozen=True)
class Survival:
    """The Kaplan-Meier curve at each score where a run ended, with its pointwise 95% band."""

    score: Floats
    at_risk: Ints
    estimate: Floats
    lower: Floats
    upper: Floats


def at_risk(counts: Ints) -> Ints:
    """The runs that reached each score."""
    return counts[..., ::-1].cumsum(axis=-1)[..., ::-1]


def product_limits(ended: Ints, censored: Ints) -> tuple[Floats, Floats]:
    """Kaplan-Meier chances not to have ended, and not to have been censored, before each place.

    Both have one more place than the counts, for after the last. At a tie, runs end first.
    """
    reached = at_risk(ended + censored)
    kept = np.ones((2, *ended.shape[:-1], ended.shape[-1] + 1))
    if not censored.any():
        kept[0, ..., 1:] = (reached - ended) / np.maximum(reached[..., :1], 1)
        return kept[0], kept[1]
    kept[0, ..., 1:] -= ended / np.maximum(reached, 1)
    kept[1, ..., 1:] -= censored / np.maximum(reached - ended, 1)
    alive, followed = kept.cumprod(axis=-1)
    return alive, followed


def run_weights(tally: Tally) -> Floats:
    """How many runs each one that reached a score stands for; exactly 1 without censoring."""
    _, followed = product_limits(tally.counts - tally.censored, tally.censored)
    return 1 / followed[:-1]


def kaplan_meier(tally: Tally, panel: Panel | None = None) -> Survival:
    """The band is Greenwood's on the log-log scale, widened for the players of `panel`."""
    ended = tally.counts > tally.censored
    score, endings = tally.values[ended], (tally.counts - tally.censored)[ended]
    reached, weight = at_risk(tally.counts)[ended], run_weights(tally)[ended]
    passed = reached - endings
    estimate = np.minimum(weight * passed / tally.n, 1.0)
    effect = _design_effects(panel, score)
    variance = np.cumsum(endings / reached / np.maximum(passed, 1)) * effect
    inside = np.where(passed > 0, estimate, 0.5)
    power = np.exp(np.minimum(-Z_95 * np.sqrt(variance) / np.log(inside), 700))
    # Where no run is left, Greenwood's variance fails, and the exact binomial bound stands in.
    none_left = 1 - LEVELS[1] ** (effect * weight / tally.n)
    upper = np.where(passed > 0, inside ** (1 / power), none_left)
    return Survival(score, reached, estimate, estimate**power, upper)


def _design_effects(panel: Panel | None, scores: Floats) -> Floats:
    if panel is None or panel.censored.all():
        return np.ones_like(scores)
    values, index, counts = panel.distinct
    endings = np.bincount(index[~panel.censored], minlength=len(values))
    reached = at_risk(counts)
    knots = np.unique(np.searchsorted(endings.cumsum(), _KNOTS * endings.sum()))
    knots = knots[reached[knots] > endings[knots]]
    if not len(knots):
        return np.ones_like(scores)
    # A run's influence on log survival: its own ending, less the risk it ran on the way.
    jump = 1 / np.maximum(reached - endings, 1)
    risk = np.cumsum(jump * endings / reached)
    own = np.where(panel.censored, 0.0, jump[index]) - risk[index]
    influence = np.where(index[:, None] <= knots, own[:, None], -risk[knots])
    ranks = np.searchsorted(values, scores)
    return np.interp(ranks, knots, panel.design_effect(influence))


def cumulative_incidence(overall: Tally, causes: list[Tally]) -> list[tuple[Floats, Floats]]:
    """Each cause's death scores, and the Aalen-Johansen chance to have died of it by each."""
    weights, n = run_weights(overall), overall.n
    curves = []
    for cause in causes:
        deaths = cause.counts - cause.censored - cause.won
        scores, deaths = cause.values[deaths > 0], deaths[deaths > 0]
        chance = np.cumsum(deaths * weights[np.searchsorted(overall.values, scores)]) / n
        curves.append((scores, np.minimum(chance, 1.0)))
    return curves
