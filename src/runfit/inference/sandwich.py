"""The covariance by player for a model's coefficients. `covariance.py` has the case of a mean.

CR2 is computed from each player's information matrix, as in Niccodemi and others (2020).
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from runfit.arrays import Floats
from runfit.inference.design import Matrix

# Up to this leverage a player's correction is one number, which errs by less than that share.
_SLIGHT = 0.02


@dataclass(frozen=True)
class Estimates:
    """NaN where the data do not determine a value, or one player decides its error."""

    estimate: Floats
    by_player: Floats  # the variance
    by_model: Floats  # what it would be if all runs scattered alike
    freedom: Floats

    @property
    def error(self) -> Floats:
        """The larger of the two (Angrist and Pischke, 2009): a few runs can agree by chance."""
        variance = np.maximum(self.by_player, self.by_model)
        return np.sqrt(np.where(variance > 0, variance, np.nan))

    @property
    def margin(self) -> Floats:
        """Half the width of the 95% interval."""
        return stdtrit(self.freedom, 0.975) * self.error

    @property
    def p_value(self) -> Floats:
        return 2 * stdtr(self.freedom, -np.abs(self.estimate) / self.error)


@dataclass(frozen=True)
class Contributions:
    """A block's part in a fit, in coordinates where the information of all blocks is the identity.

    A player's information is Σ weight × row rowᵀ over their cells, less `discount` × sums sumsᵀ.
    """

    weights: Matrix
    rows: Floats
    sums: Floats  # weights @ rows
    discount: Floats
    scores: Floats  # each player's term in the estimating equations


def covariance_by_player(
    blocks: Iterable[Contributions], contrasts: Floats, ratio: float = 0.0
) -> tuple[Floats, Floats, Floats]:
    """Each contrast's variance, its variance by the model, and its degrees of freedom.

    `ratio` is the variance between players that the fit has not discounted, over that within them.
    The model's variance is in units of the latter.
    """
    variance, trace, squares = np.zeros((3, contrasts.shape[1]))
    between, heavy = np.zeros((len(contrasts),) * 2), []
    for block in blocks:
        weights, rows, sums, discount = block.weights, block.rows, block.sums, block.discount
        leverage = weights @ _norms(rows) - discount * _norms(sums)
        slight = leverage <= _SLIGHT
        variance += slight / (1 - leverage * slight) @ (block.scores @ contrasts) ** 2
        expected = weights @ (rows @ contrasts) ** 2
        expected += (ratio - discount)[:, None] * (sums @ contrasts) ** 2
        trace += slight @ expected
        squares += slight @ expected**2
        between += sums.T @ sums
        if len(at := np.flatnonzero(~slight)):
            own, total = weights[at], sums[at]
            information = np.stack([own @ (rows * column[:, None]) for column in rows.T], axis=1)
            information -= discount[at, None, None] * total[:, :, None] * total[:, None, :]
            heavy.append((information, total, block.scores[at]))
    if heavy:
        information, sums, scores = map(np.concatenate, zip(*heavy, strict=True))
        exact = _exact_terms(information, sums, scores, contrasts, ratio, between)
        variance, trace, squares = exact + np.array([variance, trace, squares])
    by_model = _norms(contrasts.T) + ratio * ((between @ contrasts) * contrasts).sum(axis=0)
    return variance, by_model, np.maximum(trace**2 / np.where(squares > 0, squares, np.nan), 1)


def _exact_terms(
    information: Floats,
    sums: Floats,
    scores: Floats,
    contrasts: Floats,
    ratio: float,
    between: Floats,
) -> Floats:
    """These players' variance, and trace(C) and trace(C²) as in `covariance.py`."""
    leverage, axes = np.linalg.eigh(information)
    alone = leverage > 1 - 1e-7  # nobody else informs this direction, so it leaves no residual
    inflation = np.where(alone, 0, 1 / np.sqrt(np.where(alone, 1, 1 - leverage)))
    terms = np.empty((3, contrasts.shape[1]))
    for index, contrast in enumerate(contrasts.T):
        along = contrast @ axes
        adjusted = np.matvec(axes, inflation * along)
        fitted = np.matvec(information, adjusted)
        level = np.vecdot(sums, adjusted)
        # Apart from its diagonal, C is −(fitted sharedᵀ + shared fittedᵀ).
        shared = (fitted - ratio * fitted @ between) / 2 + ratio * level[:, None] * sums
        overlap, cross = 2 * np.vecdot(fitted, shared), fitted.T @ shared
        diagonal = np.vecdot(fitted, adjusted) + ratio * level**2 - overlap
        both = ((fitted.T @ fitted) * (shared.T @ shared) + cross * cross.T).sum()
        off_diagonal = max(2 * both - overlap @ overlap, 0)
        variance = (np.vecdot(scores, adjusted) ** 2).sum()
        if (along[alone] ** 2).sum() > 1e-6 * (contrast @ contrast):
            variance = np.nan
        terms[:, index] = variance, diagonal.sum(), diagonal @ diagonal + off_diagonal
    return terms


def _norms(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)
