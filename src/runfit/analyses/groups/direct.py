"""The groups of one grouping as recorded: what the pooled model starts from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from runfit.analyses.frames import codes
from runfit.arrays import Bools, Floats, Ints
from runfit.inference.panel import DesignEffects, Panel
from runfit.labels import ALL
from runfit.tallies.cells import moments
from runfit.tallies.scores import ScoreTallies, label_column

QUANTILES = {"median": 0.5, "p90": 0.9}
# From this many runs, one is expected above the 90th percentile, and the median lies among them.
ENOUGH_RUNS = 10
MEAN, CV, MEDIAN, P90 = range(4)  # the columns of `Groups.design`


def finished(tallies: ScoreTallies) -> ScoreTallies:
    """Where lower is better, a run that did not finish has no score to count."""
    if not tallies.lower_is_better or tallies.moments["censored"][0] in (0, tallies.overview[0]):
        return tallies
    counts = tallies.counts.with_columns(runs=pl.col("runs") - pl.col("censored"), censored=0)
    counts = counts.filter(pl.col("runs") > 0)
    return replace(
        tallies,
        counts=counts,
        moments=moments(counts.with_columns(low="score", high="score")),
        sample=tallies.sample.filter(~pl.col("censored")),
    )


@dataclass(frozen=True)
class Groups:
    """A value per group, and a cell for each score of each group, in order of group and score."""

    labels: pl.Series
    n: Floats
    mean: Floats
    variance: Floats  # over n
    highest: Floats
    resolution: float
    cell_group: Ints
    cell_score: Floats
    cell_runs: Ints
    panel: Panel
    panel_group: Ints

    @classmethod
    def of(cls, tallies: ScoreTallies, grouping: str) -> "Groups":
        summary, cells = tallies.moments_of(grouping), tallies.counts_of(grouping)
        labels, panel = summary["group"], tallies.panel()
        n, mean, variance, highest = summary["n", "mean", "variance", "highest"].to_numpy().T
        return cls(
            *(labels, n, mean, variance, highest, tallies.resolution),
            codes(cells["group"], labels),
            cells["score"].to_numpy(),
            cells["runs"].to_numpy().astype(np.int64),
            panel,
            np.zeros_like(panel.player, dtype=np.int64)
            if grouping == ALL
            else codes(tallies.sample[label_column(grouping)], labels),
        )

    def average(self, of_cells: Floats) -> Floats:
        """Over each group's runs."""
        return np.bincount(self.cell_group, self.cell_runs * of_cells) / self.n

    @cached_property
    def cell_reached(self) -> Floats:
        """The runs of a cell's group that scored as much or less."""
        return self.cell_runs.cumsum() - (self.n.cumsum() - self.n)[self.cell_group]

    def cell_at(self, rank: Floats) -> Ints:
        """Where each group's run of this rank lies, counting from 1."""
        before = self.n.cumsum() - self.n
        return np.searchsorted(self.cell_runs.cumsum(), before + np.clip(rank, 1, self.n))

    def quantile(self, level: float) -> Floats:
        """The lowest score that this share of a group's runs does not pass."""
        return self.cell_score[self.cell_at(np.ceil(level * self.n))]

    @cached_property
    def unit(self) -> Floats:
        """The mean, as something to divide by."""
        return np.where(self.mean > 0, self.mean, 1)

    def cv_influence(self, score: Floats, group: Ints) -> Floats:
        """What a run adds to its group's log coefficient of variation, by the delta method."""
        deviation = score - self.mean[group]
        variance = np.where(self.variance > 0, self.variance, np.inf)[group]
        return (deviation**2 - self.variance[group]) / (2 * variance) - deviation / self.unit[group]

    @cached_property
    def design(self) -> DesignEffects:
        score, group = self.panel.score, self.panel_group
        influence = [score / self.unit[group], self.cv_influence(score, group)]
        influence += [np.sign(score - self.quantile(level)[group]) for level in QUANTILES.values()]
        return self.panel.design_by_group(np.transpose(influence), group, len(self.n))

    def sampling_error(self, independent: Floats, statistic: int) -> tuple[Floats, Floats]:
        """From a statistic's variance in independent runs, its own and the part that is shared."""
        effect = self.design.effect[:, statistic]
        shared = self.design.shared[statistic] * self.n / self.n.sum()
        return independent * effect, independent * np.minimum(shared, effect - 1)

    @property
    def decided_by_one_run(self) -> Bools:
        """Whether the highest run holds a large share of the total, and more than by chance."""
        share = np.minimum(self.highest / (self.n * self.unit), 1)
        # Fisher's (1929) bound on that chance, for exponential scores
        return (share > 0.25) & (self.n * (1 - share) ** (self.n - 1) < 1e-3)
