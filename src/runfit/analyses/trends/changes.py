"""Steps and drift in scores, wins and causes, which practice and the crowd do not explain."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import stdtrit

from runfit.analyses.practice.history import History, Term, linear_spline, regress
from runfit.analyses.trends.timeline import Curve, Timeline
from runfit.arrays import Floats, Ints
from runfit.inference.sandwich import Estimates
from runfit.verdicts import CLAIM_LEVEL

Row = tuple[object, ...]

_MOST_DAYS = 400  # past this, the earlier ones are taken several at a time
_FEWEST_TESTED = 20  # runs of a cause, or wins
_COHORTS = 10
_DATE_DEVIANCE = 7.35  # bounds a 95% confidence set for a step's date (Siegmund, 1988)
_NEGLIGIBLE = 0.05  # standard deviations, over the whole span


@dataclass(frozen=True)
class Quantity:
    name: str
    cause: str | None
    recorded: Floats  # NaN for the runs that it does not apply to
    values: Floats  # what the model is fitted to

    def level(self, runs: Ints) -> float:
        return float((np.nanmedian if self.name == "score" else np.nanmean)(self.recorded[runs]))

    def change(self, estimate: float, margin: float) -> Floats:
        """With its interval: a ratio of scores, or a difference of shares."""
        ends = estimate + margin * np.array([0, -1, 1])
        return np.exp(ends.clip(max=700)) if self.name == "score" else ends


def quantities_of(history: History, causes: list[str]) -> list[Quantity]:
    rows = history.rows
    score, won, censored = (rows[name].to_numpy() for name in ("score", "won", "censored"))
    shares: dict[tuple[str, str | None], Floats] = {
        ("win_rate", None): np.where(censored, np.nan, won)
    }
    for cause in causes:
        shares["cause_share", cause] = np.where(censored | won, np.nan, rows["cause"] == cause)
    shares = {
        key: flags
        for key, flags in shares.items()
        if min(np.sum(flags == 0), np.sum(flags == 1)) >= _FEWEST_TESTED
    }
    flags = np.reshape(list(shares.values()), (-1, len(score))).T
    applies = ~np.isnan(flags)
    logs, *filled = history.uncensored(
        np.column_stack([history.log_score, np.nan_to_num(flags), applies])
    ).T
    found = [Quantity("score", None, score, logs)]
    for key, part, whole in zip(shares, filled[: len(shares)], filled[len(shares) :], strict=True):
        # A share is a ratio of two means, and this is each run's influence on it.
        influence = (part - whole * part.mean() / whole.mean()) / whole.mean()
        found.append(Quantity(*key, shares[key], influence))
    return found


class Changes:
    """The rows of `shifts` and `drift`, for dated runs."""

    def __init__(self, history: History, quantities: list[Quantity]) -> None:
        self.quantities, self.date = quantities, history.column("day")
        dates = np.unique(self.date)
        early, late = np.split(dates, [max(len(dates) - _MOST_DAYS // 2, 0)])
        dates = np.append(early[:: len(early) // (_MOST_DAYS // 2) + 1], late)
        self.day = np.searchsorted(dates, self.date, side="right") - 1
        self.within = _players_return(history)
        self.player = history.player if history.player.any() else np.arange(len(self.day))
        self.terms = _other_terms(history, self.day, within=self.within)
        values = [quantity.values for quantity in quantities]
        self.timeline = Timeline(dates, self.day, self.player * self.within, self.terms, values)
        self.dates_tried = max(self.timeline.candidates.sum(), 1)

    def rows(self) -> tuple[list[Row], list[Row]]:
        # Steps and drift each have half of the level, and scores half of that if not alone.
        others = len(self.quantities) - 1
        tries = [4 if others else 2] + [4 * others] * others
        timeline, found = self.timeline, []
        for index, count in enumerate(np.multiply(tries, self.dates_tried)):
            found.append(
                self._shifts(index, timeline.find_steps(index, CLAIM_LEVEL / count), count)
            )
        # A patch moves several quantities, so the others are tested on its date alone.
        if dated := sorted({step for steps in found for step in steps}):
            for index in (index for index, steps in enumerate(found) if not steps):
                curve = timeline.fit(index, timeline.degrees[0], dated)
                found[index] = self._shifts(index, curve, tries[index] * len(dated))
        drifts = []
        for index, quantity in enumerate(self.quantities):
            # A step in one cause moves all the others, if only slightly.
            steps = dated if quantity.cause and not found[index] else list(found[index])
            drifts += [
                (quantity.name, quantity.cause, *row)
                for row in self._drift(index, steps, tries[index])
            ]
        return [row for steps in found for row in steps.values()], drifts

    def _regress(self, index: int, curve: Curve) -> Estimates:
        terms = {"day": (self.day, self.timeline.columns(curve.degree, curve.steps)), **self.terms}
        return regress(self.quantities[index].values, self.player, terms, within=self.within)

    def _judge(
        self, fit: Estimates, term: int, curve: Curve, simpler: Curve
    ) -> tuple[float, float]:
        """A term's margin and p-value, by the scatter of the players or of the days if worse."""
        gain = max(simpler.deviance - curve.deviance, 1e-12)
        by_day = abs(fit.estimate[term]) * np.sqrt(curve.scatter / gain)
        margin = np.maximum(fit.margin[term], stdtrit(curve.freedom, 0.975) * by_day)
        return margin, np.maximum(fit.p_value[term], curve.p_value(simpler))

    def _shifts(self, index: int, curve: Curve, tries: int) -> dict[int, Row]:
        """The row of each step that holds."""
        timeline, quantity, rows = self.timeline, self.quantities[index], {}
        simpler = [timeline.without(index, curve, step) for step in curve.steps]
        if all(curve.p_value(each) * tries > CLAIM_LEVEL for each in simpler):
            return {}
        fit, ends = self._regress(index, curve), [0, *curve.steps, len(timeline.dates)]
        for term, step in enumerate(curve.steps):
            margin, p_value = self._judge(fit, term, curve, simpler[term])
            if not p_value * tries <= CLAIM_LEVEL:
                continue
            before, after = (
                np.flatnonzero((first <= self.day) & (self.day < stop))
                for first, stop in (ends[term : term + 2], ends[term + 1 : term + 3])
            )
            likely = timeline.dates[
                simpler[term].gains >= simpler[term].gains[step] - _DATE_DEVIANCE * curve.scatter
            ]
            earliest = self.date[self.date < likely[0]].max() + 1
            days = [timeline.dates[step], self.date[before].min(), self.date[after].max()]
            when, *bounds = np.array([*days, earliest, likely[-1]], "M8[D]").tolist()
            what = when, quantity.name, quantity.cause, "up" if fit.estimate[term] > 0 else "down"
            levels = quantity.level(before), quantity.level(after)
            size = quantity.change(fit.estimate[term], margin)
            rows[step] = (*what, *levels, p_value * tries, *bounds, *size)
        return rows

    def _drift(self, index: int, steps: list[int], tries: int) -> Iterator[Row]:
        """Any change beside these steps shows in a slope, or in the best further step."""
        timeline, quantity = self.timeline, self.quantities[index]
        flat, line = timeline.fit(index, 0, steps), timeline.fit(index, 1, steps)
        stepped = timeline.with_best_step(index, flat)
        p_step = stepped.p_value(flat) * self.dates_tried
        if quantity.cause and 2 * tries * min(p_step, line.p_value(flat)) > CLAIM_LEVEL:
            return
        fit = self._regress(index, line)
        slope = fit.estimate[len(steps)]
        margin, p_value = self._judge(fit, len(steps), line, flat)
        if 2 * tries * p_step <= CLAIM_LEVEL:
            term, fit = stepped.steps.index(int(flat.gains.argmax())), self._regress(index, stepped)
            p_step = self._judge(fit, term, stepped, flat)[1] * self.dates_tried
        p_any = np.fmin(2 * tries * np.fmin(p_value, p_step), 1)
        steady = timeline.fit(index, 1, stepped.steps).p_value(stepped) <= CLAIM_LEVEL
        negligible = abs(slope) + margin < _NEGLIGIBLE * quantity.values.std()
        per_month = 30 / np.ptp(timeline.dates)
        size = quantity.change(slope * per_month, margin * per_month)
        yield (*size, p_value, p_any, steady, negligible)


def _players_return(history: History) -> bool:
    """Whether several players, who made a tenth of the runs, each played on more than one day."""
    several_days = pl.col("day").min().over("player") < pl.col("day").max().over("player")
    theirs = history.rows.filter(several_days)
    return theirs["player"].n_unique() > 1 and 10 * theirs.height >= history.rows.height


def _other_terms(history: History, day: Ints, *, within: bool) -> dict[str, Term]:
    date, number, terms = history.column("day"), history.column("number"), {}
    if np.ptp(date) >= 21:
        terms["weekday"] = date % 7, np.eye(7)[:, 1:]
    if history.player.any() and number.max() > 1:
        runs, code = np.unique(number, return_inverse=True)
        spline = linear_spline(np.log(runs), np.log(history.knots(runs[-1])))
        # Without the straight term, players who play daily would pass off practice as drift.
        terms["practice"] = code, np.column_stack([spline, runs / runs[-1]])
    if within:
        terms["leaving"] = history.leaving()
        terms["cohort"] = _practice_by_cohort(history)
    # A grouping that the calendar mostly decides, such as the build, is the change itself.
    for name, (code, columns) in history.groups().items():
        counts = np.bincount(day * len(columns) + code, minlength=(day.max() + 1) * len(columns))
        counts = counts.reshape(-1, len(columns))
        if _mixed(counts) >= _mixed(counts.sum(axis=0, keepdims=True)) / 2:
            terms[name] = code, columns
    return terms


def _practice_by_cohort(history: History) -> Term:
    """A rate of learning for each cohort: those first seen may be veterans, and a wave casual."""
    began = history.rows.select(pl.col("day").min().over("player").to_physical())["day"].to_numpy()
    cuts = np.unique(np.quantile(began, np.arange(1, _COHORTS) / _COHORTS, method="lower"))
    number, cohorts = history.column("number"), len(cuts) + 1
    pairs, code = np.unique(number * cohorts + cuts.searchsorted(began), return_inverse=True)
    return code, np.eye(cohorts)[pairs % cohorts, 1:] * np.log(pairs // cohorts)[:, None]


def _mixed(counts: Ints) -> float:
    """The chance that two runs of a row are in different columns (Gini and Simpson's index)."""
    runs = counts.sum(axis=1)
    return float(1 - np.sum(counts * (counts - 1)) / max(runs @ (runs - 1), 1))
