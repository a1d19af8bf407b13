"""The models that compare groups, and the choice of what else they allow for."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from numpy.polynomial.legendre import legvander

from runfit.analyses.effects import CALENDAR, LEVEL, PACE, PRACTICE, WEEKDAY, Outcome
from runfit.analyses.effects.pace import PACES, with_pace
from runfit.analyses.effects.runs import Grouping, Runs, cells_of
from runfit.arrays import Bools, Floats, Ints
from runfit.inference.cox import RiskSets, fit_cox
from runfit.inference.design import Design
from runfit.inference.linear import LinearFit, Sums, fit_linear, variance_ratio
from runfit.inference.sandwich import Estimates
from runfit.verdicts import CLAIM_LEVEL

_HIGHEST_DEGREE = {PRACTICE: 3, CALENDAR: 6, WEEKDAY: 6}
_TIME_QUANTILES = np.linspace(0.005, 0.995, 64)


@dataclass(frozen=True)
class Comparison:
    """An entry for each of a grouping's labels; ratios are on the log scale."""

    estimates: Estimates
    parts: Mapping[str, Floats]  # what each value of each other factor adds to the outcome


@dataclass(frozen=True)
class Model:
    groupings: list[Grouping]
    curves: Mapping[str, Floats]  # the columns for each step of PRACTICE, CALENDAR and so on
    levels: int = 0

    @property
    def design(self) -> Design:
        terms = {
            each.column: np.delete(np.eye(len(each.labels)), each.baseline, axis=1)
            for each in self.groupings
            if each.baseline is not None
        }
        return Design.of({**terms, **self.curves})

    @property
    def factors(self) -> list[str]:
        return [*self.design.tables, *self.absorbed()]

    @property
    def large(self) -> list[Grouping]:
        return [each for each in self.groupings if each.baseline is None]

    def absorbed(self, but: Grouping | None = None) -> dict[str, int]:
        sizes = {each.column: len(each.labels) for each in self.large if each is not but}
        return sizes | ({LEVEL: self.levels} if self.levels else {})

    def linear(
        self, blocks: list[Sums], ratio: float, ignored_ratio: float = 0.0
    ) -> dict[str, Comparison]:
        found = {}
        if len(self.large) < len(self.groupings):
            fit = fit_linear(blocks, self.design, ratio, self.absorbed())
            found = self._by_grouping(fit.coefficients(ignored_ratio), fit.fitted)
        for each in self.large:
            fit = fit_linear(blocks, self.design, ratio, self.absorbed(but=each))
            estimates = fit.against_the_rest(each.column, len(each.labels))
            found[each.name] = Comparison(estimates, fit.fitted.tables)
        return found

    def risk(self, runs: Runs, ratio: float, ignored_ratio: float = 0.0) -> dict[str, Comparison]:
        def blocks(*strata: str) -> list[Callable[[], RiskSets]]:
            strata = ("player",) * (ratio == np.inf) + strata
            return [partial(_risk_sets, each, self.factors, strata) for each in runs.blocks]

        found = {}
        if len(self.large) < len(self.groupings):
            fit = fit_cox(blocks(*self.absorbed()), self.design, ratio or ignored_ratio)
            slopes = self.design @ np.nan_to_num(fit.coefficients.estimate)[:, None]
            found = self._by_grouping(fit.coefficients, slopes)
        excess = fit_cox(blocks(), self.design, ratio).excess if self.large else []
        for each in self.large:
            linear = fit_linear(excess, self.design, ratio, self.absorbed(but=each))
            found[each.name] = Comparison(_risk_against_the_rest(linear, each), {})
        return found

    def _by_grouping(self, coefficients: Estimates, fitted: Design) -> dict[str, Comparison]:
        found, rest = {}, np.array(astuple(coefficients))
        for each in self.groupings:
            if each.baseline is not None:
                own, rest = np.hsplit(rest, [len(each.labels) - 1])
                estimates = Estimates(*np.insert(own, each.baseline, np.nan, axis=1))
                parts = {name: t for name, t in fitted.tables.items() if name != each.column}
                found[each.name] = Comparison(estimates, parts)
        return found

    def ratio(self, runs: Runs, sample: Sums) -> float:
        return variance_ratio(sample, self.design, self.absorbed()) if runs.has_players else 0.0


def _risk_against_the_rest(excess: LinearFit, grouping: Grouping) -> Estimates:
    """The log of each group's observed over expected deaths, less that of the other runs."""
    column, size, blocks = grouping.column, len(grouping.labels), excess.blocks
    found = replace(excess, scatter=1.0).against_the_rest(column, size)
    deaths, share, rate = 1 / found.by_model, np.zeros(size), 1.0
    if excess.ratio == np.inf:  # the group's share of its own players' expected deaths
        share = 1 - deaths / sum(np.bincount(b.codes[column], b.by_cell[0], size) for b in blocks)
    elif excess.ratio:  # weights by player favour those who die early, in every group
        expected, beyond = np.sum([b.by_player @ b.discount(excess.ratio) for b in blocks], 0)
        rate += beyond / (expected or 1)
    # Half a death is added to each side, so that neither is zero.
    own, other = deaths * (1 + found.estimate / rate * np.array([1 - share, -share])).clip(0) + 0.5
    by_model = (1 - share) / own + share / other
    by_player = found.by_player * (deaths * by_model / rate) ** 2
    return Estimates(np.log(own / other), by_player, by_model, found.freedom)


def _risk_sets(block: pl.DataFrame, factors: list[str], strata: tuple[str, ...]) -> RiskSets:
    stratum = np.zeros(block.height, np.int64)
    for name in strata:
        stratum = stratum * (block[name].to_numpy().max().item() + 1) + block[name].to_numpy()
    if strata:
        # NumPy sorts the narrowest integers by counting.
        order = np.argsort(stratum.astype(np.min_scalar_type(stratum.max())), kind="stable")
        block, stratum = block[order], stratum[order]
    score, died = block[Outcome.SCORE].to_numpy(), block[Outcome.RISK].to_numpy()
    return RiskSets(cells_of(block, factors), stratum, score, died)


def allow_for_time(runs: Runs) -> tuple[Runs, Model]:
    """The model, with curves for practice, calendar and weekday where a grouping moves with them.

    Those columns of the runs become steps along the curves. The first block decides.
    """
    plain, sample = Model(runs.groupings, {}, runs.levels), runs.blocks[0]
    # A polynomial's degree may grow as the fifth root of the sample's size.
    degree = max(round(sum(map(len, runs.blocks)) ** 0.2) - 2, 2)
    curves = {}
    for name, highest in _HIGHEST_DEGREE.items():
        if name not in sample or sample[name].drop_nulls().n_unique() < 2:
            continue
        known = sample[name].drop_nulls().to_numpy()
        ends = np.unique(np.quantile(known, _TIME_QUANTILES, method="nearest"))
        stepped = _in_steps(sample, name, ends)
        views, most = [stepped], min(len(ends) // 3, degree, highest)
        if name == WEEKDAY:  # a cycle, which it takes three weeks to tell from the calendar
            angle, most = pl.col(name) * (2 * np.pi / 7), len(ends) - 1
            weeks = np.ptp(sample[CALENDAR].drop_nulls().to_numpy()) // 7
            views = [stepped.with_columns(wave) for wave in (angle.sin(), angle.cos()) if weeks > 2]
        if len(ends) < 2 or not any(_moves_with_groups(runs, plain, each, name) for each in views):
            continue
        place = np.log(ends) if name == PRACTICE else ends
        place = 2 * (place - place[0]) / np.ptp(place) - 1
        curve = legvander(place, max(most, 1))[:, 1:]
        if any(block[name].has_nulls() for block in runs.blocks):
            curve = np.pad(curve, (0, 1))
            curve[-1, -1] = 1  # runs without a time get a step and a column of their own
        if CALENDAR in sample or _shows_practice(runs, plain, stepped, curve[:, :1]):
            curves[name] = curve
            runs = replace(runs, blocks=[_in_steps(block, name, ends) for block in runs.blocks])
    learners = runs.groupings if PRACTICE in curves and runs.has_players else []
    if chosen := [each.column for each in learners if _chosen(runs, each, sample)]:
        runs = replace(runs, blocks=with_pace(runs.blocks, chosen, curves[PRACTICE][:, 0]))
        curves[PACE] = PACES[:, None]
    return runs, replace(plain, curves=curves)


def _chosen(runs: Runs, grouping: Grouping, sample: pl.DataFrame) -> bool:
    """Whether players move to some group as they go on, and not all on the same day."""
    if CALENDAR in sample:
        column, runs_in = pl.col(grouping.column), pl.len().cast(float)
        mixed = 1 - pl.len().over(column, CALENDAR) / runs_in.over(CALENDAR)
        if sample.select(10 * mixed.mean() < 1 - (pl.len().over(column) / runs_in).mean()).item():
            return False
    return _moves_with_groups(runs, Model([grouping], {}), runs.blocks[0], PRACTICE, np.inf)


def _in_steps(block: pl.DataFrame, name: str, ends: Ints) -> pl.DataFrame:
    steps = pl.Series(name, np.searchsorted(ends, np.arange(ends[0], ends[-1] + 1)), pl.UInt8)
    place = block[name].clip(ends[0], ends[-1]) - ends[0]
    return block.with_columns(steps.gather(place).fill_null(len(ends)))


def retries_bias_own_comparisons(runs: Runs, model: Model) -> bool:
    """Where players meet the groups in turn on their way through levels, with no calendar to tell.

    A record then ends by its own results, which biases fixed effects (Nickell, 1981).
    """
    if not runs.levels or CALENDAR in model.curves:
        return False
    return _moves_with_groups(runs, Model(runs.groupings, {}), runs.blocks[0], LEVEL, np.inf)


def follows_failures(runs: Runs, grouping: Grouping) -> Bools:
    """Groups, such as a booster, that players mostly turn to midway through a level."""
    if not runs.levels:
        return np.zeros(len(grouping.labels), bool)
    entries = runs.blocks[0].unique(["player", LEVEL, grouping.column], maintain_order=True)
    first = entries.select(pl.struct("player", LEVEL).is_first_distinct()).to_series().to_numpy()
    return np.bincount(entries[grouping.column], first - 0.5, len(grouping.labels)) < 0


def _moves_with_groups(
    runs: Runs, model: Model, sample: pl.DataFrame, name: str, ratio: float | None = None
) -> bool:
    """Whether some group's runs come earlier or later than chance explains."""
    sums = runs.sums(sample, [name], model.factors)[name]
    compared = model.linear([sums], ratio or model.ratio(runs, sums))
    found = [each.estimates for each in compared.values()]
    level = CLAIM_LEVEL / sum(len(each.estimate) - 1 for each in found)
    return any(
        ((each.p_value <= level) | (np.isnan(each.by_model) & (abs(each.estimate) > 0.5))).any()
        for each in found
    )


def _shows_practice(runs: Runs, model: Model, sample: pl.DataFrame, slope: Floats) -> bool:
    """Without times, a file's order need not be that of play, so its scores must bear that out."""
    (sums,) = runs.sums(sample, runs.outcomes[:1], [*model.factors, PRACTICE]).values()
    design = replace(model, curves={PRACTICE: slope}).design
    fit = fit_linear([sums], design, np.inf if runs.has_players else 0, model.absorbed())
    return bool(fit.coefficients().p_value[-2] <= 0.05)
