"""How far players get through the levels, and where they leave."""

from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import polars as pl

from runfit.analyses.levels import Quantity
from runfit.arrays import Floats
from runfit.inference.shares import beta_shares

_IN_ORDER = 0.8  # the least share of the levels between their first and furthest that players play
_USUAL_BREAKS = 0.95  # a break longer than this share of all breaks means that a player has left
_CLOCKS_RIGHT = 0.99  # the data end when this share of players have, whatever a stray clock says


@dataclass
class Journeys:
    """Players' ways through the levels, gathered a batch at a time."""

    players: list[pl.DataFrame] = field(default_factory=list)
    arrivals: list[pl.DataFrame] = field(default_factory=list)
    breaks: list[pl.DataFrame] = field(default_factory=list)

    def add(self, cells: pl.DataFrame, visits: pl.DataFrame) -> None:
        level, timed = pl.col("level"), "day" in cells
        visits = visits.with_columns(
            first=level.min().over("player"), visited=pl.len().over("player")
        ).with_columns(starter=pl.col("first") == 0)
        players = visits.filter(level == level.max().over("player"))
        self.arrivals.append(visits.group_by("level", "starter", *["day"] * timed).len())
        if timed:
            days = cells.select("player", "day").unique().sort("player", "day", nulls_last=True)
            gap = pl.col("day").diff().dt.total_days().filter(pl.col("player").diff() == 0)
            self.breaks.append(days.select(gap.drop_nulls().value_counts()).unnest("day"))
            last = days.group_by("player").agg(last=pl.col("day").max())
            players = players.join(last, on="player")
        self.players.append(
            players.drop("player", "tries", "to_pass", pl.selectors.starts_with("first_"))
        )


def trace_funnel(
    journeys: Journeys, levels: int
) -> tuple[dict[Quantity, pl.DataFrame], dict[str, float | str | None]]:
    """`reached` and `left` where they can be told, and this part of `level_players`."""
    players, arrivals = pl.concat(journeys.players), pl.concat(journeys.arrivals)
    starters = int(players["starter"].sum())
    facts: dict[str, float | str | None] = {"starters": starters}
    steps, span = players.select(
        (pl.col("visited") - 1).sum(), (pl.col("level") - pl.col("first")).sum()
    ).row(0)
    if levels > 1 and steps <= _IN_ORDER * span:
        return {}, facts | {"reason": "the log does not follow players from each level to the next"}

    recorded = _by_level(arrivals.filter("starter"), levels)
    players = players.with_columns(len=1, active=False)
    if journeys.breaks and players["last"].count():
        facts["quiet_days"] = quiet = _longest_usual_break(pl.concat(journeys.breaks))
        cutoff = players.select(pl.col("last").quantile(_CLOCKS_RIGHT, "higher").cast(pl.Date))
        recent = pl.col("day", "last") >= cutoff.item() - timedelta(quiet)
        # Of those who arrived lately only the ones who moved on are known, so none of them counts.
        early = (pl.col("day") < cutoff.item() - timedelta(quiet)).fill_null(True)
        players = players.filter(early).with_columns(active=pl.any_horizontal(recent))
        arrivals = arrivals.filter(early)
    finished = (pl.col("level") == levels - 1) & (pl.col("made") > 0)
    stopped, active = players.filter(~finished), pl.col("active").fill_null(False)

    def outcomes(who: pl.Expr) -> tuple[Floats, Floats]:
        settled = _by_level(arrivals.filter(who), levels)
        settled -= _by_level(stopped.filter(who, active), levels)
        return _by_level(stopped.filter(who, ~active), levels), settled

    left, settled = outcomes(pl.lit(True))
    if not settled.any():
        return {}, facts | {"reason": "every player was still active near the end of the data"}
    found = {Quantity.LEFT: shares(left, settled).with_columns(count=left, players=settled)}
    if 2 * starters < sum(each.height for each in journeys.players):
        return found, facts | {"reason": "most players were already past the first level"}
    reached = _product_limit(*outcomes(pl.col("starter")))
    return {Quantity.REACHED: reached.with_columns(count=recorded, players=starters)} | found, facts


def shares(count: Floats, total: Floats, design_effect: Floats | float = 1.0) -> pl.DataFrame:
    """Recorded shares, with Jeffreys' interval."""
    total = np.where(total > 0, total, np.nan)
    share, ends = count / total, beta_shares(count, total, 2, design_effect)
    lower, upper = np.minimum(ends.lower, share), np.maximum(ends.upper, share)
    return pl.DataFrame({"estimate": share, "lower": lower, "upper": upper})


def _by_level(rows: pl.DataFrame, levels: int) -> Floats:
    return np.bincount(rows["level"], rows["len"], levels).astype(float)


def _longest_usual_break(breaks: pl.DataFrame) -> int:
    usual = pl.col("count").cum_sum() >= _USUAL_BREAKS * pl.col("count").sum()
    return breaks.sort("day").select(pl.col("day").filter(usual).first()).item() or 1


def _product_limit(left: Floats, settled: Floats) -> pl.DataFrame:
    """Kaplan and Meier's chance to reach each level, with Greenwood's variance."""
    stayed = np.where(settled > left, settled - left, np.nan)
    reached = np.append(1, np.cumprod(stayed / settled)[:-1])
    greenwood = np.append(0, np.cumsum(left / settled / stayed)[:-1])
    # The players whose plain share would be as precise.
    worth = (1 - reached) / np.where(greenwood > 0, reached * greenwood, np.nan)
    worth = np.where(reached < 1, worth, np.append(settled[0], settled[:-1]))
    certain = pl.int_range(pl.len()) == 0
    return shares(reached * worth, worth).with_columns(
        pl.when(~certain).then(pl.all()).otherwise(1.0)
    )
