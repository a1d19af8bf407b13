"""What the analyses of streaks and attempts are given."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import polars as pl

from runfit.arrays import Ints
from runfit.labels import ALL, MISSING
from runfit.tallies.summary import summary

MOST_ATTEMPTS = 4_000_000
GROUP_SIZES = pl.Schema({"grouping": pl.String, "group": pl.String, "n": pl.Int64})
# How many like attempts in a row count as hot or cold.
DEPTHS = (1, 2, 3)
# What follows k hits or k misses: the rows of the table whose two shares are compared.
TRANSITIONS = ("hot_hits", "hot_misses", "cold_hits", "cold_misses")


def level_names(rows: pl.LazyFrame) -> list[str]:
    """In order, and without the blank level, which comes last."""
    kind = rows.collect_schema().get("level")
    return (
        [name for name in kind.categories if name != MISSING] if isinstance(kind, pl.Enum) else []
    )


@dataclass(frozen=True)
class StreakTallies:
    """A data set of streaks or attempts, reduced.

    Attempts are held as one streak per miss, zeros included, and one that is open at each
    session's end. A streak's `excess` is its length less the shortest that could be recorded.
    """

    kind: str
    has_players: bool
    zeros_recorded: bool
    zeros_dropped: int  # lengths of 0 in a list that `zeros_recorded: false` says has none
    # player, in natural order; hits and misses that bear on ability; unless `has_counts`, longest.
    # Attempts add `runs` of at least one hit, `open_runs`, and `{transition}_{k}` for each of the
    # TRANSITIONS and DEPTHS. Lists add `unfinished`.
    players: pl.DataFrame
    # player (a row of `players`, ascending), streaks, excess; a list has one session per player
    sessions: pl.DataFrame
    # streaks, excess: sets of streaks that are exchangeable under a constant chance. For attempts
    # they are the sessions. In a list, each unfinished streak is joined to the player's next.
    blocks: pl.DataFrame
    # excess, streaks: how often each occurs in the blocks
    lengths: pl.DataFrame
    # player, excess, unfinished, streaks: a list as recorded, if any streak was joined to another
    unjoined: pl.DataFrame
    interrupted: int  # players who went on after an unfinished streak
    has_counts: bool = False  # rows had `tries`, so nothing is known of streaks or sessions
    # Every attempt, counted by player (a row of `players`), level (an Enum in the game's order,
    # the blank level last), day and `by:{grouping}` (Enums), where there are such: made, tries and,
    # with levels, to_pass (the tries up to the player's first pass). Sorted by player, then in
    # order of play. Without a player column each row of the data is a cell, and its own player.
    cells: pl.LazyFrame = field(default_factory=pl.LazyFrame)
    # Single attempts up to about MOST_ATTEMPTS, and past that whole players, in order of play:
    # player (a row of `players`), session (from 0 within the player), any level and groups, made
    attempts: pl.LazyFrame = field(default_factory=pl.LazyFrame)
    groupings: list[str] = field(default_factory=list)
    group_sizes: pl.DataFrame = field(default_factory=GROUP_SIZES.to_frame)
    baseline: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return summary(self, self.kind)

    @property
    def overview(self) -> tuple[int, int | None, date | None, date | None]:
        """The attempts or streaks, the named players, and the first and last day."""
        counted = (
            pl.col("hits") + pl.col("misses")
            if self.kind == "attempts"
            else pl.col("misses") + pl.col("unfinished")
        )
        first = last = None
        if "day" in self.cells.collect_schema():
            days = self.cells.select(first=pl.col("day").min(), last=pl.col("day").max())
            first, last = days.collect(engine="streaming").row(0)
        players = self.players.height if self.has_players else None
        return self.players.select(counted.sum()).item(), players, first, last

    @property
    def has_levels(self) -> bool:
        """Whether the attempts are at more than one level."""
        return len(level_names(self.cells)) > 1

    @property
    def shortest(self) -> int:
        return 0 if self.zeros_recorded else 1

    @property
    def labels(self) -> pl.Series:
        """The players and then, where the data name them, the row that pools them."""
        return self.players["player"].extend_constant(ALL, int(self.has_players))

    def column(self, name: str) -> Ints:
        """A count for each of `labels`."""
        counts = self.players[name].to_numpy()
        return np.append(counts, counts.sum()) if self.has_players else counts
