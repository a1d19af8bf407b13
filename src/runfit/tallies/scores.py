"""What the analyses of scores are given."""

from dataclasses import dataclass

import polars as pl

from runfit.errors import InputError
from runfit.labels import ALL
from runfit.scores.repeats import Panel
from runfit.scores.tally import Tally


def label_column(grouping: str) -> str:
    """The column of `extremes` and `sample` that holds a grouping's labels."""
    return f"by:{grouping}"


@dataclass(frozen=True)
class ScoreTallies:
    """A data set of scores, reduced. Frames with a `grouping` also hold grouping `all`.

    Won runs carry the cause `(won)`.
    """

    groupings: list[str]  # the user's column names; the cause column, if any, is the last
    cause: str | None
    has_players: bool
    resolution: float
    min_score: float
    binned: bool
    # grouping, group, score, lower, upper, runs, censored, won; all groups share one grid
    counts: pl.DataFrame
    # The same for one seeded run per player and group; equal to `counts` without players.
    solo: pl.DataFrame
    # grouping, group, n, zeros, censored, won, mean, variance (over n), sum_log (of the positive
    # scores), lowest, highest; taken before binning
    moments: pl.DataFrame
    # grouping, group, cause, runs, censored, won; empty without a cause, and not for its grouping
    crossed: pl.DataFrame
    # day, cause (`all` without one), runs, total, total_squares; empty without a time
    days: pl.DataFrame
    # file, line, score, censored, won and the label columns of the highest runs, highest first
    extremes: pl.DataFrame
    # player, pair_weight, score, censored, won, time (if any) and the label columns; see `Panel`
    sample: pl.DataFrame

    def moments_of(self, grouping: str) -> pl.DataFrame:
        """A grouping's rows of `moments`, in order of label."""
        if grouping not in (known := [ALL, *self.groupings]):
            raise InputError(f"There is no grouping '{grouping}'. Choose from: {', '.join(known)}.")
        return self.moments.filter(pl.col("grouping") == grouping)

    def by_group(self, grouping: str, *, solo: bool = False) -> dict[str, Tally]:
        """Each group's tally, in order of label."""
        rows = (self.solo if solo else self.counts).filter(pl.col("grouping") == grouping)
        columns = ("score", "lower", "upper", "runs", "censored", "won")
        values, lower, upper, runs, censored, won = (rows[name].to_numpy() for name in columns)
        shared = (self.resolution, self.min_score, self.binned)
        return {
            group: Tally(values[at], lower[at], upper[at], runs[at], censored[at], won[at], *shared)
            for group, at in _spans(rows["group"]).items()
        }

    def independent(self, grouping: str) -> dict[str, Tally]:
        """One run per player. Data of one player describe that player, and count every run."""
        return self.by_group(grouping, solo=self.overall(solo=True).n > 1)

    def overall(self, *, solo: bool = False) -> Tally:
        return self.by_group(ALL, solo=solo)[ALL]

    def panel(self) -> Panel:
        """The runs of `sample`, in its order."""
        return panel_of(self.sample)

    def panels(self, grouping: str) -> dict[str, Panel]:
        """Each group's runs. In a very large data set, a rare group's panel may be empty."""
        if grouping == ALL:
            return {ALL: self.panel()}
        rows = self.sample.sort(label_column(grouping), maintain_order=True)
        spans = _spans(rows[label_column(grouping)])
        groups = self.moments_of(grouping)["group"]
        return {group: panel_of(rows[spans.get(group, slice(0))]) for group in groups}


def panel_of(rows: pl.DataFrame) -> Panel:
    """The panel of some rows of `ScoreTallies.sample`."""
    columns = ("score", "censored", "won", "player", "pair_weight")
    return Panel(*(rows[name].to_numpy() for name in columns))


def _spans(sorted_labels: pl.Series) -> dict[str, slice]:
    spans, start = {}, 0
    for length, label in sorted_labels.rle().struct.unnest().iter_rows():
        spans[label] = slice(start, start + length)
        start += length
    return spans
