"""Least squares from sums per player and cell, with or without an effect for each player.

`ratio` is the variance between players over that within them. At 0 all runs count alike, at
infinity only differences within a player count, and in between players are random effects.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from runfit.arrays import Floats
from runfit.inference.design import Codes, Design, Matrix, indicators, whiten
from runfit.inference.sandwich import Contributions, Estimates, covariance_by_player


@dataclass(frozen=True)
class Sums:
    """One outcome in a block of players, from `Cells.total`."""

    codes: Codes
    runs: Matrix
    totals: Matrix
    squares: float  # of the outcome, over all runs

    @cached_property
    def by_player(self) -> tuple[Floats, Floats]:
        ones = np.ones(self.runs.shape[1])
        return self.runs @ ones, self.totals @ ones

    @cached_property
    def by_cell(self) -> tuple[Floats, Floats]:
        ones = np.ones(self.runs.shape[0])
        return ones @ self.runs, ones @ self.totals

    def discount(self, ratio: float) -> Floats:
        """A player's runs are weighted by the matrix I − discount × 11ᵀ."""
        size = self.by_player[0]
        return 1 / np.where(size > 0, size + (1 / ratio if ratio else np.inf), np.inf)


@dataclass(frozen=True)
class LinearFit:
    blocks: Sequence[Sums]
    ratio: float
    design: Design  # less what the absorbed factors explain, and whitened
    fitted: Design  # of one column
    whitening: Floats
    estimate: Floats
    scatter: float  # the residual variance
    absorbed_share: float  # of the degrees of freedom

    def coefficients(self, ignored_ratio: float = 0.0) -> Estimates:
        """A fit with a `ratio` of 0 takes the true one here, for its degrees of freedom."""
        variance, by_model, freedom = covariance_by_player(
            self._contributions(), self.whitening.T, ignored_ratio
        )
        by_model *= self.scatter / (1 + ignored_ratio)
        return Estimates(self.estimate, variance / (1 - self.absorbed_share), by_model, freedom)

    def _contributions(self) -> Iterator[Contributions]:
        for block in self.blocks:
            rows, fitted = self.design.rows(block.codes), self.fitted.rows(block.codes)
            sums, discount = block.runs @ rows, block.discount(self.ratio)
            level = discount * (block.by_player[1] - block.runs @ fitted[:, 0])
            scores = block.totals @ rows - block.runs @ (rows * fitted) - level[:, None] * sums
            yield Contributions(block.runs, rows, sums, discount, scores)

    def against_the_rest(self, factor: str, values: int) -> Estimates:
        """The coefficient that each value of a further factor would get, if added by itself.

        Its variance is the model's, times the design effect among that value's own players. At a
        `ratio` of 0 that errs on the high side where those players also play the rest.
        """
        parts, explained = [], np.zeros((values, self.whitening.shape[1]))
        for block in self.blocks:
            rows, fitted = self.design.rows(block.codes), self.fitted.rows(block.codes)
            member, discount = indicators(block.codes[factor], values), block.discount(self.ratio)
            runs = sparse.csr_array(block.runs) @ member
            residuals = sparse.csr_array(block.totals - block.runs * fitted.T)
            explained += member.T @ (block.by_cell[0][:, None] * rows)
            explained -= runs.T @ (discount[:, None] * (block.runs @ rows))
            (player, value), count = runs.tocoo().coords, runs.data
            level = (discount * residuals.sum(axis=1))[player]
            score = (residuals @ member)[player, value] - level * count
            parts.append((value, count * (1 - discount[player] * count), score))
        value, weight, score = map(np.concatenate, zip(*parts, strict=True))

        def total(terms: Floats) -> Floats:
            return np.bincount(value, terms, values).astype(float)

        own = np.where(total(weight) > 1e-8, total(weight), np.nan)
        information = own - (explained**2).sum(axis=1)
        information[~(information > 1e-6 * own)] = np.nan
        leverage = weight / own[value]
        leverage[leverage > 1 - 1e-7] = np.nan
        spread = total((score - leverage * total(score)[value]) ** 2 / (1 - leverage)) / own
        squares = total(leverage**2)
        freedom = np.maximum(1 / np.where(squares > 0, squares, np.nan) - 1, 1)
        unit = 1 / information
        return Estimates(total(score) * unit, spread * unit, self.scatter * unit, freedom)


def fit_linear(
    blocks: Sequence[Sums], design: Design, ratio: float, absorbed: Mapping[str, int] | None = None
) -> LinearFit:
    """`absorbed` factors, each with its number of values, are allowed for but not estimated."""
    size = sum(block.by_cell[0] @ design.rows(block.codes) ** 2 for block in blocks)
    design, offset, spent = _absorb(blocks, design, ratio, absorbed or {})
    products = np.zeros((len(design.constant) + 1,) * 2)
    for block in blocks:
        overall, sums = _products(block, design, offset)
        products += overall - sums.T @ (block.discount(ratio)[:, None] * sums)
    whitening, estimable = whiten(products[:-1, :-1], np.asarray(size))
    explained = whitening.T @ products[:-1, -1]
    estimate = whitening @ explained
    freedom = sum(block.by_player[0].sum() for block in blocks) - len(explained)
    if ratio == np.inf:
        freedom -= sum(np.count_nonzero(block.by_player[0]) for block in blocks)
    if freedom <= spent:
        freedom = np.nan
    slopes = design @ estimate[:, None]
    tables = {name: table + offset.tables.get(name, 0) for name, table in slopes.tables.items()}
    residual = products[-1, -1] - explained @ explained
    varies = residual > 1e-12 * sum(block.squares for block in blocks)
    return LinearFit(
        blocks,
        ratio,
        design @ whitening,
        Design(tables, slopes.constant),
        whitening,
        np.where(estimable, estimate, np.nan),
        scatter=residual / (freedom - spent) if varies else np.nan,
        absorbed_share=spent / freedom,
    )


def variance_ratio(block: Sums, design: Design, absorbed: Mapping[str, int] | None = None) -> float:
    """The `ratio` of highest restricted likelihood (REML)."""
    sizes, size_of, players = np.unique(block.by_player[0], return_inverse=True, return_counts=True)
    if sizes[-1] <= 1:
        return 0.0
    fit = fit_linear([block], design, 0, absorbed)
    if np.isnan(fit.scatter):
        return 0.0
    overall, sums = _products(block, fit.design, fit.fitted)
    alike = np.split(sums[np.argsort(size_of)], players.cumsum()[:-1])
    between = np.array([each.T @ each for each in alike])
    freedom, best = sizes @ players - len(overall) + 1, -1.0
    for reach in (8, 0.5, 1 / 32):
        ratios = np.exp(best + np.linspace(-reach, reach, 33))[:, None]
        products = overall - np.tensordot(1 / (sizes + 1 / ratios), between, 1)
        design_only, whole = (
            np.linalg.slogdet(each)[1] for each in (products[:, :-1, :-1], products)
        )
        deviance = (
            freedom * (whole - design_only) + design_only + np.log1p(ratios * sizes) @ players
        )
        best = np.log(ratios[deviance.argmin(), 0])
    return float(np.exp(best))


def _products(block: Sums, design: Design, offset: Design) -> tuple[Floats, Floats]:
    """For the design's columns and then the outcome less `offset`: products, and players' sums."""
    rows, shift = design.rows(block.codes), offset.rows(block.codes)[:, 0]
    runs, totals = block.by_cell
    cross = rows.T @ (totals - runs * shift)
    squares = block.squares - shift @ (2 * totals - runs * shift)
    sums = block.runs @ np.column_stack([rows, -shift])
    sums[:, -1] += block.by_player[1]
    return np.block([[rows.T @ (runs[:, None] * rows), cross[:, None]], [cross, squares]]), sums


def _absorb(
    blocks: Sequence[Sums], design: Design, ratio: float, absorbed: Mapping[str, int]
) -> tuple[Design, Design, int]:
    """The design less what these factors explain, what they explain of the outcome, and their size.

    By the Frisch-Waugh-Lovell theorem, the other coefficients are those of the whole model.
    """
    if not absorbed:
        return design, Design({}, np.zeros(1)), 0
    from scipy.sparse.linalg import LinearOperator, cg

    count = sum(absorbed.values())
    overall, players = sparse.csr_array((count, count)), []
    targets, sizes = np.zeros((2, count, len(design.constant) + 1))
    for block in blocks:
        member = sparse.hstack([indicators(block.codes[name], n) for name, n in absorbed.items()])
        rows, (runs, totals) = design.rows(block.codes), block.by_cell
        root = np.sqrt(block.discount(ratio))[:, None]
        players.append((sparse.csr_array(block.runs) @ member * root).tocsr())
        overall += member.T @ (member * runs[:, None])
        sizes += member.T @ np.column_stack([runs[:, None] * rows, totals])
        targets -= players[-1].T @ (root * np.column_stack([block.runs @ rows, block.by_player[1]]))

    def product(effects: Floats) -> Floats:
        return overall @ effects - sum(each.T @ (each @ effects) for each in players if ratio)

    system = LinearOperator((count, count), product, dtype=float)
    scaling = sparse.diags_array(1 / np.where(overall.diagonal() > 0, overall.diagonal(), 1))
    solved = [
        cg(system, target, rtol=0, atol=1e-9 * np.linalg.norm(size), M=scaling, maxiter=1000)[0]
        for target, size in zip((targets + sizes).T, sizes.T, strict=True)
    ]
    parts = np.split(np.column_stack(solved), np.cumsum(list(absorbed.values()))[:-1])
    effects = dict(zip(absorbed, parts, strict=True))
    tables = {**design.tables, **{name: -part[:, :-1] for name, part in effects.items()}}
    offset = Design({name: part[:, -1:] for name, part in effects.items()}, np.zeros(1))
    return Design(tables, design.constant), offset, int(np.count_nonzero(overall.diagonal()))
