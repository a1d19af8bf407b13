"""How far runs get, where the risk is high, and which causes take their toll where."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from runfit.analyses.course.hazard import Course, estimate_hazard
from runfit.analyses.course.spikes import Spike, find_spikes
from runfit.analyses.frames import INTERVAL, Row, stack, table_of
from runfit.arrays import Floats, Ints
from runfit.inference.survival import cumulative_incidence, kaplan_meier
from runfit.inference.tally import Tally
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.verdicts import CLAIM_LEVEL

# The curves of one grouping are thinned to about this many rows; the rows kept stay exact.
MOST_ROWS = 250_000

_GROUP = {"grouping": str, "group": str}
_SURVIVAL = pl.Schema({**_GROUP, "score": float, **INTERVAL, "at_risk": int})
_HAZARD = pl.Schema({**_GROUP, "start": float, "end": float, "deaths": int, **INTERVAL})
_INCIDENCE = pl.Schema({"cause": str, "score": float, "estimate": float})
_SPIKES = {
    "start": float,
    "end": float,
    "at_risk": int,
    "deaths": int,
    "expected": float,
    **INTERVAL,
    "p_value": float,
    "cause": str,
    "cause_deaths": int,
}

_Curves = Mapping[str, Mapping[str, Floats | Ints]]


def trace_difficulty(tallies: ScoreTallies) -> Tables:
    """The tables `survival`, `incidence`, `hazard` and `spikes`."""
    overall = tallies.overall()
    causes = tallies.by_group(tallies.cause) if tallies.cause else {}
    course = Course.of(overall)
    panel = tallies.panel()
    repeats = panel.has_repeats
    spikes = find_spikes(course, CLAIM_LEVEL, panel if repeats else None)

    survival, hazard = [], []
    for grouping in [ALL, *tallies.groupings]:
        groups = causes if grouping == tallies.cause else tallies.by_group(grouping)
        panels = {ALL: panel} if grouping == ALL else tallies.panels(grouping) if repeats else {}
        curves = {
            group: vars(kaplan_meier(tally, panels[group] if repeats else None))
            for group, tally in groups.items()
        }
        survival.append(_rows(_thinned(curves)).with_columns(grouping=pl.lit(grouping)))
        # Runs picked by how they ended have no risk to speak of.
        if grouping != tallies.cause:
            apart = [spike.cells[1:3] for spike in spikes if grouping == ALL]
            curves = {
                group: vars(
                    estimate_hazard(Course.of(tally), panels[group] if repeats else None, apart)
                )
                for group, tally in groups.items()
            }
            hazard.append(_rows(curves).with_columns(grouping=pl.lit(grouping)))
    return {
        "survival": stack(_SURVIVAL, survival),
        "incidence": stack(_INCIDENCE, _incidence(overall, causes)),
        "hazard": stack(_HAZARD, hazard),
        "spikes": table_of(_SPIKES, _spike_rows(spikes, course, causes)),
    }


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


def _spike_rows(spikes: list[Spike], course: Course, causes: dict[str, Tally]) -> list[Row]:
    if not spikes:
        return []
    cells = np.array([spike.cells for spike in spikes])
    bounds = np.append(course.values, np.inf)[cells]
    deaths = np.zeros((len(causes), len(spikes), 3), dtype=np.int64)
    for counts, tally in zip(deaths, causes.values(), strict=True):
        so_far = np.append(0, np.cumsum(tally.counts - tally.censored - tally.won))
        counts[:] = np.diff(so_far[np.searchsorted(tally.values, bounds)])
    rows = []
    for spike, (before, inside, after) in zip(spikes, deaths.transpose(1, 2, 0), strict=True):
        culprit: Row = (None, None)
        if causes:
            # The cause behind a spike adds most to it; it need not be the most common there.
            worst = np.argmax(inside - (before + after) * spike.exposure_ratio)
            culprit = (list(causes)[worst], int(inside[worst]))
        start, end = course.values[[spike.cells[1], spike.cells[2] - 1]]
        counted = (spike.reached, spike.deaths, spike.expected)
        rows.append((start, end, *counted, *vars(spike.ratio).values(), spike.p_value, *culprit))
    return rows
