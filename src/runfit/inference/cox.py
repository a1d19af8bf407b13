"""Cox's model for the risk of dying as the score rises, with Efron's rule for ties."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from runfit.arrays import Bools, Floats, Ints, changes
from runfit.inference.design import Cells, Design, indicators, whiten
from runfit.inference.linear import Sums
from runfit.inference.sandwich import Contributions, Estimates, covariance_by_player

_MOST_STEPS = 40
_BOUNDLESS = 400  # a variance so large that the estimate is on its way to infinity


class RiskSets:
    """A block's runs, in order of stratum, then of falling score, with deaths last among ties."""

    def __init__(self, cells: Cells, stratum: Ints, score: Floats, died: Bools) -> None:
        self.cells, self.died, self.deaths = cells, died, np.flatnonzero(died)
        opens = changes(stratum)
        start = np.flatnonzero(opens)[opens.cumsum()[self.deaths] - 1]
        score = score[self.deaths]
        differs = changes(start, score)
        self.tie = differs.cumsum() - 1
        first, self.tied = self.deaths[differs][self.tie], np.bincount(self.tie)[self.tie]
        share = (self.deaths - first + 1) / self.tied
        # Takes running totals, with a zero in front, to the totals over each death's risk set.
        weights = np.column_stack([-np.ones(len(share)), 1 - share, share]).ravel()
        places = np.column_stack([start, first, first + self.tied]).ravel()
        shape = (len(share), len(died) + 1)
        self._sets = sparse.csr_array((weights, places, 3 * np.arange(len(share) + 1)), shape)

    def over_runs(self, values: Floats) -> Floats:
        """For each death, the total of the values of the runs at risk."""
        running = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values, axis=0, out=running[1:])
        return self._sets @ running

    def over_deaths(self, values: Floats) -> Floats:
        """For each run, the total of the values of the deaths that it risked."""
        return -np.cumsum((self._sets.T @ values)[:-1], axis=0)


class _Likelihood:
    """A block's partial likelihood at some coefficients."""

    def __init__(self, sets: RiskSets, design: Design, coefficients: Floats) -> None:
        self.sets, cell = sets, sets.cells.cell
        self.rows = rows = design.rows(sets.cells.codes)
        risk = np.exp((rows @ coefficients).clip(-20, 20))
        self.risk = risk[cell]
        self.at_risk = np.maximum(sets.over_runs(self.risk), self.risk[sets.deaths] / sets.tied)
        self.means = sets.over_runs((rows * risk[:, None]).take(cell, 0)) / self.at_risk[:, None]
        self.expected = self.risk * sets.over_deaths(1 / self.at_risk).clip(0)
        expected = np.bincount(cell, self.expected, len(rows))
        self.gradient = (np.bincount(cell, sets.died, len(rows)) - expected) @ rows
        self.products = rows.T @ (expected[:, None] * rows)
        self.information = self.products - self.means.T @ self.means

    def by_player(self, *, within: bool) -> tuple[Sums, Floats]:
        """Expected deaths and the excess over them, and the scores of Lin and Wei (1989)."""
        sets, cells = self.sets, self.sets.cells
        excess = Sums(
            cells.codes, cells.total(self.expected), cells.total(sets.died - self.expected), np.nan
        )
        scores = excess.totals @ self.rows
        if not within:  # in a stratum of their own, the rest of a player's score cancels
            player = indicators(cells.player, cells.shape[0])
            ties = indicators(sets.tie, len(sets.tie))
            scores -= player[sets.deaths].T @ (ties @ (ties.T @ (self.means / sets.tied[:, None])))
            risked = sets.over_deaths(self.means / self.at_risk[:, None])
            scores += player.T @ (self.risk[:, None] * risked)
        return excess, scores


@dataclass(frozen=True)
class CoxFit:
    coefficients: Estimates
    excess: list[Sums]  # expected deaths in place of runs, and the deaths beyond them as totals
    uncorrected: Floats  # the variances by player as Lin and Wei give them


def fit_cox(blocks: Sequence[Callable[[], RiskSets]], design: Design, ratio: float) -> CoxFit:
    """Each block has strata of its own, and is made when needed.

    `ratio` is as for the linear model: infinite where the strata are players. Any other value only
    sets the degrees of freedom. The first block gives the start, so that one Newton step on all
    of them mostly suffices.
    """
    first, estimate = blocks[0](), np.zeros(len(design.constant))
    for _ in range(_MOST_STEPS):
        at = _Likelihood(first, design, estimate)
        whitening, _ = whiten(at.information, at.products.diagonal())
        step = whitening @ (whitening.T @ at.gradient)
        estimate += step / max(np.abs(step).max() / 2, 1)
        if step @ at.gradient < 1e-5:
            break
    if len(blocks) > 1:
        estimate[(whitening**2).sum(axis=1) > _BOUNDLESS] = 0
    for _ in range(_MOST_STEPS):
        gradient, parts = np.zeros(len(estimate)), []
        information, products = np.zeros((2, len(estimate), len(estimate)))
        for index, block in enumerate(blocks):
            at = _Likelihood(block() if index else first, design, estimate)
            gradient += at.gradient
            information += at.information
            products += at.products
            parts.append(at.by_player(within=ratio == np.inf))
        whitening, estimable = whiten(information, products.diagonal())
        inverse = whitening @ whitening.T
        step = inverse @ gradient
        estimate += step / max(np.abs(step).max() / 2, 1)
        settled = np.abs(step) < 0.03  # a step leaves an error of at most about half its square
        if (settled | ~estimable | (inverse.diagonal() > _BOUNDLESS)).all():
            break
    known = estimable & settled & (inverse.diagonal() < _BOUNDLESS)
    variance, freedom = _covariance(parts, design, inverse, products, ratio)
    return CoxFit(
        Estimates(np.where(known, estimate, np.nan), variance, inverse.diagonal(), freedom),
        [excess for excess, _ in parts],
        np.sum([((scores @ inverse) ** 2).sum(axis=0) for _, scores in parts], axis=0),
    )


def _covariance(
    parts: list[tuple[Sums, Floats]],
    design: Design,
    inverse: Floats,
    products: Floats,
    ratio: float,
) -> tuple[Floats, Floats]:
    """Players' leverages are those of the Poisson regression that has the same expected deaths."""
    mean, size = products[-1] / (products[-1, -1] or 1), products.diagonal()
    ratio, ignored_ratio = (ratio, 0.0) if ratio == np.inf else (0.0, ratio)
    for excess, _ in parts:
        sums = excess.runs @ design.rows(excess.codes)
        products = products - sums.T @ (excess.discount(ratio)[:, None] * sums)
    whitening, _ = whiten(products, size)

    def contributions(excess: Sums, scores: Floats) -> Contributions:
        rows = design.rows(excess.codes) @ whitening
        uncentred = (scores + np.outer(excess.by_player[1], mean)) @ whitening
        return Contributions(
            excess.runs, rows, excess.runs @ rows, excess.discount(ratio), uncentred
        )

    centred = inverse - np.outer(design.constant, mean @ inverse)
    blocks = (contributions(*part) for part in parts)
    variance, _, freedom = covariance_by_player(
        blocks, whitening.T @ products @ centred, ignored_ratio
    )
    return variance, freedom
