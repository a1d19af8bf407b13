"""Whether a hit is likelier after hits than after misses."""

from dataclasses import asdict

import numpy as np
import polars as pl

from runfit.analyses.streaks.hot_hand_test import HotHand, compare_with_shuffles, pool_players
from runfit.analyses.streaks.shuffles import Sessions, differences
from runfit.arrays import stream
from runfit.formatting import counted
from runfit.inference.multiplicity import holm
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.streaks import DEPTHS, SEQUELS, StreakTallies

_PLAYERS = {
    "player": pl.String,
    "k": pl.Int64,
    **dict.fromkeys(("raw", "adjusted", "p_value", "p_holm", "bias"), pl.Float64),
    **dict.fromkeys(("after_hits", "after_misses"), pl.Int64),
    "method": pl.String,
    "samples": pl.Int64,
    "reason": pl.String,
}
_POOLED = {
    **dict.fromkeys(("k", "players"), pl.Int64),
    **dict.fromkeys(
        ("raw", "adjusted", "estimate", "lower", "upper", "standard_error", "p_value"), pl.Float64
    ),
}


def measure_hot_hand(tallies: StreakTallies, *, seed: int = 2011) -> Tables:
    """`hot_hand` and `hot_hand_pooled`; both are empty for a list of streaks."""
    if tallies.kind != "attempts":
        return {
            "hot_hand": pl.DataFrame(schema=_PLAYERS),
            "hot_hand_pooled": pl.DataFrame(schema=_POOLED),
        }
    columns = [f"{sequel}_{k}" for k in DEPTHS for sequel in SEQUELS]
    counts = tallies.players.select(columns).to_numpy().reshape(-1, len(DEPTHS), len(SEQUELS))
    player, streaks, hits = (column.to_numpy() for column in tallies.sessions)
    result = compare_with_shuffles(
        differences(counts), Sessions(player, hits, streaks - 1), stream(seed, "hot hand")
    )
    pooled = pl.DataFrame(
        [
            {"k": k, "players": 0} | (asdict(mean) if (mean := pool_players(result, k - 1)) else {})
            for k in DEPTHS
        ],
        schema=_POOLED,
    )
    rows = pl.concat(_players(tallies.players, result, k) for k in DEPTHS)
    rows = rows.sort("position", "k").select(list(_PLAYERS))
    if tallies.has_players:
        rows = pl.concat([rows, _everyone(pooled)], how="diagonal")
    return {"hot_hand": rows, "hot_hand_pooled": pooled}


def _players(players: pl.DataFrame, result: HotHand, k: int) -> pl.DataFrame:
    raw, bias, p_value = (each[:, k - 1] for each in (result.raw, result.bias, result.p_value))
    exists = ~np.isnan(raw)
    p_holm = np.full_like(raw, np.nan)
    p_holm[exists] = holm(p_value[exists])
    hot_hits, hot_misses, cold_hits, cold_misses = (pl.col(f"{name}_{k}") for name in SEQUELS)
    in_a_row = " in a row" * (k > 1)
    hits, misses = counted(k, "hit"), "1 miss" if k == 1 else f"{k} misses"
    no_hot, no_cold = pl.col("after_hits") == 0, pl.col("after_misses") == 0
    rows = players.with_row_index("position").with_columns(
        k=pl.lit(k, pl.Int64),
        raw=raw,
        adjusted=raw - bias,
        p_value=p_value,
        p_holm=p_holm,
        bias=bias,
        after_hits=hot_hits + hot_misses,
        after_misses=cold_hits + cold_misses,
        samples=pl.Series(result.samples[:, k - 1]).replace(0, None),
    )
    return rows.fill_nan(None).with_columns(
        method=pl.when(pl.Series(result.from_tail[:, k - 1]))
        .then(pl.lit("fitted tail"))
        .when(pl.col("samples").is_not_null())
        .then(pl.lit("shuffles"))
        .when(pl.Series(exists))
        .then(pl.lit("exact")),
        reason=pl.when(no_hot & no_cold)
        .then(pl.lit(f"no attempt follows {hits} or {misses}{in_a_row}"))
        .when(no_hot)
        .then(pl.lit(f"no attempt follows {hits}{in_a_row}"))
        .when(no_cold)
        .then(pl.lit(f"no attempt follows {misses}{in_a_row}")),
    )


def _everyone(pooled: pl.DataFrame) -> pl.DataFrame:
    exists = pl.col("players") > 0
    return pooled.select(
        "k",
        "raw",
        "adjusted",
        "p_value",
        player=pl.lit(ALL),
        bias=pl.col("raw") - pl.col("adjusted"),
        method=pl.when(exists).then(pl.lit("mean of players")),
        reason=pl.when(~exists).then(pl.lit("no player has attempts after both hits and misses")),
    )
