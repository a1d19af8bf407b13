"""The table `effects`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from runfit.analyses.effects import AVERAGE, EFFECTS, LEVEL, PLAYERS, RATIOS, Basis, Outcome
from runfit.analyses.effects.models import (
    Comparison,
    Model,
    allow_for_time,
    follows_failures,
    retries_bias_own_comparisons,
)
from runfit.analyses.effects.quits import quits_mislead
from runfit.analyses.effects.runs import Grouping, Runs, runs_of
from runfit.analyses.effects.series import cut_series
from runfit.arrays import Z_95, Bools, Floats
from runfit.inference.design import indicators
from runfit.inference.linear import Sums
from runfit.inference.multiplicity import holm
from runfit.inference.pooling import pool
from runfit.inference.sandwich import Estimates
from runfit.ordering import natural_order
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.tallies.streaks import StreakTallies
from runfit.verdicts import CLAIM_LEVEL, Status

_POWER = 0.8
_FREEDOM = 3  # with fewer degrees of it, one or two players decide a comparison
_OVERLAP = 10  # the usual limit on a variance inflation factor

_Bases = dict[Basis, dict[str, Comparison]]  # and then by grouping


@dataclass(frozen=True)
class _Sides:
    """What was recorded of each group (row 0) and of what it is set against (row 1)."""

    grouping: Grouping
    blocks: list[Sums]
    players: Floats
    in_both: Floats

    @classmethod
    def of(cls, grouping: Grouping, blocks: list[Sums]) -> "_Sides":
        players, in_both = np.zeros((2, len(grouping.labels))), np.zeros(len(grouping.labels))
        for block in blocks:
            member = indicators(block.codes[grouping.column], len(grouping.labels))
            played = (block.runs @ member > 0).astype(float)
            if grouping.baseline is None:
                other, both = played.sum(axis=1) > 0, played.sum(axis=1) > 1
            else:
                other = both = played @ np.eye(len(in_both))[grouping.baseline]
            players += np.broadcast_arrays(played.sum(axis=0), other.sum())
            in_both += both @ played
        if grouping.baseline is not None:
            in_both[grouping.baseline] = 0
        return cls(grouping, blocks, players, in_both)

    def total(self, by_cell: list[Floats]) -> Floats:
        column, size, baseline = self.grouping.column, len(self.in_both), self.grouping.baseline
        pairs = zip(self.blocks, by_cell, strict=True)
        own = np.sum([np.bincount(block.codes[column], each, size) for block, each in pairs], 0)
        return np.array([own, np.full(size, own.sum() if baseline is None else own[baseline])])

    @cached_property
    def n(self) -> Floats:
        return self.total([block.by_cell[0] for block in self.blocks])

    @property
    def enough_in_both(self) -> Bools:
        """Five players, who are a tenth of the smaller side; or a thousand in any case."""
        return self.in_both >= np.clip(self.players.min(axis=0) / 10, 5, 1000)


def estimate_effects(
    tallies: ScoreTallies | StreakTallies, baseline: Mapping[str, object] | None = None
) -> Tables:
    """Set each group against its grouping's `baseline`, such as {"build": "1.9"}.

    It is by default the one that the tallies were given, or else the group with most runs.
    """
    samples = runs_of(tallies, {**tallies.baseline, **(baseline or {})})
    # No name holds the runs as they came, so the memory of their exact times is freed.
    modelled = map(allow_for_time, filter(lambda runs: runs.blocks, samples))
    parts = [part for each in modelled for part in _compare(*cut_series(*each))]
    if not parts:
        return {"effects": EFFECTS.from_rows([])}
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return {"effects": _table(rows)}


def _compare(runs: Runs, model: Model) -> Iterator[dict[str, np.ndarray]]:
    # Risks come first, so that their sums and the other outcomes' are never held together.
    found = {Outcome.RISK: _compare_risks(runs, model)} if Outcome.RISK in runs.outcomes else {}
    summed = [runs.sums(block, runs.outcomes, model.factors) for block in runs.blocks]
    sides = [
        _Sides.of(each, [sums[runs.outcomes[0]] for sums in summed]) for each in runs.groupings
    ]
    crossed = runs.has_players and any(each.in_both.any() for each in sides)
    crossed = crossed and not retries_bias_own_comparisons(runs, model)
    for outcome in runs.outcomes:
        blocks = [sums[outcome] for sums in summed]
        bases = found.get(outcome) or _compare_means(runs, model, blocks, crossed=crossed)
        for each in sides:
            yield from _rows(runs, model, outcome, blocks, each, bases)


def _compare_means(runs: Runs, model: Model, blocks: list[Sums], *, crossed: bool) -> _Bases:
    ratio = model.ratio(runs, blocks[0])
    recorded = {g.name: Model([g], {}).linear(blocks, 0, ratio)[g.name] for g in runs.groupings}
    adjusted = model.linear(blocks, ratio)
    if Outcome.MADE in runs.outcomes and not runs.has_players:
        recorded, adjusted = map(_as_independent, (recorded, adjusted))
    within = model.linear(blocks, np.inf) if crossed else {}
    return dict(zip(Basis, (recorded, adjusted, within), strict=True))


def _compare_risks(runs: Runs, model: Model) -> _Bases:
    # Players are taken to differ in their risks as they do in their scores.
    ratio = model.ratio(runs, runs.sums(runs.blocks[0], [Outcome.SCORE], model.factors)["score"])
    recorded = {g.name: Model([g], {}).risk(runs, 0, ratio)[g.name] for g in runs.groupings}
    alone = len(model.factors) == 1 and not model.large
    adjusted = recorded if alone else model.risk(runs, ratio)
    within = model.risk(runs, np.inf) if runs.has_players else {}
    return dict(zip(Basis, (recorded, adjusted, within), strict=True))


def _as_independent(found: dict[str, Comparison]) -> dict[str, Comparison]:
    """Where one row of counts makes a group, there is only the scatter of its attempts to go by."""
    for each in (comparison.estimates for comparison in found.values()):
        alone = np.isnan(each.by_player)
        each.by_player[alone], each.freedom[alone] = 0, np.inf
    return found


def _rows(
    runs: Runs,
    model: Model,
    outcome: Outcome,
    blocks: list[Sums],
    sides: _Sides,
    found: _Bases,
) -> Iterator[dict[str, np.ndarray]]:
    """A grouping's rows for each basis, with ratios still on the log scale."""
    grouping, n, totals = sides.grouping, sides.n, sides.total([b.by_cell[1] for b in blocks])
    recorded = totals / np.where(n > 0, n, np.nan)
    described: dict[str, Any] = {
        "group": grouping.labels,
        "players_in_both": sides.in_both,
        **dict(zip(("n", "versus_n"), n, strict=True)),
        **dict(zip(("group_players", "versus_players"), sides.players, strict=True)),
        **dict(zip(("events", "versus_events"), totals.round(), strict=True)),
    }
    if outcome == Outcome.SCORE:
        recorded = np.maximum(np.exp(recorded) - runs.half_step, 0)
        described |= dict.fromkeys(("events", "versus_events"), np.nan)
    described |= dict(zip(("recorded", "versus_recorded"), recorded, strict=True))
    numbers = {label: number for number, label in enumerate(grouping.labels)}
    order = [numbers[label] for label in natural_order(numbers)]
    order = [number for number in order if n[0, number] and number != grouping.baseline]
    everyone = sides.players[1]
    if grouping.baseline is not None:
        everyone = sides.players.sum(axis=0) - sides.in_both

    unknown = Comparison(Estimates(*np.full((4, len(numbers)), np.nan)), {})
    plain = found[Basis.RECORDED][grouping.name]
    within = found[Basis.SAME_PLAYER].get(grouping.name, unknown).estimates
    by_player = sides.enough_in_both & np.isfinite(within.p_value) & (within.freedom >= _FREEDOM)
    leads = runs.by_risk == (outcome == Outcome.RISK) or outcome not in RATIOS
    late = follows_failures(runs, grouping) & (sides.in_both > 0)
    for basis in list(Basis) if runs.has_players else [Basis.RECORDED, Basis.ADJUSTED]:
        same = basis == Basis.SAME_PLAYER
        comparison = found[basis].get(grouping.name, unknown)
        status = _status(runs, sides, comparison, plain, same=same)
        explained = _explanation(sides, comparison, plain)
        status = np.where(late & (basis != Basis.RECORDED), Status.AFTER_FAILURES, status)
        if outcome == Outcome.RISK and basis == Basis.ADJUSTED:
            selective = quits_mislead(runs, grouping, comparison.estimates) & (status == Status.OK)
            status = np.where(selective, Status.SELECTIVE_QUITS, status)
        if (status == Status.OVERLAP).any():
            explained = np.where(
                status == Status.OVERLAP, _closest(runs, model, grouping), explained
            )
        rows: dict[str, Any] = {
            "outcome": str(outcome),
            "basis": str(basis),
            "grouping": grouping.name,
            "versus": AVERAGE if grouping.baseline is None else grouping.labels[grouping.baseline],
            "players": sides.in_both if same else everyone,
            "headline": (by_player == same) & leads & (basis != Basis.RECORDED),
            "status": status,
            "allows_for": " ".join(model.curves),
            "explained_by": explained,
            "choices": grouping.choices,
        }
        rows |= described | _figures(sides, comparison.estimates, status, basis)
        if basis == Basis.RECORDED:
            rows |= {"allows_for": "", "explained_by": ""}
        if not runs.has_players:
            rows |= {name: np.nan for name in rows if "players" in name}
        yield {name: np.broadcast_to(values, len(numbers))[order] for name, values in rows.items()}


def _status(
    runs: Runs, sides: _Sides, comparison: Comparison, plain: Comparison, *, same: bool
) -> np.ndarray:
    estimates, recorded = comparison.estimates, plain.estimates
    inflated = (estimates.by_model > _OVERLAP * recorded.error**2) & (estimates.p_value > 0.05)
    reasons = [
        (same & (sides.in_both == 0), Status.NOTHING_TO_COMPARE),
        (sides.n.min(axis=0) < 2 - runs.has_players, Status.TOO_FEW_RUNS),
        (runs.has_players & (sides.players.min(axis=0) == 1), Status.ONE_PLAYER),
        (same & (sides.in_both == 1), Status.ONE_PLAYER),
        (np.isnan(recorded.p_value), Status.TOO_FEW_RUNS),
        (np.isnan(estimates.p_value) & same, Status.UNDETERMINED),
        (np.isnan(estimates.p_value) | (inflated & (not same)), Status.OVERLAP),
    ]
    return np.select([when for when, _ in reasons], [why for _, why in reasons], Status.OK)


def _figures(
    sides: _Sides, estimates: Estimates, status: np.ndarray, basis: Basis
) -> dict[str, Floats]:
    known = np.isin(status, [Status.OK, Status.OVERLAP]) & np.isfinite(estimates.p_value)
    averaged = sides.grouping.baseline is None
    rest = 1 - sides.n[0] / sides.n[1] if averaged else 1  # the average includes the group itself
    estimate, margin = estimates.estimate * rest, estimates.margin * rest
    figures = {"lower": estimate - margin, "upper": estimate + margin, "p_value": estimates.p_value}
    figures |= {"error": estimates.error * rest, "freedom": estimates.freedom}
    figures = {name: np.where(known, values, np.nan) for name, values in figures.items()}
    if averaged and basis != Basis.RECORDED:
        # Efron and Morris's (1972) limited translation, so that an odd group still stands apart.
        own, error = estimate[known], margin[known] / Z_95
        estimate[known] = pool(own, error**2)[0].clip(own - error, own + error)
        estimate[~known] = np.nan
    return figures | {"estimate": np.where(status == Status.NOTHING_TO_COMPARE, np.nan, estimate)}


def _explanation(sides: _Sides, comparison: Comparison, plain: Comparison) -> np.ndarray:
    """The largest part of the gap from the recorded figure, split as by Gelbach (2016)."""
    gap = np.nan_to_num(plain.estimates.estimate - comparison.estimates.estimate)
    parts, n = {}, np.maximum(sides.n, 1)
    for name, part in comparison.parts.items():
        added = [block.by_cell[0] * part[block.codes[name], 0] for block in sides.blocks]
        parts[name.removeprefix("by:")] = np.subtract(*sides.total(added) / n)
    parts[PLAYERS] = gap - sum(parts.values())
    return np.array(list(parts))[np.argmax(np.sign(gap) * np.array(list(parts.values())), axis=0)]


def _closest(runs: Runs, model: Model, grouping: Grouping) -> str:
    """The factor from which a run's group is guessed best."""

    def guessed(name: str) -> int:
        counts = runs.blocks[0].group_by(name, grouping.column).len()
        return int(counts.group_by(name).agg(pl.max("len"))["len"].sum())

    others = [each.column for each in runs.groupings if each is not grouping]
    others += [*model.curves, *[LEVEL] * bool(runs.levels)]
    return max(others, key=guessed, default=PLAYERS).removeprefix("by:")


def _table(rows: dict[str, np.ndarray]) -> pl.DataFrame:
    """Allow for the number of headlines, and bring each figure to its outcome's scale."""
    tested, freedom = rows["headline"] & np.isfinite(rows["p_value"]), rows["freedom"]
    rows["p_adjusted"] = holm(np.where(tested, rows["p_value"] * rows["choices"], np.nan))
    level = CLAIM_LEVEL / rows["choices"] / max(tested.sum(), 1)
    needed = stdtrit(freedom, 1 - level / 2) + stdtrit(freedom, _POWER)
    rows["detectable"] = needed * rows["error"]
    figures = pl.col("estimate", "lower", "upper", "detectable")
    is_ratio = pl.col("outcome").is_in(RATIOS)
    table = pl.DataFrame(rows, nan_to_null=True).with_columns(
        pl.col("allows_for", "explained_by").replace("", None),
        pl.when(is_ratio).then(figures.exp()).otherwise(figures.clip(-1, 1)),
    )
    return EFFECTS.from_frames([table])
