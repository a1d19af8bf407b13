"""Runs gathered by player and cell, and the design matrices of models on them.

A factor is any column of small whole numbers, such as a group's or a day's. A cell is a combination
of the factors' values. Large data come as blocks of whole players, which bounds the memory.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from runfit.arrays import Bools, Floats, Ints, distinct

Matrix = Any  # players × cells: a NumPy array, or a sparse one where most are empty
Codes = Mapping[str, Ints]


@dataclass(frozen=True)
class Cells:
    """The player and the cell of each run in a block, both numbered from 0."""

    player: Ints
    cell: Ints
    codes: Codes  # each factor's value in each cell
    shape: tuple[int, int]

    @classmethod
    def of(cls, player: Ints, factors: Codes) -> Self:
        cell, count = np.zeros(len(player), np.int64), 1
        codes: dict[str, Ints] = {}
        for name, values in factors.items():
            span = int(values.max()) + 1
            cell, present = cell * span + values, np.arange(min(count * span, len(cell) // 8 + 1))
            if count * span > len(present):
                present, cell = distinct(cell)
            codes = {other: code[present // span] for other, code in codes.items()}
            codes[name], count = (present % span).astype(values.dtype), len(present)
        return cls(player, cell, codes, (int(player.max()) + 1, count))

    def total(self, values: Floats | None = None) -> Matrix:
        """The sums of the values, or the numbers of runs."""
        players, cells = self.shape
        if players * cells <= 2 * len(self.cell):
            sums = np.bincount(self.player * np.int64(cells) + self.cell, values, players * cells)
            return sums.reshape(self.shape).astype(float, copy=False)
        values = np.ones(len(self.cell)) if values is None else values.astype(float, copy=False)
        places = (self.player.astype(np.int32), self.cell.astype(np.int32))
        return sparse.csr_array((values, places), self.shape)


def indicators(code: Ints, values: int) -> Matrix:
    """Sparse, with a row for each entry of `code` and a column for each value."""
    rows = np.arange(len(code) + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(len(code)), code, rows), (len(code), values))


@dataclass(frozen=True)
class Design:
    """A cell's row of the design matrix is `constant` plus a row from each factor's table."""

    tables: Mapping[str, Floats]
    constant: Floats

    @classmethod
    def of(cls, terms: Mapping[str, Floats]) -> Self:
        """Each factor's columns (values × columns) side by side, and then an intercept."""
        ends = np.cumsum([0, *(term.shape[1] for term in terms.values())])
        tables = {
            name: np.pad(term, ((0, 0), (start, ends[-1] + 1 - end)))
            for (name, term), start, end in zip(terms.items(), ends[:-1], ends[1:], strict=True)
        }
        return cls(tables, np.eye(ends[-1] + 1)[-1])

    def rows(self, codes: Codes) -> Floats:
        cells = len(next(iter(codes.values()), [0]))
        rows = np.tile(self.constant, (cells, 1))
        for name, table in self.tables.items():
            rows += table.take(codes[name], axis=0)
        return rows

    def __matmul__(self, matrix: Floats) -> "Design":
        tables = {name: table @ matrix for name, table in self.tables.items()}
        return Design(tables, self.constant @ matrix)


def whiten(information: Floats, size: Floats) -> tuple[Floats, Bools]:
    """W such that Wᵀ information W is the identity, and the coefficients that can be estimated.

    `size` is each column's sum of squares before anything was taken out of it.
    """
    scale = 1 / np.sqrt(np.where(size > 0, size, 1))
    values, vectors = np.linalg.eigh(information * np.outer(scale, scale))
    kept = values > 1e-10
    whitening = scale[:, None] * vectors[:, kept] / np.sqrt(values[kept])
    return whitening, (vectors[:, ~kept] ** 2).sum(axis=1) < 1e-9
