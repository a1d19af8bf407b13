"""The runs that stand beyond a gap which an honest player would hardly cross.

Each gap is judged as if nothing lay above it, so that wild scores cannot vouch for one another.
The yardstick is a Pareto tail, fitted by Hill's (1975) estimator to the best runs of the players
below the gap. Runs are ranked by merit: the score, or its reciprocal where lower is better.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from runfit.arrays import Floats, Ints
from runfit.labels import ALL, WON
from runfit.tallies.scores import ScoreTallies

_GAP_LEVEL = 0.005
_JUDGES = 100  # players below a gap, and at most half of them
_FEWEST_JUDGES = 4
_FEWEST_PLAYERS = 10
_LARGEST_SHARE = 0.2  # of the players: more would be a second population
_DEPTH = 5_000  # players read, in a large data set
_FEWEST_IN_GROUP = 5
# Across a gap that is judged by runs, which do not show how much steady players differ.
_LEAST_RATIO = 1.5


def with_fences(tallies: ScoreTallies) -> ScoreTallies:
    """Where lower is better, idle runs are fenced off too, as far the other way."""
    lowest = Ranking.of(tallies, -1).fence if tallies.lower_is_better else -np.inf
    return replace(tallies, low_fence=lowest, high_fence=Ranking.of(tallies, 1).fence)


@dataclass(frozen=True)
class ParetoTails:
    """Tails with an exponential log merit, whose scale has the reciprocal prior."""

    start: Floats  # a score
    players: Floats  # who passed it; NaN if too few
    total: Floats  # of the log merit by which they did

    def chance(self, gap: Floats) -> Floats:
        """That a player who passes some log merit passes it by this much."""
        return (1 + gap / self.total) ** -self.players

    def gap(self, chance: float) -> Floats:
        return self.total * (chance ** (-1 / self.players) - 1)


@dataclass(frozen=True)
class Ranking:
    """The runs and players at one end of the scores, the furthest first."""

    tallies: ScoreTallies
    side: int  # 1 for the highest scores, −1 for the lowest
    by_player: bool  # or else each run counts as a player
    runs: pl.DataFrame  # player, score, won: down to the last player who could be a suspect
    bests: Floats  # each player's furthest score
    middle: float  # the middle player's score

    @classmethod
    def of(cls, tallies: ScoreTallies, side: int) -> "Ranking":
        """By player, unless they are few or the wild runs befall many of them, as a bug's do."""
        by_runs, players = cls._of(tallies, side, by_player=False), tallies.named_players or 0
        if players < _FEWEST_PLAYERS or by_runs.suspect_players > _LARGEST_SHARE * players:
            return by_runs
        return cls._of(tallies, side, by_player=True)

    @classmethod
    def _of(cls, tallies: ScoreTallies, side: int, *, by_player: bool) -> "Ranking":
        score, counted = pl.col("score"), tallies.overall(solo=by_player)
        # A time is no result unless the run finished, and a zero says nothing of the top scores.
        judged = ~(pl.col("censored") & tallies.lower_is_better) & ((score > 0) | (side < 0))
        counts = counted.counts - counted.censored * tallies.lower_is_better
        values, above = counted.values[::-side], counts[::-side].cumsum()
        middle = float(values[above.searchsorted(above[-1] / 2)])
        depth = _depth(values, above, middle, tallies.resolution)
        reach = values[above.searchsorted(depth)] if depth < above[-1] else -side * np.inf

        within_reach = score >= reach if side > 0 else score <= reach
        runs = tallies.runs.select("player", "score", "censored", "won").filter(within_reach)
        read = runs.collect().filter(judged).drop("censored").cast({"player": pl.Int64})
        # Millions of runs may be tied there.
        tied = read.filter(score == reach)
        read = pl.concat([read.filter(score != reach), tied.gather_every(len(tied) // depth or 1)])
        # Of very many players only some are kept, but the furthest runs always are.
        others = tallies.extremes.filter(judged, within_reach)
        others = others.join(read, on="score", how="anti")
        others = others.select(player=-1 - pl.int_range(pl.len()), score=score, won="won")
        read = pl.concat([read, others])
        if not by_player:
            read = read.with_columns(player=pl.int_range(pl.len()))
        bests = read.group_by("player").agg((score * side).max())["score"].sort(descending=True)
        if len(bests):
            read = read.filter(side * score >= bests[round(_LARGEST_SHARE * len(bests))])
        read = read.sort(side * score, "won", "player", descending=True)
        return cls(tallies, side, by_player, read, side * bests.to_numpy(), middle)

    def log_merit(self, scores: Floats) -> Floats:
        return self.side * np.log(np.maximum(scores + self.tallies.resolution / 2, 1e-100))

    def tails(self, first: Ints) -> ParetoTails:
        """For each of these places among `bests`, the tail of the players from there down."""
        merits, step = self.log_merit(self.bests), self.tallies.resolution
        judges = np.minimum((len(merits) - first) // 2, _JUDGES)
        last, sums = np.minimum(first + judges, len(merits) - 1), np.r_[0, merits.cumsum()]
        # Rounding hides up to a step of each player's lead.
        hidden = step / (self.bests[last] + step / 2) if step else 0.0
        total = sums[first + judges] - sums[first] + judges * (hidden - merits[last])
        total += merits[np.minimum(first, last)] - merits[last]  # the one judged got this far too
        players = np.where(judges >= _FEWEST_JUDGES, judges, np.nan)
        return ParetoTails(self.bests[last], players, np.maximum(total, 1e-9))

    @cached_property
    def rivals(self) -> tuple[Ints, Ints]:
        """For each run but the last: how many players got as far, and the run to set it against.

        That is the next run, but for the middle one of the runs by which a player leads the next
        player, which is set against that player's best. An expert's runs trail down to the others'.
        """
        player = self.runs["player"]
        is_best = player.is_first_distinct().to_numpy()
        players, bests, ahead = player.to_numpy(), np.flatnonzero(is_best), is_best.cumsum()
        leading = np.flatnonzero(players == players[bests][ahead - 1])
        lead = np.bincount(ahead[leading] - 1)
        below = np.arange(1, len(players))
        below[leading[lead.cumsum() - lead + (lead - 1) // 2][:-1]] = bests[1:]
        return ahead[:-1], below

    @cached_property
    def fence(self) -> float:
        """The score beyond which runs are suspect; infinite if none is."""
        merit, won = self.log_merit(self.runs["score"].to_numpy()), self.runs["won"].to_numpy()
        ahead, below = self.rivals
        # Scores in clusters have gaps too, so one must also outspan the way up from the middle.
        climb = np.maximum(merit[below] - self.log_merit(np.array(self.middle)), 0)
        needed = np.maximum(self.tails(ahead).gap(_GAP_LEVEL), np.log(2 - np.exp(-climb)))
        if self.tallies.has_players and not self.by_player:
            needed = np.maximum(needed, np.log(_LEAST_RATIO))
        first_win = won[:-1] & (won[::-1].cumsum()[::-1][below] == 0)  # its bonus is no gap
        fences = np.exp(self.side * (merit[below] + needed / 2)) - self.tallies.resolution / 2
        for fence in fences[(merit[:-1] - merit[below] > needed) & ~first_win][::-1]:
            if not self._is_a_group(fence):
                return float(fence)
        return self.side * np.inf

    @property
    def suspect(self) -> pl.Expr:
        return self.side * pl.col("score") > self.side * self.fence

    @property
    def suspect_players(self) -> int:
        if np.isinf(self.fence):
            return 0
        finished = ~(pl.col("censored") & self.tallies.lower_is_better)
        players = self.tallies.runs.filter(self.suspect, finished).select(
            pl.col("player").n_unique()
        )
        return max(int(players.collect().item()), 1)

    def _is_a_group(self, fence: float) -> bool:
        """Whether most of some group's players lie beyond, as in a mode that scores otherwise."""
        runs, beyond = pl.col("runs"), self.side * pl.col("score") > self.side * fence
        counts = self.tallies.solo.filter(pl.col("grouping") != ALL, pl.col("group") != WON)
        groups, apart = counts.group_by("grouping", "group"), runs.filter(beyond).sum()
        most = (apart >= _FEWEST_IN_GROUP) & (2 * apart > runs.sum())
        return groups.agg(most=most).collect()["most"].any()


def _depth(values: Floats, above: Ints, middle: float, step: float) -> int:
    """How many players to read, so as to get well past any wide gap near the top."""
    usual = np.minimum(np.abs(values[1:] - middle), values[1:] / 2)
    wide = np.abs(np.diff(values)) > np.maximum(usual, 1.5 * step)
    apart = above[:-1][wide & (above[:-1] <= _LARGEST_SHARE * above[-1])].max(initial=0)
    return _DEPTH + int(apart / _LARGEST_SHARE)
