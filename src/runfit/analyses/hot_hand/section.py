"""Whether success breeds success."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.hot_hand.findings import applies
from runfit.formatting import POINTS
from runfit.labels import ALL
from runfit.report.listing import Listing, ranged
from runfit.report.parts import Question, Section
from runfit.results import Results

_FORMS = dict.fromkeys(("Recorded", "Estimated", "Corrected"), POINTS)
_MEASURE = (
    "A hot hand means that success breeds success. The measure is the chance of a hit after a run "
    "of hits, less that after a run of misses. The recorded difference misleads: a short record "
    "lowers it even for a coin, and good days, practice, warming up and easy levels raise it."
)
_METHODS = {
    "mean of players": "The estimate is the mean of the players' differences, each less its "
    "expectation for independent attempts (Miller and Sanjurjo, 2018). Score tests found no sign "
    "that the chance varies with the level or in the course of play.",
    "dynamic panel": "The estimate is from a dynamic panel model with backward deviations as "
    "instruments (Hayakawa, 2009). It allows for each short stretch of a player's session, the "
    "level if recorded, the place in the session and the player's experience.",
}


def sections(results: Results) -> Iterator[Section]:
    if not applies(results):
        return
    pooled = results.tables["hot_hand_pooled"]
    paragraphs = [_MEASURE]
    for (reason,), runs in pooled.drop_nulls("reason").group_by("reason", maintain_order=True):
        lengths = " or ".join(map(str, runs["k"]))
        which = "" if runs.height == pooled.height else f" for runs of {lengths}"
        paragraphs.append(f"There is no estimate{which}: {reason}.")
    run, p = pl.col("k").alias("In a row"), pl.col("p_adjusted").alias("Adjusted p")
    rows = pooled.select(run, pl.col("raw").alias("Recorded"), ranged().alias("Estimated"), p)
    listings = [Listing("Differences in percentage points", "hot_hand_overall", rows, _FORMS)]
    methods = [_METHODS[name] for name in pooled["method"].drop_nulls().unique().sort()]

    players = results.tables["hot_hand"].filter(pl.col("player") != ALL).drop_nulls("raw")
    if players["player"].n_unique() > 1:
        if rival := players["reason"][0]:
            why = "" if rival in pooled["reason"] else f": {rival}"
            paragraphs.append(f"Single players are not tested{why}.")
        else:
            own = pl.col("raw").alias("Recorded"), pl.col("adjusted").alias("Corrected")
            rows = players.sort("p_value", maintain_order=True).select(
                pl.col("player").alias("Player"), run, *own, p
            )
            title = "Players' differences in percentage points, the strongest evidence first"
            listings.append(Listing(title, "hot_hand_players", rows, _FORMS))
            methods.append("Players are tested by shuffles within sessions, with Holm's method.")
    yield Section(
        id="hot_hand",
        title="The hot hand",
        question=Question.STREAKS,
        paragraphs=paragraphs,
        listings=listings,
        method=" ".join(methods),
    )
