"""How far a typical run gets, and a top one."""

from collections.abc import Iterator
from typing import Any

from runfit.formatting import CLOCK
from runfit.labels import RECORDED
from runfit.results import Results
from runfit.verdicts import Finding, Verdict

_TOP_RUNS = {
    **dict.fromkeys((99.0, 1.0), "one run in a hundred"),
    **dict.fromkeys((90.0, 10.0), "one run in ten"),
}


def landmarks(results: Results) -> dict[str, dict[str, Any]]:
    """The median, and the furthest percentile that the runs bound, each with its `amount`."""
    recorded = results.tables["percentiles"].filter(model=RECORDED)
    bounded = {row["percentile"]: row for row in recorded.drop_nulls().to_dicts()}
    middle = recorded.row(0, named=True)
    marks = {} if middle["estimate"] is None else {"a typical run": middle}
    top = next((level for level in _TOP_RUNS if level in bounded), None)
    if top and bounded[top]["estimate"] != middle["estimate"]:
        marks[_TOP_RUNS[top]] = bounded[top]
    return {
        name: row | {"amount": results.amount(row["estimate"], row["lower"], row["upper"])}
        for name, row in marks.items()
    }


def findings(results: Results) -> Iterator[Finding]:
    runs = results.tables["distribution_runs"].row(0, named=True)
    if not (marks := landmarks(results)):
        if results.lower_is_better and runs["runs"] == runs["censored"]:
            yield Finding("typical", Verdict.FACT, "No run finished.", "finishes")
        return
    typical = marks["a typical run"]
    opening = "As recorded, " if runs["censored"] or runs["min_score"] else ""
    verb, beyond = "reaches", ""
    if results.lower_is_better:
        opening = "Of those that finish, " if runs["censored"] + runs["abandoned"] else opening
        verb, beyond = "takes" if results.score_form is CLOCK else "scores", " or less"
    clauses = [f"{name} {verb} {mark['amount']}" for name, mark in marks.items()]
    text = opening + ", and ".join(clauses) + beyond * (len(marks) > 1) + "."
    ends = typical["estimate"], typical["lower"], typical["upper"]
    if None in ends:
        text += " There are too few runs or players to be sure of that."
    verdict = Verdict.UNCLEAR if None in ends else Verdict.FACT
    yield Finding("typical", verdict, text[0].upper() + text[1:], "scores", "", *ends)
