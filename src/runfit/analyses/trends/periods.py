"""The mean and the median score of each period, unpooled so that a change shows at once.

Results have a row per period, and columns for the estimate and its 95% interval.
"""

from dataclasses import replace

import numpy as np
from scipy.special import gammaincinv

from runfit.arrays import LEVELS, Z_95, Bools, Floats, Ints
from runfit.inference.panel import Panel
from runfit.inference.shares import expected_design_effects, implied_correlation

# A short period rarely shows the tail, so the others' spread counts as this many of its runs.
_BORROWED_RUNS = 30
# Past this squared coefficient of variation a few runs decide a mean, unless runs are very many.
_HEAVY_SPREAD, _ENOUGH_SHAPE = 6, 1000


def period_means(
    n: Floats, total: Floats, squares: Floats, panel: Panel, period: Ints
) -> tuple[Floats, Bools]:
    """The means, and whether each can be relied on. `period` numbers the runs of `panel`."""
    mean = total / n
    scale = np.where(mean > 0, mean, np.inf)
    own = np.maximum(squares / n / scale**2 - 1, 0)
    common = n @ own / max(n.sum() - len(n), 1)
    spread = np.maximum((n * own + _BORROWED_RUNS * common) / (n - 1 + _BORROWED_RUNS), own)
    spread *= _design_effects(panel, panel.score, period, len(n))
    # The mean of gamma scores has this interval, which leans upward as heavy tails need.
    shape = n / np.where((spread > 0) & (mean > 0), spread, np.nan)
    ends = mean[:, None] * shape[:, None] / gammaincinv(shape[:, None], 1 - LEVELS[1:]).clip(1e-100)
    reliable = (shape >= 1) & ((common < _HEAVY_SPREAD) | (shape > _ENOUGH_SHAPE))
    return np.column_stack([mean, np.where(shape[:, None] >= 1, ends, np.nan)]), reliable | (
        spread == 0
    )


def period_medians(panel: Panel, period: Ints, periods: int) -> Floats:
    """Medians of the panel's own runs, between order statistics; NaN where runs are too few."""
    n = np.bincount(period, minlength=periods)
    ordered = np.append(panel.score[np.lexsort((panel.score, period))], np.nan)
    middle = np.cumsum(n) - n + (n - 1) / 2

    def at(position: Floats) -> Floats:
        inside = np.abs(position - middle) <= (n - 1) / 2
        return ordered[np.where(inside, position, -1).astype(int)]

    median = (at(np.floor(middle)) + at(np.ceil(middle))) / 2
    overall = np.median(panel.score) if len(period) else 0.0
    own_runs = replace(panel, pair_weight=np.ones(len(period)))
    effect = _design_effects(own_runs, np.sign(panel.score - overall), period, periods)
    reach = Z_95 * np.sqrt(n * effect) / 2
    return np.column_stack(
        [median, at(np.floor(middle - reach + 0.25)), at(np.ceil(middle + reach - 0.25))]
    )


def _design_effects(panel: Panel, influence: Floats, period: Ints, periods: int) -> Floats:
    """From one correlation for all periods, as each has too few players to show its own.

    Centring `influence` on each period would hide the players who make up that period.
    """
    if panel.players in (1, len(period)):
        return np.ones(periods)
    correlation = implied_correlation(panel, panel.design_effect(influence[:, None]))
    return expected_design_effects(panel, correlation, period, periods)[:, 0]
