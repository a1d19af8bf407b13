"""The latest step, and any undated change, in scores, wins and causes."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import polars as pl

from runfit.formatting import PERCENT, Form, quoted
from runfit.results import Results
from runfit.verdicts import Finding, Verdict, verdict_on

Row = dict[str, Any]

CHANGE = Form(100)  # in percent for scores, and in points for shares
RELATIVE = pl.col("estimate", "lower", "upper") - (pl.col("quantity") == "score").cast(int)


def findings(results: Results) -> Iterator[Finding]:
    shifts, drift = (results.tables[name] for name in ("shifts", "drift"))
    for _, rows in shifts.group_by("quantity", maintain_order=True):
        # One cause's rise is the others' fall, and the rise is the news.
        if rows["cause"][0] is not None:
            recent = rows.filter(pl.col("date") >= pl.col("date").max() - timedelta(7))
            rows = recent.sort(pl.col("direction") == "up", -pl.col("p_value"), maintain_order=True)
        yield _shift(results, rows.row(-1, named=True))
    clearest = drift.drop_nulls("estimate").sort("p_adjusted", -pl.col("estimate"))
    for row in clearest.unique("quantity", keep="first", maintain_order=True).to_dicts():
        if verdict_on(row["p_adjusted"]) == Verdict.CLAIM:
            yield _drift(results, row, shifted=row["quantity"] in shifts["quantity"])
        elif row["quantity"] == "score" and "score" not in shifts["quantity"] and row["lower"]:
            verdict = verdict_on(None, negligible=row["negligible"])
            opening = (
                "Scores held steady"
                if row["negligible"]
                else "Scores show no clear change over time"
            )
            text = f"{opening}{_basis(results)}: {_size(row)} per 30 days."
            yield _finding(row, verdict, text, "drift", "", row["p_adjusted"])


def subject(row: Row) -> str:
    names = {"score": "scores", "win_rate": "the win rate"}
    return names.get(row["quantity"]) or f"the share of deaths by {quoted(row['cause'])}"


def _shift(results: Results, row: Row) -> Finding:
    text = f"Around {row['date']}, {subject(row)} {_verb(results, row)} in a step of {_size(row)}"
    text += f"{_basis(results)}."
    if row["quantity"] != "score":
        text += f" It was {PERCENT(row['before'])} before and {PERCENT(row['after'])} after."
    if row["earliest"] < row["latest"]:
        text += f" The step came between {row['earliest']} and {row['latest']}."
    same = pl.col("cause").eq_missing(row["cause"]) & (pl.col("quantity") == row["quantity"])
    if results.tables["shifts"].filter(same).height > 1:
        text += " It is not the first."
    when = f" {row['date']:%Y-%m}"
    return _finding(row, verdict_on(row["p_value"]), text, "shifts", when, row["p_value"])


def _drift(results: Results, row: Row, *, shifted: bool) -> Finding:
    change = f"{subject(row)} {_verb(results, row)}"
    if row["steady"]:
        text = f"{change} gradually{_basis(results)}, by {_size(row)} per 30 days."
    else:
        change = (
            change if verdict_on(row["p_value"]) == Verdict.CLAIM else f"{subject(row)} changed"
        )
        text = (
            f"{change} over time{_basis(results)}, on average by {_size(row)} per 30 days. The "
            "data cannot tell a step from gradual change, so no date is named."
        )
    text = f"Apart from the steps, {text}" if shifted else text[0].upper() + text[1:]
    if not results.tables["trend_span"]["same_players"].item():
        text += " Practice or a change in who plays would look the same."
    return _finding(row, Verdict.CLAIM, text, "drift", "", row["p_adjusted"])


def _finding(row: Row, verdict: Verdict, text: str, table: str, when: str, p: float) -> Finding:
    name = f"{table}: {subject(row)}{when}"
    return Finding(
        "trend", verdict, text, table, name, row["estimate"], row["lower"], row["upper"], p
    )


def _verb(results: Results, row: Row) -> str:
    score = row["quantity"] == "score"
    rose = row["estimate"] > score
    if score and results.lower_is_better:
        return "got worse" if rose else "got better"
    return "rose" if rose else "fell"


def _size(row: Row) -> str:
    score = row["quantity"] == "score"
    ends = (None if row[end] is None else row[end] - score for end in ("lower", "upper"))
    return CHANGE.ranged(row["estimate"] - score, *ends, "%" if score else "points").replace(
        " %", "%"
    )


def _basis(results: Results) -> str:
    same = results.tables["trend_span"]["same_players"].item()
    return " for the same players, allowing for practice" if same else ""
