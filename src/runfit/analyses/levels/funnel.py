"""How far players get through the levels, and where they leave."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from runfit.analyses.levels import Quantity
from runfit.arrays import Floats
from runfit.inference.shares import beta_shares

_IN_ORDER = 0.8  # the least share of the levels between their first and furthest that players play
_USUAL = 0.95  # the quantile of players' breaks, and of their time in the game, that is waited for
_CLOCKS_RIGHT = 0.99  # the data end when this share of players have, whatever a stray clock says
_CELLS_FOR_BREAKS = 500_000


@dataclass(frozen=True)
class FollowUp:
    """Whose fate the data can tell."""

    quiet_days: int | None = None  # a longer break means that a player has left
    known_before: date = date.max  # from then on passes are known but leaving is not
    began_by: date = date.max  # of later players, only the strong have had time to get far


def follow_up(cells: pl.LazyFrame) -> FollowUp:
    if "day" not in cells.collect_schema():
        return FollowUp()
    day, began, last = pl.col("day"), pl.col("began"), pl.col("last")
    dated = cells.select("player", "day").drop_nulls()
    spans = (
        dated.group_by("player").agg(began=day.min(), last=day.max()).collect(engine="streaming")
    )
    if spans.is_empty():
        return FollowUp()

    def quantile(rows: pl.DataFrame, values: pl.Expr, share: float) -> int:
        return int(rows.select(values.quantile(share, "higher")).item() or 0)

    spans = spans.cast({pl.Date: pl.Int32})
    days = dated.head(_CELLS_FOR_BREAKS).unique().sort(pl.all()).collect().cast(pl.Int64)
    quiet = quantile(days, day.diff().filter(pl.col("player").diff() == 0), _USUAL) or 1
    known = quantile(spans, last, _CLOCKS_RIGHT) - quiet
    # In a game that outlasts the log, half of the players are kept all the same.
    began_by = max(known - quantile(spans, last - began, _USUAL), quantile(spans, began, 0.5))
    return FollowUp(quiet, *(date(1970, 1, 1) + timedelta(each) for each in (known, began_by)))


def count_fates(visits: pl.DataFrame, levels: int, window: FollowUp) -> pl.DataFrame:
    """Sums by level, and by whether the player began at the first."""
    level = pl.col("level")
    furthest = level == level.max().over("player")
    stopped = furthest & ((level < levels - 1) | (pl.col("made") == 0))
    known = pl.lit(True)
    if "day" in visits:
        early = pl.col("day").min().over("player") <= window.began_by
        seen = pl.when(stopped).then(pl.col("last").max().over("player")).otherwise("ended")
        known = (early & (seen < window.known_before)).fill_null(True)
    fates = visits.with_columns(first=level.min().over("player"), stopped=stopped, known=known)
    return (
        fates.with_columns(span=furthest * (level - pl.col("first")), furthest=furthest)
        .group_by("level", starter=pl.col("first") == 0)
        .agg(
            pl.col("known", "furthest", "span").cast(pl.Int64).sum(),
            came=pl.len().cast(pl.Int64),
            left=(pl.col("known") & pl.col("stopped")).cast(pl.Int64).sum(),
        )
    )


def trace_funnel(
    fates: pl.DataFrame, levels: int
) -> tuple[dict[Quantity, pl.DataFrame], str | None]:
    """`reached` and `left` where they can be told, and otherwise why not."""

    def by_level(rows: pl.DataFrame, *names: str) -> list[Floats]:
        return [np.bincount(rows["level"], rows[name], levels).astype(float) for name in names]

    players, visits, span = fates.select(pl.col("furthest", "came", "span").sum()).row(0)
    if levels > 1 and visits - players <= _IN_ORDER * span:
        return {}, "the log does not follow players from each level to the next"
    left, known = by_level(fates, "left", "known")
    if not known.any():
        return {}, "every player was still active near the end of the data"
    found = {Quantity.LEFT: shares(left, known).with_columns(count=left, players=known)}
    came, left, known = by_level(fates.filter("starter"), "came", "left", "known")
    if 2 * came[0] < players:
        return found, "most players were already past the first level"
    reached = _product_limit(left, known).with_columns(count=came, players=came[0])
    return {Quantity.REACHED: reached} | found, None


def shares(count: Floats, total: Floats, design_effect: Floats | float = 1.0) -> pl.DataFrame:
    """Recorded shares, with Jeffreys' interval."""
    total = np.where(total > 0, total, np.nan)
    share, ends = count / total, beta_shares(count, total, 2, design_effect)
    lower, upper = np.minimum(ends.lower, share), np.maximum(ends.upper, share)
    return pl.DataFrame({"estimate": share, "lower": lower, "upper": upper})


def _product_limit(left: Floats, known: Floats) -> pl.DataFrame:
    """Kaplan and Meier's chance to reach each level, with Greenwood's variance."""
    stayed = np.where(known > left, known - left, np.nan)
    reached = np.append(1, np.cumprod(stayed / known)[:-1])
    greenwood = np.append(0, np.cumsum(left / stayed / known)[:-1])
    # The players whose plain share would be as precise.
    worth = (1 - reached) / np.where(greenwood > 0, reached * greenwood, np.nan)
    worth = np.where(reached < 1, worth, np.append(known[0], known[:-1]))
    certain = pl.int_range(pl.len()) == 0
    return shares(reached * worth, worth).with_columns(
        pl.when(~certain).then(pl.all()).otherwise(1.0)
    )
