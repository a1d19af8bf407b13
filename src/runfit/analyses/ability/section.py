"""How likely an attempt is to succeed, and for whom."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.ability.findings import overall, ranked
from runfit.formatting import PERCENT, PLAIN, POINTS, counted
from runfit.report.listing import Listing, ranged
from runfit.report.parts import Question, Section
from runfit.results import Results

_TRIES = pl.col("hits") + pl.col("misses")
_RECORDED = {
    "Successes": pl.col("hits"),
    "Attempts": _TRIES,
    "Recorded rate": pl.when(_TRIES > 0).then(pl.col("hits") / _TRIES),
}
_FORMS = dict.fromkeys(("Recorded rate", "Estimated chance", "Chance to be best"), PERCENT)


def sections(results: Results) -> Iterator[Section]:
    everyone, players = overall(results), ranked(results)
    paragraphs, columns = [_recording(results)], dict(_RECORDED)
    method = "Each player's posterior is an exact beta, and the estimate is its median."
    if everyone["model"] == "separate":
        paragraphs.append(
            "Players are not ranked: a player's rate of success depends on the levels that they "
            "reached, and the strong reach harder ones."
        )
    else:
        columns["Estimated chance"] = ranged()
    total = pl.DataFrame([everyone]).select(**columns)
    listings = [Listing("All attempts", "ability_overall", total, _FORMS)]
    if players.height:
        spread = results.tables["ability_spread"].row(0, named=True)
        typical = POINTS.ranged(**spread, unit="percentage points")
        paragraphs.append(f"Luck aside, a player is typically {typical} from the average.")
        best = {"Chance to be best": pl.col("probability_best").round(4).clip(0, 0.9999)}
        rows = players.select(Player="player", **columns, **best)
        listings.append(Listing("Players, the best first", "ability_ranking", rows, _FORMS))
        method += " Pooling draws abilities from one beta population, which is integrated out."
    elif results.kind == "streaks":
        method += f" Here it is Beta({PLAIN(everyone['alpha'])}, {PLAIN(everyone['beta'])})."
    yield Section(
        id="ability",
        title="The chance of success",
        question=Question.ABILITY,
        paragraphs=list(filter(None, paragraphs)),
        listings=listings,
        method=method if "Estimated chance" in columns else "",
    )


def _recording(results: Results) -> str:
    facts = results.tables["streak_recording"].row(0, named=True)
    if facts["streaks"] is None:
        return (
            "The rows are counts, which do not give the order of the attempts. So the hot hand, "
            "the lengths of streaks and the longest streaks are left out."
        )
    if results.kind == "attempts":
        return ""
    text = f"The data hold {counted(facts['streaks'], 'streak')}"
    text += f", {facts['unfinished']:,} of them unfinished." if facts["unfinished"] else "."
    if facts["zeros_recorded"]:
        return f"{text} The list is read as one length per miss, zeros included."
    text += (
        " Misses between streaks are unseen, so the first hit of a streak, without which it would "
        "not be listed, says nothing about ability and is not counted here."
    )
    if dropped := facts["zeros_dropped"]:
        text += f" As the config asks, the analysis leaves out {counted(dropped, 'zero')}."
    return text
