"""What the analyses of scores are given."""

import math
from dataclasses import dataclass, field, replace
from datetime import date

import polars as pl

from runfit.errors import InputError
from runfit.inference.panel import Panel
from runfit.inference.tally import Tally
from runfit.labels import ALL
from runfit.tallies.cells import moments
from runfit.tallies.runs import FEWEST_PLAYERS
from runfit.tallies.sampling import one_per_player
from runfit.tallies.summary import summary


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
    solo: pl.LazyFrame
    # grouping, group, n, zeros, censored, won, mean, variance (over n), sum_log (of the positive
    # scores), lowest, highest; taken before binning
    moments: pl.DataFrame
    # grouping, group, cause, runs, censored, won; empty without a cause, and not for its grouping
    crossed: pl.DataFrame
    # day, cause (`all` without one), runs; empty without a time
    days: pl.DataFrame
    # file, line, score, censored, won and the label columns of the 200 highest runs, highest
    # first; or of the lowest, lowest first, of those that finished where `lower_is_better`
    extremes: pl.DataFrame
    # About 100,000 of `runs`, with `pair_weight` and `ticket`; see `Panel`
    sample: pl.DataFrame
    # Every run up to MOST_RUNS, and past that whole players, by player and in order of play: player
    # (numbered from 0 in a seeded order; a run without one is a player of its own), number (1 for
    # the player's first run), score, censored, won, day (if there is a time), and the label
    # columns, as Enums in order of label. Without a player column, the order is that of the files.
    runs: pl.LazyFrame
    named_players: int | None
    lower_is_better: bool = False
    # Scores beyond these are suspect; see `screen.py`.
    low_fence: float = -math.inf
    high_fence: float = math.inf
    baseline: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return summary(self, "scores")

    @property
    def overview(self) -> tuple[int, int | None, date | None, date | None]:
        first, last = self.days.select(first=pl.col("day").min(), last=pl.col("day").max()).row(0)
        return self.moments["n"][0], self.named_players, first, last

    @property
    def group_sizes(self) -> pl.DataFrame:
        return self.moments.filter(pl.col("grouping") != ALL)

    def runs_of_some_players(self, most: int) -> pl.LazyFrame:
        """`runs`, cut to about this many by a seeded draw of whole players."""
        n, last = self.runs.select(pl.len(), pl.col("player").max()).collect().row(0)
        if n <= most:
            return self.runs
        if not self.has_players:
            return self.runs.filter(pl.col("player").hash() / 2.0**64 < most / n)
        drawn = pl.col("player") < max(last * most // n, FEWEST_PLAYERS)
        return self.runs.head(self.runs.select(drawn.sum()).collect().item())

    def one_run_per_player(self, grouping: str = ALL) -> pl.DataFrame:
        """The rows of `sample` that exact tests use: a seeded one for each player in each group.

        Data of one player describe that player, and keep every run.
        """
        if self.sample["player"].n_unique() == 1:
            return self.sample
        return one_per_player(self.sample, *([] if grouping == ALL else [label_column(grouping)]))

    def without_suspects(self) -> "ScoreTallies":
        """Without the runs beyond the fences, save in `crossed` and `days`."""
        inside = pl.col("score").is_between(self.low_fence, self.high_fence)
        if self.counts.select(inside.all()).item():
            return self
        # A run that stopped early says nothing of how low a score can be.
        early = pl.col("score") < self.low_fence
        kept = inside | (early & pl.col("censored").cast(pl.Boolean))
        stopped = {
            "runs": pl.when(early).then("censored").otherwise("runs"),
            "won": pl.col("won") * inside,
        }
        counts = self.counts.filter(kept).with_columns(**stopped)
        return replace(
            self,
            counts=counts,
            solo=self.solo.filter(kept).with_columns(**stopped),
            moments=moments(counts.with_columns(low="score", high="score")),
            extremes=self.extremes.filter(inside),
            sample=self.sample.filter(kept),
            runs=self.runs.filter(kept),
        )

    def moments_of(self, grouping: str) -> pl.DataFrame:
        """A grouping's rows of `moments`, in order of label."""
        if grouping not in (known := [ALL, *self.groupings]):
            raise InputError(f"There is no grouping '{grouping}'. Choose from: {', '.join(known)}.")
        return self.moments.filter(pl.col("grouping") == grouping)

    def counts_of(self, grouping: str | None, *, solo: bool = False) -> pl.DataFrame:
        chosen = pl.col("grouping").eq_missing(grouping)
        return self.solo.filter(chosen).collect() if solo else self.counts.filter(chosen)

    def by_group(self, grouping: str, *, solo: bool = False) -> dict[str, Tally]:
        """Each group's tally, in order of label."""
        rows = self.counts_of(grouping, solo=solo)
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
