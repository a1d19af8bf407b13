"""How likely an attempt is to succeed, and for whom."""

import math
from functools import partial
from typing import Any

import polars as pl

from runfit.analyses.streaks.views import busiest
from runfit.formatting import counted, number, percent, quoted
from runfit.labels import ALL
from runfit.report.parts import INTERVAL, Listing, Section
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL

_EVERYONE = pl.col("player") == ALL
_VAGUE = 0.4  # an interval this wide says little about a chance


def section(results: Results) -> Section | None:
    if "ability" not in results.tables:
        return None
    ability = results.tables["ability"]
    overall = ability.filter(_EVERYONE, model="pooled").row(0, named=True)
    ranked = ability.filter(~_EVERYONE, model="pooled").sort(
        "estimate", descending=True, maintain_order=True
    )
    several = ranked.height > 1
    subject = "The average player's" if several else "The"
    findings = [f"{subject} chance of success is {_chance(overall)}."]
    if overall["upper"] - overall["lower"] > _VAGUE:
        findings[0] += " There is too little data to say more exactly."
    paragraphs = [_recording(results), *_information(results.tables["streak_information"], several)]
    method = "Each player's posterior is an exact beta distribution."
    if several:
        findings.append(_best(ranked))
        spread = results.tables["ability_spread"].row(0)
        paragraphs.insert(
            1,
            "Luck aside, the players' chances differ by a standard deviation of {} percentage "
            "points (95% interval {} to {}).".format(*(number(100 * each, 2) for each in spread)),
        )
        method += (
            " The pooled model draws abilities from one beta population, whose mean and spread "
            "are integrated out."
        )
    else:
        method += (
            f" The posterior is Beta({number(overall['alpha'], 7)}, {number(overall['beta'], 7)}), "
            f"with mean {number(overall['mean'], 4)}. The estimate is its median."
        )
    listings = [_ranking(ranked)] if several else []
    return Section("ability", "The chance of success", findings, paragraphs, listings, method)


def _chance(row: dict[str, Any]) -> str:
    """With enough decimals to tell the interval's ends apart."""
    width = max(row["upper"] - row["lower"], 1e-9)
    inside = row["lower"] >= 0.01 and row["upper"] <= 0.99
    decimals = max(math.ceil(-math.log10(50 * width)), 0)
    form = partial("{1:.{0}%}".format, decimals) if inside else percent
    return f"{form(row['estimate'])} (95% interval {form(row['lower'])} to {form(row['upper'])})"


def _best(ranked: pl.DataFrame) -> str:
    best = ranked.sort("probability_best", descending=True, maintain_order=True).row(0, named=True)
    name, probability = quoted(best["player"]), percent(min(best["probability_best"], 0.999))
    if best["probability_best"] >= 1 - CLAIM_LEVEL:
        return f"The best player is {name} (probability {probability}), at {_chance(best)}."
    return (
        f"The data cannot settle which of the {ranked.height:,} players is best. The likeliest is "
        f"{name} (probability {probability}), who succeeds at {_chance(best)}."
    )


def _recording(results: Results) -> str:
    facts = results.tables["streak_recording"].row(0, named=True)
    totals = results.tables["ability"].filter(_EVERYONE, model="separate").row(0, named=True)
    by = f" by {facts['players']:,} players" * (facts["players"] > 1)
    if facts["sessions"] is not None:
        attempts = counted(totals["hits"] + totals["misses"], "attempt")
        sessions = f" in {facts['sessions']:,} sessions" * (facts["sessions"] > facts["players"])
        return f"The data hold {attempts}{by}{sessions}, with {counted(totals['hits'], 'hit')}."
    if facts["streaks"] is None:
        return "The rows are counts, with no order of attempts, so streaks cannot be studied."
    text = f"The data hold {counted(facts['streaks'], 'streak')}{by}"
    text += f", {facts['unfinished']:,} of them unfinished." if facts["unfinished"] else "."
    if facts["zeros_recorded"]:
        return f"{text} The list is read as one length per miss, zeros included."
    text += (
        " Misses between streaks are unseen, so the first hit of a streak, without which it would "
        "not be listed, says nothing about ability."
    )
    if dropped := facts["zeros_dropped"]:
        text += f" As the config asks, the analysis leaves out {counted(dropped, 'zero')}."
    return text


def _information(information: pl.DataFrame, several: bool) -> list[str]:
    if information.is_empty():
        return []
    kept = information.filter(_EVERYONE, recorded="streaks")["information_kept"].item()
    whole, streaks = busiest(information).iter_rows(named=True)
    subject = f"For {quoted(whole['player'])}, for example, the" if several else "The"
    return [
        f"Recording only the streaks would have kept {percent(kept)} of the information. {subject} "
        f"chance would read {_chance(streaks)}, where every attempt gives {_chance(whole)}."
    ]


def _ranking(ranked: pl.DataFrame) -> Listing:
    shares = {"Success rate": "estimate", **INTERVAL, "Chance to be best": "probability_best"}
    rows = ranked.select(Player="player", Attempts=pl.col("hits") + pl.col("misses"), **shares)
    rows = rows.with_columns(pl.col("Chance to be best").round(4))
    return Listing("Players, the best first", "ability", rows, tuple(shares))
