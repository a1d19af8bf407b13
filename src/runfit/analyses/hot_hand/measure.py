"""Whether a hit is likelier after hits than after misses."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from runfit.analyses.hot_hand import HOT_HAND, HOT_HAND_POOLED
from runfit.analyses.hot_hand.dynamic_panel import fit_panel
from runfit.analyses.hot_hand.permutation import PermutationTests, compare_with_shuffles
from runfit.analyses.hot_hand.shuffles import Counts, Sessions, differences
from runfit.analyses.streaks.rivals import LEVEL_FOLLOWS, Attempts, attempts_of, find_rival
from runfit.arrays import Floats, stream
from runfit.inference.covariance import variance_of_means
from runfit.inference.multiplicity import holm
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.streaks import DEPTHS, TRANSITIONS, StreakTallies

_MANY_PLAYERS = 10  # with fewer, their spread is no guide, and the interval is for them alone
_MEAN = "mean of players"


def measure_hot_hand(tallies: StreakTallies, *, seed: int = 2011) -> Tables:
    """`hot_hand` and `hot_hand_pooled`; both are empty for a list of streaks."""
    if tallies.kind != "attempts":
        return {table.name: table.from_rows([]) for table in (HOT_HAND, HOT_HAND_POOLED)}
    attempts = attempts_of(tallies)
    rival = find_rival(attempts)
    names = [f"{transition}_{k}" for k in DEPTHS for transition in TRANSITIONS]
    counts = tallies.players.select(names).to_numpy().reshape(-1, len(DEPTHS), len(TRANSITIONS))
    raw = differences(counts)
    player, streaks, hits = (column.to_numpy() for column in tallies.sessions)
    sessions = Sessions(player, hits, streaks - 1)
    tests = PermutationTests.none(raw.shape)
    if not rival:
        tests = compare_with_shuffles(raw, sessions, stream(seed, "hot hand"))

    # The bias of a player's own figure fades with the record's length, but not with more players.
    long_records = len(raw) == len(player) and 3 * len(raw) <= np.median(hits + streaks - 1)
    steady = long_records and not find_rival(attempts, wary=True)
    pooled = []
    for k, own, adjusted in zip(DEPTHS, raw.T, (raw - tests.bias).T, strict=True):
        has = ~np.isnan(own)
        row: dict[str, Any] = {"k": k, "players": has.sum()}
        if has.any():
            row |= {"raw": own[has].mean(), "adjusted": adjusted[has].mean()}
        if rival == LEVEL_FOLLOWS:
            row["reason"] = rival
        elif steady and has.sum() >= _MANY_PLAYERS and np.ptp(adjusted[has]):
            row |= _mean_of_players(adjusted[has])
        else:
            row |= _panel(attempts, k)
        pooled.append([row.get(name) for name in HOT_HAND_POOLED.columns])

    # Each k is tested overall and, where there are several players, among them.
    families = len(DEPTHS) * min(len(raw), 2)
    everyone = HOT_HAND_POOLED.from_rows(pooled).with_columns(
        p_adjusted=(pl.col("p_value") * families).clip(0, 1)
    )
    rows = _players(tallies.players["player"], counts, tests, rival).with_columns(
        p_adjusted=(pl.col("p_holm") * families).clip(0, 1)
    )
    return {
        "hot_hand": HOT_HAND.from_frames(
            [rows, *[_as_player(everyone, rival)] * tallies.has_players]
        ),
        "hot_hand_pooled": everyone,
    }


def _mean_of_players(adjusted: Floats) -> dict[str, Any]:
    """Miller and Sanjurjo's estimate. The t interval makes up for the plain standard error."""
    players = len(adjusted)
    summary = _summary(adjusted.mean(), adjusted.var() / (players - 1), players - 1)
    return summary | {"standard_error": adjusted.std() / np.sqrt(players), "method": _MEAN}


def _panel(attempts: Attempts, k: int) -> dict[str, Any]:
    fit = fit_panel(attempts, k)
    if isinstance(fit, str):
        return {"reason": fit}
    n = len(fit.influence)
    spread = variance_of_means(n * fit.influence[:, None], fit.player)
    variance, freedom = spread.by_player.item(), spread.freedom.item()
    if not freedom > _MANY_PLAYERS - 2:
        variance, freedom = spread.independent.item(), n - 1
    if variance < 1e-12:
        return {"reason": "the attempts follow a fixed pattern"}
    return _summary(fit.estimate, variance, freedom) | {"method": "dynamic panel"}


def _summary(estimate: float, variance: float, freedom: float) -> dict[str, Any]:
    error = np.sqrt(variance)
    ends = np.clip(estimate + stdtrit(freedom, 0.975) * error * np.array([0, -1, 1]), -1, 1)
    test = {"standard_error": error, "p_value": stdtr(freedom, -estimate / error)}
    return dict(zip(("estimate", "lower", "upper"), ends, strict=True)) | test


def _players(
    names: pl.Series, counts: Counts, tests: PermutationTests, rival: str | None
) -> pl.DataFrame:
    raw, p_holm = differences(counts), np.apply_along_axis(holm, 0, tests.p_value)
    figures = {"raw": raw, "adjusted": raw - tests.bias, "p_holm": p_holm, **vars(tests)}
    figures |= {
        "after_hits": counts[..., :2].sum(axis=-1),
        "after_misses": counts[..., 2:].sum(axis=-1),
    }
    rows = pl.DataFrame({name: each.ravel() for name, each in figures.items()}, nan_to_null=True)
    rows = rows.with_columns(
        player=names.gather(np.arange(rows.height) // len(DEPTHS)), k=np.tile(DEPTHS, len(names))
    )
    lacking = (pl.col("after_hits") == 0) + 2 * (pl.col("after_misses") == 0)
    reasons = pl.Series([each for k in DEPTHS for each in (rival, *_unfollowed(k))])
    return rows.with_columns(
        samples=pl.col("samples").replace(0, None),
        method=pl.when("from_tail")
        .then(pl.lit("fitted tail"))
        .when(pl.col("samples") > 0)
        .then(pl.lit("shuffles"))
        .when(pl.col("p_value").is_not_null())
        .then(pl.lit("exact")),
        reason=pl.lit(reasons).gather(4 * (pl.col("k") - DEPTHS[0]) + lacking),
    )


def _unfollowed(k: int) -> list[str]:
    """Why a player has no figure: for want of hits, of misses, or of both."""
    hits, misses = ("1 hit", "1 miss") if k == 1 else (f"{k} hits", f"{k} misses")
    ending = " in a row" * (k > 1)
    return [f"no attempt follows {each}{ending}" for each in (hits, misses, f"{hits} or {misses}")]


def _as_player(everyone: pl.DataFrame, rival: str | None) -> pl.DataFrame:
    return everyone.with_columns(
        **dict.fromkeys(("p_holm", "after_hits", "after_misses", "samples")),
        player=pl.lit(ALL),
        bias=pl.col("raw") - pl.col("adjusted"),
        method=pl.when(pl.col("players") > 0).then(pl.lit(_MEAN)),
        reason=pl.col("reason").fill_null(pl.lit(rival, pl.String)),
    )
