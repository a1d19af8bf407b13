"""The longest streaks: whether luck explains them, and what to expect next."""

import polars as pl

from runfit.analyses.streaks.views import named
from runfit.formatting import counted, number, p_value, percent, quoted
from runfit.labels import ALL
from runfit.report.parts import Listing, Section
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL

_EVERYONE = pl.col("player") == ALL
_METHOD = (
    "The distribution of a longest streak is exact, given the numbers of successes and streaks in "
    "each session; Holm's method allows for the number of players. Forecasts are exact for "
    "independent attempts, and averaged over each player's own posterior."
)


def section(results: Results) -> Section | None:
    if "longest" not in results.tables:
        return None
    longest = results.tables["longest"]
    players = longest.filter(~_EVERYONE).sort("p_value", maintain_order=True)
    paragraphs, listings = [_forecast(results)], []
    if players.height > 1:
        paragraphs.insert(0, _surprises(players))
        listings.append(_listing(players, results.tables["streak_forecast"]))
    if results.kind == "streaks" and results.tables["streak_recording"]["unfinished"][0]:
        paragraphs.append("Unfinished streaks count as recorded, so records may look too modest.")
    findings = _record(longest.filter(_EVERYONE).row(0, named=True), players)
    return Section("longest", "The longest streaks", findings, paragraphs, listings, _METHOD)


def _record(record: dict[str, float], players: pl.DataFrame) -> list[str]:
    if not record["longest"]:
        return []
    holders = players.filter(longest=record["longest"])["player"]
    by = f", by {quoted(holders[0])}" if players.height > 1 and len(holders) == 1 else ""
    text = f"The longest streak is {record['longest']:,}{by}."
    if record["lower"] == record["upper"] == record["longest"]:
        return [text]
    verdict = (
        "more than luck explains" if record["p_value"] <= CLAIM_LEVEL else "within reach of luck"
    )
    return [
        f"{text} That is {verdict} ({p_value(record['p_value'])}): the same successes in random "
        f"order usually give a record of {record['lower']:,} to {record['upper']:,}."
    ]


def _surprises(players: pl.DataFrame) -> str:
    allowing = f"Allowing for {players.height:,} players"
    names = players.filter(pl.col("p_holm") <= CLAIM_LEVEL)["player"]
    if names.is_empty():
        return f"{allowing}, nobody's longest streak is clearly beyond their own rate of success."
    return (
        f"{allowing}, {named(names)} had a longer streak than their own rate of success explains."
    )


def _forecast(results: Results) -> str:
    ahead = results.tables["longest_ahead"].row(0, named=True)
    row = results.tables["streak_forecast"].filter(_EVERYONE).row(0, named=True)
    chance, lower, upper = (_odds(row[name]) for name in ("chance", "lower", "upper"))
    span = f" (95% interval {lower} to {upper})" * (lower != upper)
    return (
        f"At the overall rate of success, the chance of {row['length']:,} in a row within the next "
        f"{counted(row['attempts'], 'attempt')} is {chance}{span}. The longest streak in them "
        f"would be about {number(ahead['mean'], 2)}, give or take {number(ahead['sd'], 2)}."
    )


def _odds(chance: float) -> str:
    return (
        "under 0.01%" if 0 < chance < 1e-4 else "over 99.9%" if chance > 0.999 else percent(chance)
    )


def _listing(players: pl.DataFrame, forecast: pl.DataFrame) -> Listing:
    ahead = f"Chance of {forecast['length'][0]:,} in a row in {forecast['attempts'][0]:,} attempts"
    rows = players.join(forecast.select("player", "chance"), on="player", maintain_order="left")
    rows = rows.select(
        pl.col("player").alias("Player"),
        pl.col("longest").alias("Longest"),
        pl.col("estimate").alias("Usual by luck"),
        pl.col("p_value").alias("p"),
        pl.col("p_holm").alias("p, allowing for all players"),
        pl.col("chance").round(4).alias(ahead),
    )
    return Listing("Longest streaks, the most surprising first", "longest", rows, (ahead,))
