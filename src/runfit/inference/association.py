"""Whether groups differ in their shares of some categories, such as causes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr

from runfit.arrays import Floats, Ints
from runfit.inference.differences import Splits, bundle_players, jackknife_z, modelled_z

# With this many runs expected in every cell, Pearson's statistic follows its limit.
_DENSE_COUNT = 10
_FEWEST_RUNS = 5
_MOST_PERMUTED_CAUSES = 20
_MOST_PERMUTED_CELLS = 400
_MOST_TESTED_CELLS = 10_000


@dataclass(frozen=True)
class Cells:
    """Runs counted by player, group and category. The runs of a sole player are independent."""

    player: Ints
    group: Ints
    category: Ints
    count: Ints
    shape: tuple[int, int]  # groups, categories

    def table(self) -> Ints:
        cell = self.group * self.shape[1] + self.category
        counts = np.bincount(cell, self.count, self.shape[0] * self.shape[1])
        return counts.astype(np.int64).reshape(self.shape)

    def one_run_each(self, rng: np.random.Generator) -> "Cells":
        """One random run per player, of cells that are single runs."""
        order = rng.permutation(len(self.player))
        at = order[np.unique(self.player[order], return_index=True)[1]]
        return Cells(self.player[at], self.group[at], self.category[at], self.count[at], self.shape)


@dataclass(frozen=True)
class IndependenceTest:
    statistic: float
    p_value: float
    samples: int  # 0 when the table is dense enough for the chi-squared distribution


def independence_test(
    counts: Ints, samples: int, rng: np.random.Generator
) -> IndependenceTest | None:
    """Pearson's test of independent runs, groups × categories; None without two of each.

    A sparse table is compared with random tables of the same margins. Its small groups and rare
    categories are pooled first, which looks at the margins alone and so keeps the test exact.
    """
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return None
    if _expected(counts).min() < _DENSE_COUNT:
        common = np.count_nonzero(counts.sum(axis=0) >= _FEWEST_RUNS)
        counts = _pool_rows(counts.T, int(np.clip(common + 1, 2, _MOST_PERMUTED_CAUSES))).T
    if _expected(counts).min() < _DENSE_COUNT:
        counts = _pool_rows(counts, _MOST_PERMUTED_CELLS // counts.shape[1])
    expected = _expected(counts)
    statistic = float(((counts - expected) ** 2 / expected).sum())
    if expected.min() >= _DENSE_COUNT:
        degrees = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        return IndependenceTest(statistic, float(chdtrc(degrees, statistic)), 0)
    reached = _permuted_statistics(counts, samples, rng) >= statistic * (1 - 1e-9)
    return IndependenceTest(statistic, (1 + int(reached.sum())) / (1 + samples), samples)


def _expected(counts: Ints) -> Floats:
    return np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())


def _pool_rows(counts: Ints, most: int) -> Ints:
    if len(counts) <= most:
        return counts
    ranked = counts[np.argsort(-counts.sum(axis=1), kind="stable")]
    return np.vstack([ranked[: most - 1], ranked[most - 1 :].sum(axis=0)])


def _permuted_statistics(counts: Ints, samples: int, rng: np.random.Generator) -> Floats:
    """Deal random tables cell by cell, so that the cost does not grow with the runs."""
    undealt = np.repeat(counts.sum(axis=0)[:, None], samples, axis=1)
    statistics = np.zeros(samples)
    for size, expected in zip(counts.sum(axis=1), _expected(counts), strict=True):
        wanted, later = np.full(samples, size), undealt.sum(axis=0)
        for pile, mean in zip(undealt, expected, strict=True):
            later -= pile
            dealt = rng.hypergeometric(pile, later, wanted)
            pile -= dealt
            wanted -= dealt
            statistics += (dealt - mean) ** 2 / mean
    return statistics


def cell_p_values(runs: Cells, correlation: Floats, categories: int) -> Floats:
    """Two-sided p-values of each group's share against the others', for the first `categories`.

    `correlation` is that between two runs of a player, per category. A cell is NaN where its
    margins are too small to test.
    """
    rows, columns = _testable(runs.table(), categories)
    p_values = np.full((runs.shape[0], categories), np.nan)
    if not (len(rows) and len(columns)):
        return p_values
    # Untested groups and categories go to a last row and column.
    row, column = np.full(runs.shape[0], len(rows)), np.full(runs.shape[1], len(columns))
    row[rows], column[columns] = np.arange(len(rows)), np.arange(len(columns))
    bundle = bundle_players(runs.player)
    shape = (bundle.max() + 1, len(rows) + 1, len(columns) + 1)
    cell = np.ravel_multi_index((bundle, row[runs.group], column[runs.category]), shape)
    cube = np.bincount(cell, runs.count, np.prod(shape)).reshape(shape).astype(float)
    sizes, totals = cube.sum(axis=2, keepdims=True), cube.sum(axis=1, keepdims=True)
    splits = Splits(
        sizes[:, :-1], cube[:, :-1, :-1], totals.sum(axis=2, keepdims=True), totals[..., :-1]
    )
    z = np.minimum(*(test(splits, correlation[columns]) for test in (modelled_z, jackknife_z)))
    p_values[np.ix_(rows, columns)] = 2 * ndtr(-z)
    return p_values


def _testable(counts: Ints, categories: int) -> tuple[Ints, Ints]:
    def leading(totals: Ints, most: int) -> Ints:
        order = np.argsort(-totals, kind="stable")
        return order[np.minimum(totals, counts.sum() - totals)[order] >= _FEWEST_RUNS][:most]

    rows = leading(counts.sum(axis=1), _MOST_TESTED_CELLS)
    return rows, leading(counts.sum(axis=0)[:categories], _MOST_TESTED_CELLS // max(len(rows), 1))
