"""Whether success breeds success."""

from typing import Any

import polars as pl

from runfit.analyses.streaks.views import named
from runfit.formatting import counted, number, p_value
from runfit.labels import ALL
from runfit.report.parts import INTERVAL, Listing, Section
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL

_TITLE = "The hot hand"
_USUAL_LEVEL = 0.05
_VAGUE = 0.3  # an interval this wide would hide even a strong hot hand
_K = pl.col("k").alias("In a row")
_BIAS = (
    "A player has a hot hand if success breeds success. The measure is the share of hits after a "
    "run of hits, less the share after a run of misses. In a finite sequence it is below zero on "
    "average even for a coin, so it is corrected."
)
_METHOD = (
    "The difference in shares is corrected by its expectation for independent attempts (Miller and "
    "Sanjurjo, 2018), or for long or repeated sessions by its mean over shuffles. One-sided "
    "p-values come from shuffles within sessions, with Holm's correction across players. A finding "
    "also allows for the three lengths of run."
)


def section(results: Results) -> Section | None:
    if "hot_hand_pooled" not in results.tables or results.tables["hot_hand_pooled"].is_empty():
        return None
    pooled = results.tables["hot_hand_pooled"]
    measured = pooled.filter(pl.col("standard_error") > 0)
    if measured.is_empty():
        text = "A hot hand cannot be measured: too few attempts follow both hits and misses."
        return Section("hot_hand", _TITLE, paragraphs=[text])
    findings, paragraphs = [_overall(measured, pooled.height)], [_BIAS]
    listings = [
        Listing(
            "Differences in percentage points",
            "hot_hand_pooled",
            measured.select(
                _K,
                *_in_points(Raw="raw", Corrected="estimate", **INTERVAL),
                p="p_value",
            ),
        )
    ]
    players = results.tables["hot_hand"].filter(pl.col("player") != ALL)
    if players.height > pooled.height:
        tested = players.drop_nulls("p_value").sort("p_value", maintain_order=True)
        findings += _hot_players(tested, pooled.height)
        paragraphs.append(_longest_runs(players.filter(k=measured["k"][-1])))
        rows = tested.select(
            pl.col("player").alias("Player"),
            _K,
            *_in_points(Corrected="adjusted"),
            pl.col("p_value").alias("p"),
            pl.col("p_holm").alias("p, allowing for all players"),
        )
        listings.append(Listing("Players, the strongest evidence first", "hot_hand", rows))
    return Section("hot_hand", _TITLE, findings, paragraphs, listings, _METHOD)


def _in_points(**columns: str) -> list[pl.Expr]:
    return [(100 * pl.col(column)).round(2).alias(name) for name, column in columns.items()]


def _points(share: float) -> str:
    return ("−" if share < 0 else "+") + number(100 * abs(share), 2)


def _runs(k: int) -> tuple[str, str]:
    return ("a hit", "a miss") if k == 1 else (f"{k} hits", f"{k} misses")


def _difference(row: dict[str, Any]) -> str:
    hits, misses = _runs(row["k"])
    average = "on average " * (row["players"] > 1)
    size, side = number(100 * abs(row["estimate"]), 2), "lower" if row["estimate"] < 0 else "higher"
    return (
        f"after {hits}, the chance of a hit is {average}{size} percentage points {side} than after "
        f"{misses} (95% interval {_points(row['lower'])} to {_points(row['upper'])})"
    )


def _overall(pooled: pl.DataFrame, lengths: int) -> str:
    strongest = pooled.sort("p_value", maintain_order=True).row(0, named=True)
    allowed = strongest["p_value"] * lengths
    if allowed <= CLAIM_LEVEL:
        return f"There is a hot hand ({p_value(allowed)}): {_difference(strongest)}."
    if allowed <= _USUAL_LEVEL:
        return (
            f"A hot hand is possible but not settled ({p_value(allowed)}, where {CLAIM_LEVEL} "
            f"would settle it): {_difference(strongest)}."
        )
    first = pooled.row(0, named=True)
    if first["upper"] - first["lower"] > _VAGUE:
        return f"There are too few attempts to tell if there is a hot hand: {_difference(first)}."
    return f"No hot hand shows{' overall' * (first['players'] > 1)}: {_difference(first)}."


def _hot_players(tested: pl.DataFrame, lengths: int) -> list[str]:
    hot = tested.filter(pl.col("p_holm") * lengths <= CLAIM_LEVEL)
    if hot.is_empty():
        return []
    names, first = hot["player"].unique(maintain_order=True), hot.row(0, named=True)
    hits, misses = _runs(first["k"])
    one = len(names) == 1
    return [
        f"{named(names)} {'has' if one else 'have'} a hot hand, even allowing for the number of "
        f"players ({'' if one else 'for the first, '}{_points(first['adjusted'])} percentage "
        f"points after {hits} against {misses}, {p_value(first['p_holm'] * lengths)})."
    ]


def _longest_runs(players: pl.DataFrame) -> str:
    tested = players.drop_nulls("p_value").sort("p_value", maintain_order=True)
    nominal = int((tested["p_value"] < _USUAL_LEVEL).sum())
    holm = tested.filter(pl.col("p_holm") < _USUAL_LEVEL)["player"]
    text = (
        f"For runs of {players['k'][0]}, p is below {_USUAL_LEVEL} for {nominal:,} of "
        f"{counted(tested.height, 'player')}; chance alone would give up to about "
        f"{number(_USUAL_LEVEL * tested.height, 2)}. After Holm's correction that leaves "
        f"{named(holm) or 'nobody'}."
    )
    if untested := players.height - tested.height:
        text += f" For {counted(untested, 'more player')}, one of the two shares has no attempts."
    return text
