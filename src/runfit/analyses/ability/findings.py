"""The chance of success, and whether one player stands out."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from runfit.formatting import PERCENT, counted, quoted
from runfit.labels import ALL
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL, Finding, Verdict

_VAGUE = 0.4  # an interval this wide says little about a chance


def overall(results: Results) -> dict[str, Any]:
    """The average player or, where players are not pooled, everyone's attempts together."""
    return results.tables["ability"].filter(player=ALL).row(-1, named=True)


def ranked(results: Results) -> pl.DataFrame:
    """The players, best first; none where there is nobody to compare, or nothing to go by."""
    players = results.tables["ability"].filter(pl.col("player") != ALL, model="pooled")
    if players.height < 2 or ((players["hits"] + players["misses"]) < 2).all():
        return players.clear()
    return players.sort("estimate", descending=True, maintain_order=True)


def findings(results: Results) -> Iterator[Finding]:
    everyone, players = overall(results), ranked(results)
    if everyone["model"] == "separate":
        tries = everyone["hits"] + everyone["misses"]
        share = everyone["hits"] / tries
        text = f"Over all levels, {PERCENT(share)} of {counted(tries, 'attempt')} succeeded."
        yield Finding("ability", Verdict.FACT, text, "ability_overall", "overall", share)
        return
    whose = "The average player's" if players.height else "The"
    text = f"{whose} chance of success is {_chance(everyone, results)}."
    if everyone["upper"] - everyone["lower"] > _VAGUE:
        text += " There is too little data to say more exactly."
    yield Finding("ability", Verdict.FACT, text, "ability_overall", "overall", *_ends(everyone))

    if players.height:
        best = players.sort("probability_best", descending=True, maintain_order=True).row(
            0, named=True
        )
        name, chance = quoted(best["player"]), _chance(best, results)
        verdict, text = Verdict.CLAIM, f"{name} had the best chance of success: {chance}."
        if best["probability_best"] < 1 - CLAIM_LEVEL:
            verdict = Verdict.UNCLEAR
            text = f"The data cannot settle who is best. The likeliest is {name}, at {chance}."
        yield Finding("ability", verdict, text, "ability_ranking", "best player", *_ends(best))


def _ends(row: dict[str, Any]) -> tuple[float, float, float]:
    return row["estimate"], row["lower"], row["upper"]


def _chance(row: dict[str, Any], results: Results) -> str:
    recorded = f", from {row['hits']:,} of {counted(row['hits'] + row['misses'], 'attempt')}"
    return f"an estimated {PERCENT.ranged(*_ends(row))}" + recorded * (results.kind == "attempts")
