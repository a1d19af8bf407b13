"""Practice, and who comes back."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.practice import Calendar
from runfit.formatting import PERCENT
from runfit.report.listing import Listing
from runfit.report.parts import Question, Section
from runfit.results import Results

_METHOD = (
    "Practice is a broken line in the log of the run's number, fitted to log scores by least "
    "squares within players. It allows for the groupings, the calendar, quits and each player's "
    "last run, and its errors are by player."
)


def sections(results: Results) -> Iterator[Section]:
    summary = results.tables["practice_summary"]
    text = "A player's first run is their first in these data, whatever they played before."
    if reason := summary["reason"].item():
        text = f"Practice could not be measured. {reason}"
    elif "time" not in results.roles or summary["calendar"].item() == Calendar.NOT_RECORDED:
        text += " With no times, runs are taken in the order of the files."
    made = {f"Made a {name} run": pl.col(name) for name in ("second", "fifth", "tenth")}
    spread = "Estimated spread between players"
    returns = summary.select(Players="players", **made, **{spread: "between_players"})
    listing = Listing("Who comes back", "returns", returns, {spread: PERCENT})
    yield Section(
        id="practice",
        title="Practice",
        paragraphs=[text],
        listings=[listing] if summary["players"].item() > 1 else [],
        method=_METHOD,
        question=Question.TIME,
    )
