"""How far runs get, where the risk is high, and which causes take their toll where."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from runfit.analyses.course import HAZARD, INCIDENCE, SPIKES, SURVIVAL
from runfit.analyses.course.hazard import Course, estimate_hazard
from runfit.analyses.course.spikes import (
    Spike,
    copies_as_players,
    find_spikes,
    is_a_groups_usual_score,
)
from runfit.arrays import Floats, Ints
from runfit.inference.panel import Panel
from runfit.inference.survival import Survival, cumulative_incidence, kaplan_meier
from runfit.inference.tally import Tally
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies

# The curves of one grouping are thinned to about this many rows; the rows kept stay exact.
MOST_ROWS = 250_000

_Curves = Mapping[str, Mapping[str, Floats | Ints]]


def trace_difficulty(tallies: ScoreTallies) -> Tables:
    """The tables `survival`, `incidence`, `hazard` and `spikes`.

    Where lower is better a run's end is no death, and all but the first are empty.
    """
    survival, trace = [], _still_unfinished if tallies.lower_is_better else kaplan_meier
    for by in [ALL, *tallies.groupings]:
        curves = {name: vars(trace(runs, panel)) for name, runs, panel in _groups(tallies, by)}
        survival.append(_rows(_thinned(curves)).with_columns(grouping=pl.lit(by)))
    tables = {"survival": SURVIVAL.from_frames(survival)}
    if tallies.lower_is_better:
        return tables | {table.name: table.from_rows([]) for table in (INCIDENCE, HAZARD, SPIKES)}

    usual = tallies.without_suspects()
    course = Course.of(usual.overall())
    spikes = find_spikes(course, usual.panel(), copies_as_players(usual))
    spikes = [each for each in spikes if not is_a_groups_usual_score(usual, course, each)]
    hazard = []
    # Runs picked by how they ended have no risk to speak of.
    for by in [ALL, *(name for name in tallies.groupings if name != tallies.cause)]:
        apart = [spike.cells[1:3] for spike in spikes if by == ALL]
        curves = {
            group: vars(estimate_hazard(Course.of(tally), panel, apart))
            for group, tally, panel in _groups(usual, by)
        }
        hazard.append(_rows(curves).with_columns(grouping=pl.lit(by)))
    causes = tallies.by_group(tallies.cause) if tallies.cause else {}
    return tables | {
        "incidence": INCIDENCE.from_frames(_incidence(tallies.overall(), causes)),
        "hazard": HAZARD.from_frames(hazard),
        "spikes": SPIKES.from_rows(_spike_row(spike, course, causes) for spike in spikes),
    }


def _still_unfinished(tally: Tally, panel: Panel | None) -> Survival:
    """An abandoned run never finishes, so it outlasts all the others."""
    last = np.zeros_like(tally.censored)
    last[-1] = tally.censored.sum()
    if panel is not None:
        panel = replace(panel, score=np.where(panel.censored, np.inf, panel.score))
    counts = tally.counts - tally.censored + last
    return kaplan_meier(replace(tally, counts=counts, censored=last), panel)


def _groups(tallies: ScoreTallies, grouping: str) -> list[tuple[str, Tally, Panel | None]]:
    panels = tallies.panels(grouping) if tallies.has_players else {}
    return [(name, tally, panels.get(name)) for name, tally in tallies.by_group(grouping).items()]


def _rows(curves: _Curves) -> pl.DataFrame:
    names = next(iter(curves.values()))
    columns = {name: np.concatenate([curve[name] for curve in curves.values()]) for name in names}
    owner = np.repeat(np.arange(len(curves)), [len(curve["estimate"]) for curve in curves.values()])
    return pl.DataFrame(columns).with_columns(group=pl.Series(list(curves)).gather(owner))


def _thinned(curves: _Curves) -> _Curves:
    """Where rows are too many, keep each curve's first, last, and one per equal step it moves."""
    if sum(len(curve["estimate"]) for curve in curves.values()) <= MOST_ROWS:
        return curves
    steps = MOST_ROWS // len(curves)

    def thin(curve: Mapping[str, Floats | Ints]) -> Mapping[str, Floats | Ints]:
        if len(curve["estimate"]) <= steps:
            return curve
        moved = np.abs(curve["estimate"] - curve["estimate"][0])
        kept = np.unique(np.searchsorted(moved, np.linspace(0, moved[-1], steps)))
        return {name: column[kept] for name, column in curve.items()}

    return {label: thin(curve) for label, curve in curves.items()}


def _incidence(overall: Tally, causes: dict[str, Tally]) -> list[pl.DataFrame]:
    found = zip(causes, cumulative_incidence(overall, list(causes.values())), strict=True)
    curves = {cause: {"score": x, "estimate": chance} for cause, (x, chance) in found if len(x)}
    if not curves:
        return []
    rows = _rows(_thinned(curves)).rename({"group": "cause"})
    # Every curve is carried to the last death, where all can be read side by side.
    ends = rows.unique("cause", keep="last").with_columns(pl.col("score").max())
    return [pl.concat([rows, ends]).unique(["cause", "score"]).sort("cause", "score")]


def _spike_row(spike: Spike, course: Course, causes: dict[str, Tally]) -> tuple[object, ...]:
    bounds = np.append(course.values, np.inf)[list(spike.cells)]
    tolls = []
    for cause, tally in causes.items():
        so_far = np.append(0, np.cumsum(tally.counts - tally.censored - tally.won))
        before, inside, after = np.diff(so_far[np.searchsorted(tally.values, bounds)])
        # The cause behind a spike adds most to it; it need not be the most common there.
        tolls.append((inside - (before + after) * spike.exposure_ratio, cause, int(inside)))
    _, *culprit = max(tolls, default=(0, None, None))
    start, end = course.values[[spike.cells[1], spike.cells[2] - 1]]
    counted = (spike.reached, spike.deaths, spike.expected)
    return (start, end, *counted, *vars(spike.ratio).values(), spike.p_value, *culprit)
