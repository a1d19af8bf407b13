"""What the analyses of streaks and attempts are given."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from runfit.arrays import Ints
from runfit.labels import ALL

# How many like attempts in a row count as hot or cold.
DEPTHS = (1, 2, 3)
# What follows k hits or k misses: the rows of the table whose two shares are compared.
SEQUELS = ("hot_hits", "hot_misses", "cold_hits", "cold_misses")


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
    # player, in order of label; hits and misses that bear on ability; longest.
    # Attempts add `runs` of at least one hit, `open_runs`, and `{sequel}_{k}` for each of the
    # SEQUELS and DEPTHS. Lists add `unfinished`.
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

    @property
    def groupings(self) -> list[str]:
        return []

    @property
    def group_sizes(self) -> pl.DataFrame:
        return pl.DataFrame(schema={"grouping": str, "group": str, "n": int})

    @property
    def overview(self) -> tuple[int, int | None, date | None, date | None]:
        """The rows, the named players, and the first and last day."""
        counted = (
            pl.col("hits") + pl.col("misses")
            if self.kind == "attempts"
            else pl.col("misses") + pl.col("unfinished")
        )
        return (
            self.players.select(counted.sum()).item(),
            self.players.height if self.has_players else None,
            None,
            None,
        )

    @property
    def shortest(self) -> int:
        return 0 if self.zeros_recorded else 1

    @property
    def labels(self) -> list[str]:
        """The players and then, where the data name them, the row that pools them."""
        return self.players["player"].to_list() + [ALL] * self.has_players

    def column(self, name: str) -> Ints:
        """A count for each of `labels`."""
        counts = self.players[name].to_numpy()
        return np.append(counts, counts.sum()) if self.has_players else counts
