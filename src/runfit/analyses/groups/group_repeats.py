"""How much repeat players add to the error of each group's statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runfit.arrays import Floats, Ints
from runfit.inference.panel import Clustering, Panel

STATISTICS = ("mean", "cv", "median", "p90", "rank")
LEVEL_OF = {"median": 0.5, "p90": 0.9}

# A group with this many players is judged on its own runs; the others share one correlation.
_ENOUGH_PLAYERS = 100
# An estimated correlation of 0 is no more certain than a small one.
_LEAST_CORRELATION = 0.2
# Keeps one wild run from settling the correlation of every group.
_MOST_INFLUENCE = 8


@dataclass(frozen=True)
class GroupRepeats:
    """Design effects of one statistic, per group."""

    groups: Clustering
    shared: Floats  # the part of each effect that all groups have in common, through their players
    overall: Clustering  # of all the groups together


def group_repeats(
    panels: Sequence[Panel], whole: Panel, n: Floats, players: Ints
) -> dict[str, GroupRepeats]:
    """Design effects by statistic. `n` and `players` are each group's full counts."""
    # The sample of a very large data set may hold little of a rare group.
    mates = np.maximum([panel.mates for panel in panels], n / players - 1)[:, None]
    influence = _influence(whole)
    overall = whole.clustering(influence)
    found, possible = np.zeros((2, len(STATISTICS)))
    own, compared = {}, 0
    for index, panel in enumerate(panels):
        if panel.has_repeats:
            within = _influence(panel)
            tamed = within.clip(max=_MOST_INFLUENCE)
            found, possible = np.add((found, possible), panel.likeness(tamed))
            compared += panel.players - 1
            if panel.players >= _ENOUGH_PLAYERS or len(panels) == 1:
                own[index] = panel.clustering(within)
    if not compared:
        # No group sets one player against another, so groups may differ by their players alone.
        found, possible = whole.likeness(influence)
    correlation = np.clip(found / np.where(possible > 0, possible, np.inf), 0, 1)

    effect, freedom = np.ones((len(n), len(STATISTICS))), np.full((len(n), len(STATISTICS)), np.inf)
    if whole.players > 1 and whole.mates:
        effect += correlation * mates
        evidence = np.minimum(whole.effective_players(correlation) - 1, compared or np.inf)
        # Only the part of a variance that comes from the correlation is uncertain.
        uncertain = 1 - 1 / (1 + np.maximum(correlation, _LEAST_CORRELATION) * mates)
        np.divide(np.maximum(evidence, 1), uncertain**2, out=freedom, where=uncertain > 0)
    for index, clustering in own.items():
        effect[index], freedom[index] = clustering.effect, clustering.freedom

    across = max(whole.mates * n.sum() - float(n @ mates[:, 0]), 0) / max(n.sum() ** 2 - n @ n, 1)
    shared = np.minimum(correlation * across * n[:, None], effect - 1)
    return {
        statistic: GroupRepeats(
            Clustering(effect[:, i], freedom[:, i]),
            shared[:, i],
            Clustering(overall.effect[i], overall.freedom[i]),
        )
        for i, statistic in enumerate(STATISTICS)
    }


def no_repeats(groups: int) -> dict[str, GroupRepeats]:
    each, whole = (Clustering(np.ones(size), np.full(size, np.inf)) for size in (groups, ()))
    return dict.fromkeys(STATISTICS, GroupRepeats(each, np.zeros(groups), whole))


def _influence(panel: Panel) -> Floats:
    """What each run adds to each of the STATISTICS; all 0 for a statistic that none moves."""
    score, (values, index, counts) = panel.score, panel.distinct
    if len(values) == 1:
        return np.zeros((len(score), len(STATISTICS)))
    relative = score / score.mean() - 1
    variance = relative @ relative / len(score)
    cv = relative**2 / (2 * variance) - relative
    so_far = counts.cumsum()
    places = [int(level * (len(score) - 1)) for level in LEVEL_OF.values()]
    above = [index > cut for cut in np.searchsorted(so_far, places, side="right")]
    rank = (2 * so_far - counts)[index]
    return np.column_stack([relative, cv, *above, rank / len(score)])
