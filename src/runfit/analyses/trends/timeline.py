"""Each day's level of some quantities, and the smooth curves and steps that might explain them.

All is least squares on the days' sums, after taking out the players and other terms. Tests here
measure a term against the scatter of the days themselves, so that busy weekends prove nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import fdtrc

from runfit.analyses.practice.history import Term
from runfit.arrays import Floats, Ints, demeaned
from runfit.inference.design import indicators, whiten

FEWEST_RUNS = 10  # on each side of a step
MOST_STEPS = 12
_DEGREES = (3, 7, 11)  # of the smooth curve
_DAYS_PER_DEGREE = 6


@dataclass(frozen=True)
class Curve:
    """A polynomial and steps, fitted to one quantity."""

    degree: int
    steps: tuple[int, ...]  # the first day after each
    deviance: float  # the sum of squares that it leaves among the days
    freedom: int
    gains: Floats  # what a further step on each day would take off the deviance

    @property
    def scatter(self) -> float:
        return self.deviance / self.freedom if self.freedom > 0 else np.inf

    def p_value(self, simpler: "Curve") -> float:
        """The F test of the one term that `simpler` lacks."""
        gain = max(simpler.deviance - self.deviance, 0)
        return float(fdtrc(1, max(self.freedom, 1), gain / self.scatter))


class Timeline:
    def __init__(
        self, dates: Ints, day: Ints, player: Ints, terms: Mapping[str, Term], values: list[Floats]
    ) -> None:
        """`day` gives each run's place among `dates`, and `values` holds each quantity."""
        self.dates, count = dates, len(values)
        days, players = indicators(day, len(dates)), indicators(player, player.max() + 1)
        played, runs = np.bincount(player)[:, None], np.bincount(day).astype(float)
        columns = np.empty((count + sum(table.shape[1] for _, table in terms.values()), len(day)))
        further = (each.take(code) for code, table in terms.values() for each in table.T)
        size, daily = np.empty(len(columns)), np.empty((len(dates), len(columns)))
        for index, column in enumerate(chain(values, further)):
            columns[index] = demeaned(column, player)
            size[index] = column @ column
            daily[:, index] = np.bincount(day, columns[index], len(dates))
        products = columns @ columns.T
        whitening = whiten(products[count:, count:], size[count:])[0]
        others, shares = daily[:, count:] @ whitening, whitening.T @ products[count:, :count]
        visits = players.T @ days
        # The normal equations of an effect per day.
        self.gram = np.diag(runs) - (visits.T @ (visits / played)).toarray() - others @ others.T
        self.sums = daily[:, :count] - others @ shares
        self.runs, saturated = runs, whiten(self.gram, runs)[0]
        self.rank, self.total = saturated.shape[1], ((saturated.T @ self.sums) ** 2).sum(axis=0)
        self.step_size = np.diag(_from_each_day(_from_each_day(self.gram).T))
        self.degrees = np.unique(np.clip(self.rank // _DAYS_PER_DEGREE, 1, _DEGREES)).tolist()
        after = _from_each_day(runs)
        self.candidates = np.minimum(after, after[0] - after) >= FEWEST_RUNS

    def columns(self, degree: int, steps: Sequence[int]) -> Floats:
        """By day: the steps, and then the polynomial, whose first term rises by 1 in all."""
        position = 2 * (self.dates - self.dates[0]) / max(np.ptp(self.dates), 1) - 1
        stepped = np.arange(len(self.dates))[:, None] >= np.array(steps, dtype=int)
        return np.hstack([stepped, legvander(position, degree)[:, 1:] / 2])

    def fit(self, quantity: int, degree: int, steps: Sequence[int] = ()) -> Curve:
        basis = self.columns(degree, steps)
        basis = basis @ whiten(basis.T @ self.gram @ basis, self.runs @ basis**2)[0]
        explained, reach = basis.T @ self.sums[:, quantity], self.gram @ basis
        lift = _from_each_day(self.sums[:, quantity] - reach @ explained)
        size = self.step_size - (_from_each_day(reach) ** 2).sum(axis=1)
        gains = lift**2 / np.where(self.candidates & (size > 1e-3), size, np.inf)
        deviance = max(self.total[quantity] - explained @ explained, 1e-12)
        return Curve(degree, tuple(sorted(steps)), deviance, self.rank - len(explained), gains)

    def with_best_step(self, quantity: int, curve: Curve) -> Curve:
        return self.fit(quantity, curve.degree, [*curve.steps, int(curve.gains.argmax())])

    def without(self, quantity: int, curve: Curve, step: int) -> Curve:
        return self.fit(quantity, curve.degree, [each for each in curve.steps if each != step])

    def find_steps(self, quantity: int, level: float) -> Curve:
        """Steps that are each significant at `level`, beside a curve as supple as the days need.

        The degree is chosen by the BIC, in which a step counts thrice (Zhang and Siegmund, 2007).
        """
        degrees = self.degrees
        curves = [self._stepwise(quantity, degrees[0], level)]
        if not curves[0].steps:
            return curves[0]
        curves += [self._stepwise(quantity, degree, level) for degree in degrees[1:]]
        price = np.log(self.rank) * min(curve.scatter for curve in curves)
        best = min(curves, key=lambda fit: fit.deviance + price * (fit.degree + 3 * len(fit.steps)))
        # Steps that fit no better than the supplest curve cannot be told from a quick, smooth turn.
        return min(best, self.fit(quantity, degrees[-1]), key=lambda fit: fit.deviance)

    def _stepwise(self, quantity: int, degree: int, level: float) -> Curve:
        curve = self.fit(quantity, degree)
        # Steps mask one another, so they enter on weaker evidence than they need to stay.
        while len(curve.steps) < min(MOST_STEPS, self.rank // _DAYS_PER_DEGREE + 1):
            richer = self.with_best_step(quantity, curve)
            if richer.p_value(curve) > np.sqrt(level):
                break
            curve = richer
        while curve.steps:
            for step in curve.steps:
                curve = self.with_best_step(quantity, self.without(quantity, curve, step))
            rivals = (self.without(quantity, curve, step) for step in curve.steps)
            simpler = min(rivals, key=lambda each: each.deviance)
            if curve.p_value(simpler) <= level:
                break
            curve = simpler
        return curve


def _from_each_day(values: Floats) -> Floats:
    return values[::-1].cumsum(axis=0)[::-1]
