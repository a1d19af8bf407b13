"""Whether streaks are as long as a constant chance would make them."""

import polars as pl

from runfit.formatting import counted, p_value
from runfit.report.parts import Listing, Section
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL

_TITLE = "The lengths of streaks"
_FEW = 50


def section(results: Results) -> Section | None:
    if "geometric_test" not in results.tables:
        return None
    test, cells = (
        results.tables["geometric_test"].row(0, named=True),
        results.tables["streak_lengths"],
    )
    if test["p_value"] is None:
        text = f"The lengths cannot be tested against a constant chance: {test['reason']}."
        return Section("geometric", _TITLE, paragraphs=[text])

    evidence = f"{counted(test['streaks'], 'streak')}, {p_value(test['p_value'])}"
    if test["p_value"] <= CLAIM_LEVEL:
        tail = cells.row(-1, named=True)
        finding = (
            f"Streak lengths do not fit a constant chance of success ({evidence}). There are "
            f"{tail['observed']:,} of length {tail['length']:,} or more, where luck gives about "
            f"{tail['expected']:,.0f}."
        )
    elif test["streaks"] < _FEW:
        finding = f"There are too few streaks to tell if the chance is constant ({evidence})."
    else:
        finding = f"Streak lengths do not clearly differ from what luck gives ({evidence})."

    paragraph = (
        "If the chance of success never changes, each length is rarer than the one before by the "
        "same factor: the geometric law. Each player is held to their own rate, so a mix of strong "
        "and weak players does not count as streakiness."
    )
    if results.tables["streak_recording"]["sessions"][0] is not None:
        paragraph += " Every miss, and the end of every session, closes a streak, which may be 0."
    elif results.tables["streak_recording"]["unfinished"][0]:
        paragraph += " An unfinished streak is joined to the player's next, or else left out."
    source = (
        f"{test['samples']:,} random splits of the successes among the streaks"
        if test["samples"]
        else "the chi-square distribution"
    )
    if test["method"] == "hazards":
        source = "each player's rates of ending early and late in a streak"
        paragraph += " Limits on length can distort these counts, which the p-value allows for."
    method = (
        "Counts of lengths, with an open last cell, are compared with their exact mean and "
        "covariance given the streaks and successes of each player and session. The p-value "
        f"comes from {source}."
    )
    end = pl.col("length").shift(-1) - 1
    last = end.is_null()
    span = pl.when(end > pl.col("length")).then(pl.format("–{}", end)).otherwise(pl.lit(""))
    rows = cells.select(
        Length=pl.format("{}{}", "length", pl.when(last).then(pl.lit("+")).otherwise(span)),
        Observed="observed",
        Expected=pl.col("expected").round(1),
    )
    listing = Listing("Streaks by length", "streak_lengths", rows)
    return Section("geometric", _TITLE, [finding], [paragraph], [listing], method)
