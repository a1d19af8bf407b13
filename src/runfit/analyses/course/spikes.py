"""Narrow stretches where the risk of dying is well above that on both sides.

This is a Poisson scan statistic (Kulldorff, 1997) with each side in turn as the control. A risk
that only rises, or only falls, has no such stretch, however many runs there are.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import betaincinv, ndtr

from runfit.analyses.course.hazard import Course
from runfit.analyses.course.stretches import Stretches, narrow_stretches
from runfit.arrays import LEVELS, Z_95, Bools, Interval
from runfit.inference.panel import Panel
from runfit.tallies.scores import ScoreTallies, label_column
from runfit.verdicts import CLAIM_LEVEL

MOST_SPIKES = 20
# The gentle top of a smooth curve is no spike: risk must be surely this many times either side's.
LEAST_RATIO = 1.5
_MOST_BOSSES = 5  # pile-ups that may hold any share of the deaths without being a grid
_MOST_FLOORS = 100  # a course of so few steps counts floors, and has no finer grid


@dataclass(frozen=True)
class Spike:
    # Cells of the course: where the side before begins, the stretch's first, one past its last,
    # and one past the side after.
    cells: tuple[int, int, int, int]
    reached: int
    deaths: int
    exposure_ratio: float  # the stretch's exposure over that of the two sides
    expected: float  # deaths at the risk of the two sides
    ratio: Interval
    p_value: float  # allows for every stretch that was tried


def find_spikes(course: Course, panel: Panel, copies: Panel | None = None) -> list[Spike]:
    """The clearest spikes, in order of score. `copies` is from `copies_as_players`."""
    found = narrow_stretches(course)
    found = found[found.z() >= Z_95]
    found = found[found.width >= 4 * _grid_step(course, found.apart())]
    found = found[_is_spike(found)].apart()
    spikes = []
    # A spike that is a few players' habit takes a turn too, so turns are limited.
    for row in range(min(len(found), 2 * MOST_SPIKES)):
        stretch = found[row : row + 1]
        effect = _design_effect(copies or panel, course, stretch)
        if _is_spike(stretch, effect).item() and not _ends_only_the_weak(panel, course, stretch):
            spikes.append(_describe(course, stretch, effect))
    return sorted(spikes[:MOST_SPIKES], key=lambda spike: spike.cells[1])


def _is_spike(found: Stretches, design_effect: float = 1.0) -> Bools:
    significant = ndtr(-found.z(1, design_effect)) * found.tries <= CLAIM_LEVEL
    return significant & (found.z(LEAST_RATIO, design_effect) >= Z_95)


def _grid_step(course: Course, bumps: Stretches) -> float:
    """The spacing of a grid that the scores keep to, give or take some jitter; else 0.

    It shows as many small pile-ups that hold a third of the deaths, the few largest aside.
    """
    deaths = np.sort(bumps.deaths[:, 1])[::-1]
    rest = course.deaths_before[-1] - deaths[:_MOST_BOSSES].sum()
    floors = np.ptp(course.values) <= _MOST_FLOORS * (course.upper[-1] - course.lower[-1])
    if floors or len(bumps) < 2 * _MOST_BOSSES or 3 * deaths[_MOST_BOSSES:].sum() < rest:
        return 0.0
    return float(np.median(np.diff(np.sort(course.values[bumps.cells[:, 1]]))))


def copies_as_players(tallies: ScoreTallies) -> Panel:
    """Where no players tell runs apart, a row that repeats the one above is taken for its copy.

    That is unless the file is in order of score or cause, which puts honest ties together.
    """
    panel, rows = tallies.panel(), tallies.sample
    change = np.diff(panel.score)
    ordered = 10 * min(np.sum(change > 0), np.sum(change < 0)) <= np.count_nonzero(change)
    if tallies.cause:
        cause = rows[label_column(tallies.cause)]
        ordered |= 1 < cause.n_unique() == len(cause.rle())
    if panel.has_repeats or ordered:
        return panel
    row = pl.struct("score", "^(day|by:.*)$").rle_id().cast(pl.Int64)
    return replace(panel, player=rows.select(row).to_series().to_numpy())


def _deaths(panel: Panel, course: Course, first: int, stop: int) -> Bools:
    within = (panel.score >= course.lower[first]) & (panel.score <= course.upper[stop - 1])
    return within & ~(panel.censored | panel.won)


def _design_effect(panel: Panel, course: Course, stretch: Stretches) -> float:
    """That of the deaths in the stretch, less those which the risk on both sides would give."""
    (before, first, stop, after), exposure = stretch.cells[0], stretch.exposure[0]
    inside, near = _deaths(panel, course, first, stop), _deaths(panel, course, before, after)
    # Taking the sample's own share instead would hide a player who supplies all these deaths.
    return float(panel.design_effect(inside - near * exposure[1] / exposure.sum()))


def _ends_only_the_weak(panel: Panel, course: Course, stretch: Stretches) -> bool:
    """Whether players who ever get well past it all but never die there.

    Then the stretch is only the usual score of a second, weaker crowd.
    """
    _, first, stop, _ = stretch.cells[0]
    past = panel.score > course.upper[stop - 1] + stretch.bend[0]
    arrived, died = panel.score >= course.lower[first], _deaths(panel, course, first, stop)
    able = arrived & (np.bincount(panel.player, past)[panel.player] > past)  # in another run
    expected = able.sum() * died.sum() / max(arrived.sum(), 1)
    return bool(expected >= 20 and np.sum(able & died) < expected / 10)


def is_a_groups_usual_score(tallies: ScoreTallies, course: Course, spike: Spike) -> bool:
    """Whether one group has nearly all its deaths, and no spike there of its own."""
    first, last = course.values[[spike.cells[1], spike.cells[2] - 1]]
    died = (pl.col("runs") - pl.col("censored") - pl.col("won")).sum().alias("died")
    inside = tallies.counts.filter(pl.col("score").is_between(first, last))
    for grouping in (name for name in tallies.groupings if name != tallies.cause):
        deaths = inside.filter(grouping=grouping).group_by("group").agg(died)
        for group in deaths.filter(pl.col("died") >= 0.9 * spike.deaths)["group"]:
            own = Course.of(tallies.by_group(grouping)[group])
            found = (each.cells for each in find_spikes(own, tallies.panels(grouping)[group]))
            if not any(
                own.values[a] <= last and own.values[b - 1] >= first for _, a, b, _ in found
            ):
                return True
    return False


def _describe(course: Course, stretch: Stretches, effect: float) -> Spike:
    cells, deaths, exposure = stretch.cells[0], stretch.deaths[0], stretch.exposure[0]
    beside, exposure_ratio = deaths[::2].sum(), exposure[1] / exposure[::2].sum()
    # Jeffreys' prior keeps the ratio finite when no run died on either side.
    share = betaincinv(beside / effect + 0.5, deaths[1] / effect + 0.5, 1 - LEVELS)
    return Spike(
        cells=tuple(cells.tolist()),
        reached=int(course.reached[cells[1]]),
        deaths=int(deaths[1]),
        exposure_ratio=float(exposure_ratio),
        expected=float(beside * exposure_ratio),
        ratio=Interval(*((1 / share - 1) / exposure_ratio).tolist()),
        p_value=(ndtr(-stretch.z(1, effect)) * stretch.tries).item(),
    )
