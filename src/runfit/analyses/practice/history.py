"""Runs in the order of each player's history, as the models of practice and of time take them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from runfit.arrays import Floats, Ints, distinct
from runfit.inference.design import Cells, Design
from runfit.inference.linear import Sums, fit_linear
from runfit.inference.pseudo import pseudo_observations
from runfit.inference.sandwich import Estimates
from runfit.tallies.scores import ScoreTallies, label_column

_KNOTS = np.array([2, 5, 10, 20, 50, 100, 200, 500])
_PLAYERS_AT_A_KNOT = 20
_STRETCHES = 10
_BLOCK_RUNS = 20_000  # whose rows of a wide design take little memory
_MOST_GROUPS = 6  # of a grouping; the others count as one

# A factor's value for each run, and the model's columns for each of its values.
Term = tuple[Ints, Floats]


@dataclass(frozen=True)
class History:
    rows: pl.DataFrame  # some of `ScoreTallies.runs`
    groupings: list[str]

    @classmethod
    def of(cls, tallies: ScoreTallies, rows: pl.DataFrame) -> "History":
        """Where lower is better, a run that did not finish says nothing of the score."""
        finished = rows.filter(~(pl.col("censored") & tallies.lower_is_better))
        return cls(finished, [name for name in tallies.groupings if name != tallies.cause])

    def column(self, name: str) -> Ints:
        return self.rows[name].to_physical().to_numpy().astype(np.int64)

    @cached_property
    def player(self) -> Ints:
        return distinct(self.column("player"))[1]

    @cached_property
    def log_score(self) -> Floats:
        """Winsorised, so that neither zeros nor a wild score decide a typical one."""
        score = self.rows["score"].to_numpy()
        floor = np.quantile(score[score > 0], 0.01) / 2 if score.any() else 1.0
        logs = np.log(np.maximum(score, floor))
        low, high = np.quantile(logs, [0.05, 0.95])
        return logs.clip(2 * low - high, 2 * high - low) if high > low else logs

    def uncensored(self, values: Floats) -> Floats:
        """These values (runs × quantities) as they would be if nobody quit."""
        score, censored = self.rows["score"].to_numpy(), self.rows["censored"].to_numpy()
        if "day" not in self.rows or not censored.any():
            return pseudo_observations(values, score, censored)
        # Players may come to quit more readily, so each stretch of the calendar has its own rate.
        before = self.rows["day"].rank("min").fill_null(1).to_numpy().astype(np.int64) - 1
        return pseudo_observations(values, score, censored, before * _STRETCHES // len(score))

    def knots(self, last: int) -> Ints:
        """The runs at which the practice curve may bend. With few players it is a power law."""
        reached = np.array([self.rows.filter(number=knot).height for knot in _KNOTS])
        return np.r_[1, _KNOTS[(reached >= _PLAYERS_AT_A_KNOT) & (last > _KNOTS)], last]

    def leaving(self) -> Term:
        """A player's last run is set apart, since a bad score may be why it was the last."""
        number = pl.col("number")
        last = (number == number.max().over("player")) & (number < number.max())
        return self.rows.select(last.cast(pl.Int64)).to_series().to_numpy(), np.eye(2)[:, 1:]

    def groups(self) -> dict[str, Term]:
        terms = {}
        for name in map(label_column, self.groupings):
            label = pl.col(name)
            size_order = pl.struct(size=-pl.len().over(label).cast(pl.Int64), label=label)
            rank = self.rows.select(size_order.rank("dense").cast(pl.Int64) - 1).to_series()
            code = rank.clip(0, _MOST_GROUPS).to_numpy()
            terms[name] = code, np.eye(code.max() + 1)[:, 1:]
        return terms


def linear_spline(x: Floats | Ints, knots: Floats | Ints) -> Floats:
    """Columns whose coefficients are a broken line's rise from the first knot to each other."""
    return np.transpose([np.interp(x, knots, unit) for unit in np.eye(len(knots))])[:, 1:]


def regress(values: Floats, player: Ints, terms: Mapping[str, Term], *, within: bool) -> Estimates:
    """Least squares with errors by player, and `within` them if each has an effect of their own."""
    count, blocks = len(values) // _BLOCK_RUNS + 1, []
    block_of = player % count
    for block in np.unique(block_of):
        at = np.flatnonzero(block_of == block)
        cells = Cells.of(player[at] // count, {name: code[at] for name, (code, _) in terms.items()})
        own = values[at]
        blocks.append(Sums(cells.codes, cells.total(), cells.total(own), float(own @ own)))
    design = Design.of({name: columns for name, (_, columns) in terms.items()})
    return fit_linear(blocks, design, np.inf if within else 0).coefficients()
