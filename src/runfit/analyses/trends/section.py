"""What changed over time."""

from typing import Any

import polars as pl

from runfit.formatting import counted, listed, p_value, percent, quoted
from runfit.report.parts import Listing, Section
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL

_METHOD = (
    "Shifts are found by splitting the days where the ranks of scores, the win rate or the share "
    "of a leading cause differ most, and then splitting each part. A shift must hold when any "
    "player is left out, and exceed the usual change from one day to the next. Where nothing "
    f"changed, at most {CLAIM_LEVEL:.0%} of reports flag anything; over many nightly reports, "
    "the chance that one does is higher. Dates are in UTC."
)


def section(results: Results) -> Section | None:
    if "trend" not in results.tables or results.tables["trend"].is_empty():
        return None
    span, shifts = results.tables["trend_span"].row(0, named=True), results.tables["shifts"]
    dates = listed([str(date) for date in sorted({span["first"], span["last"]})])
    covered = f"Runs are dated {'between' if span['first'] < span['last'] else 'on'} {dates}."
    if span["runs_left_out"]:
        covered += (
            f" This leaves out {counted(span['runs_left_out'], 'run')} with no date, or with one "
            "far from all the others."
        )
    findings, listings = [], []
    if shifts.height:
        findings.append(_finding(results, shifts))
        verdict = (
            "A shift says that runs changed, and not why: a patch and a wave of new players look "
            "alike. A steady drift shows as a series of small shifts."
        )
        changes = [_change(results, shift) for shift in shifts.iter_rows(named=True)]
        rows = pl.DataFrame(changes, ["What", "Before", "After"], orient="row")
        rows.insert_column(0, shifts["date"].cast(pl.String).alias("Date"))
        listings.append(Listing("Shifts", "shifts", rows))
    elif span["status"] == "ok":
        verdict = "No date divides them into a clearly different before and after."
    else:
        verdict = f"That is too little to tell whether anything shifted. {span['reason']}"
    return Section("trends", "Over time", findings, [f"{covered} {verdict}"], listings, _METHOD)


def _change(results: Results, shift: dict[str, Any]) -> tuple[str, str, str]:
    if shift["quantity"] == "score":
        what = f"median {results.label('score')}"
        return what, results.amount(shift["before"]), results.amount(shift["after"])
    what = "win rate" if shift["quantity"] == "win_rate" else f"share of {quoted(shift['cause'])}"
    return what, percent(shift["before"]), percent(shift["after"])


def _finding(results: Results, shifts: pl.DataFrame) -> str:
    date = shifts["date"][-1]
    # One cause's rise is the others' fall, and the rise is the news.
    latest = shifts.filter(pl.col("date") == date).sort(
        pl.col("quantity") == "cause_share",
        pl.col("direction") == "down",
        "p_value",
        maintain_order=True,
    )
    named = latest.filter(pl.col("quantity").is_first_distinct())
    clauses = []
    for shift in named.iter_rows(named=True):
        what, before, after = _change(results, shift)
        verb = "rose" if shift["direction"] == "up" else "fell"
        if shift["quantity"] == "score" and before == after:
            clauses.append(f"scores {verb}, though their median stayed at {after}")
        else:
            clauses.append(f"the {what} {verb} from {before} to {after}")
    text = f"Around {date}, {listed(clauses)} ({p_value(max(named['p_value']))})."
    if earlier := shifts["date"].n_unique() - 1:
        text += f" Runs also shifted on {counted(earlier, 'earlier date')}."
    return text


def sections(results: Results) -> list[Section]:
    return [found] if (found := section(results)) else []
