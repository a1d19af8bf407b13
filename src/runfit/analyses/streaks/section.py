"""Streaks against luck, and what to expect next."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from runfit.formatting import PERCENT, ROUGH, counted, p_value
from runfit.labels import ALL
from runfit.report.listing import Listing, ranged
from runfit.report.parts import Question, Section
from runfit.results import Results

_LAW = (
    "If the chance of success never changes, each length is rarer than the one before by the "
    "same factor: the geometric law. Each player is held to their own rate, so a mix of strong "
    "and weak players does not count as streakiness. In a log of attempts, every miss and every "
    "session's end closes a streak; in a list, an unfinished streak is joined to the player's next."
)


def sections(results: Results) -> Iterator[Section]:
    longest = results.tables["longest"]
    record = longest.filter(player=ALL).row(0, named=True)
    if record["longest"] > 1:
        yield _longest(results, judged=not record["reason"])
    test = results.tables["geometric_test"].row(0, named=True)
    if test["p_value"] is not None or (
        record["longest"] > 1 and test["reason"] != record["reason"]
    ):
        yield _lengths(results, test)


def _longest(results: Results, *, judged: bool) -> Section:
    longest = results.tables["longest"]
    players = longest.filter(pl.col("player") != ALL)
    record = longest.filter(player=ALL)
    holders = players.filter(longest=record["longest"].item())["player"].head(3).str.join(", ")
    by = {"By": pl.lit(holders)} if players.height > 1 else {}
    luck = {"By luck, from": "lower", "to": "upper", "Adjusted p": "p_adjusted"} if judged else {}
    rows = record.select(Longest="longest", **by, **luck)
    paragraphs, listings = [], [Listing("The record", "streak_record", rows)]
    if not judged:
        paragraphs.append(f"Streaks are not set against luck: {record['reason'].item()}.")
    elif results.tables["longest_ahead"].height:
        attempts, _, mean, sd = results.tables["longest_ahead"].row(0)
        paragraphs.append(
            f"At the overall rate of success, the longest streak in the next "
            f"{counted(attempts, 'attempt')} would be about {ROUGH(mean)}, give or take "
            f"{ROUGH(sd)}."
        )
    if judged and players.height > 1:
        listings.append(_players(players, results.tables["streak_forecast"]))
    if results.kind == "streaks" and results.tables["streak_recording"]["unfinished"][0]:
        paragraphs.append("Unfinished streaks count as recorded, so records may look too modest.")
    return Section(
        id="longest",
        title="The longest streaks",
        question=Question.STREAKS,
        paragraphs=paragraphs,
        listings=listings,
        method="The distribution of a longest streak is exact, given the successes and streaks in "
        "each session. Forecasts are exact for independent attempts (de Moivre)." * judged,
    )


def _players(players: pl.DataFrame, forecast: pl.DataFrame) -> Listing:
    rows = players.select(
        Player="player", Longest="longest", **{"By luck": ranged(), "Adjusted p": pl.col("p_holm")}
    )
    forms = {}
    if forecast.height:
        ahead = (
            f"Estimated chance of {forecast['length'][0]:,} in a row in {forecast['attempts'][0]:,}"
        )
        rows = rows.hstack(forecast.head(players.height).select(ranged().alias(ahead)))
        forms[ahead] = PERCENT
    order = players["p_value"].rank("ordinal").arg_sort()
    return Listing("Longest streaks, the most surprising first", "longest", rows[order], forms)


def _lengths(results: Results, test: dict[str, Any]) -> Section:
    paragraphs, listings = [f"The lengths are not tested: {test['reason']}."], []
    if test["p_value"] is not None:
        paragraphs = [
            _LAW,
            f"The test of that law gives an adjusted {p_value(test['p_adjusted'])}.",
        ]
        rows = results.tables["streak_lengths"].select(
            From="length", To="up_to", Recorded="observed", Expected=pl.col("expected").round(1)
        )
        listings.append(Listing("Streaks by length", "streak_counts", rows))
    return Section(
        id="geometric",
        title="The lengths of streaks",
        question=Question.STATISTICS,
        paragraphs=paragraphs,
        listings=listings,
    )
