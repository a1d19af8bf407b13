"""What changed over time."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.trends.findings import CHANGE, described, drift_period
from runfit.formatting import PERCENT, counted
from runfit.report.listing import Listing
from runfit.report.parts import Question, Section
from runfit.results import Results

_METHOD = (
    "A shift is a step beside a smooth curve, fitted by least squares to log scores or shares, and "
    "drift is a straight line beside the shifts. Both allow for weekdays, quits, practice and the "
    "mix of groups, and must hold against the scatter of both players and days. Dates are in UTC."
)
_SIZE = "Estimated change (% for scores, points for shares)"


def sections(results: Results) -> Iterator[Section]:
    span = results.tables["trend_span"].row(0, named=True)
    if not span["runs"]:
        return
    text = (
        "Changes are measured within the same players, so practice and newcomers can move the "
        "recorded lines without counting as one."
        if span["same_players"]
        else "For one player, a patch and practice look alike."
        if results.one_player
        else "These data do not follow players from day to day, so a patch and a wave of new "
        "players look alike."
    )
    if span["reason"]:
        text = f"There is too little to tell whether anything changed. {span['reason']}"
    if span["runs_left_out"]:
        left_out = counted(span["runs_left_out"], "run")
        text += f" This leaves out {left_out} with no date, or with one far from all the others."
    yield Section(
        id="trends",
        title="Over time",
        paragraphs=[text],
        listings=list(_listings(results)),
        method=_METHOD,
        question=Question.TIME,
    )


def _listings(results: Results) -> Iterator[Listing]:
    shifts, drift = described(results, "shifts"), described(results, "drift")
    forms, shared = {_SIZE: CHANGE}, {"What": "what", _SIZE: "change", "Adjusted p": "p"}
    dates = {name.title(): pl.col(name).cast(pl.String) for name in ("date", "earliest", "latest")}
    rows = shifts.select(**shared, **dates)
    for side in ("before", "after"):
        levels = shifts["quantity", side].rows()
        texts = [(results.amount if name == "score" else PERCENT)(level) for name, level in levels]
        rows = rows.with_columns(pl.Series(f"Recorded {side}", texts, pl.String))
    yield Listing("Steps", "shifts", rows, forms)
    title = f"Change per {drift_period(results)}, apart from any steps"
    yield Listing(title, "drift", drift.select(**shared), forms)
