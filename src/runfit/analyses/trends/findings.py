"""The latest step, and any undated change, in scores, wins and causes."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import polars as pl

from runfit.analyses.declaration import INTERVAL
from runfit.formatting import PERCENT, Form, quoted
from runfit.results import Results
from runfit.verdicts import Finding, Verdict, verdict_on

CHANGE = Form(100)  # in percent for scores, and in points for shares


def findings(results: Results) -> Iterator[Finding]:
    shifts, drift = described(results, "shifts"), described(results, "drift")
    caveat = " Practice or a change in who plays would look the same."
    if results.tables["trend_span"]["same_players"].item():
        caveat = " This is for the same players, allowing for practice."
    for (quantity,), rows in shifts.group_by("quantity", maintain_order=True):
        if quantity == "cause_share":
            # One cause's rise is the others' fall, and the rise is the news.
            rows = rows.filter(pl.col("date") >= pl.col("date").max() - timedelta(7))
            rows = rows.sort(pl.col("direction") == "up", -pl.col("p"), maintain_order=True)
        row = rows.row(-1, named=True)
        text = f"Around {row['date']}, {_moved(results, row)}"
        if quantity == "score":
            text += f".{caveat}"
        else:
            text += (
                f", recorded as {PERCENT(row['before'])} before and {PERCENT(row['after'])} after."
            )
        if shifts.filter(what=row["what"]).height > 1:
            text += " There were earlier steps too."
        yield _finding(row, verdict_on(row["p"]), text, "shifts", f"{row['date']:%Y-%m}")

    clearest = drift.sort("p", -pl.col("estimate"), maintain_order=True)
    for row in clearest.unique("quantity", keep="first", maintain_order=True).to_dicts():
        shifted, pace = row["quantity"] in shifts["quantity"], f"per {drift_period(results)}"
        if verdict_on(row["p"]) == Verdict.CLAIM:
            text = f"{_moved(results, row)} {pace}" + (
                ", gradually."
                if row["steady"]
                else " on average. The data cannot tell a step from drift, so no date is named."
            )
            text = f"Apart from the steps, {text}" if shifted else text[0].upper() + text[1:]
            yield _finding(row, Verdict.CLAIM, text + caveat, "drift", "undated")
        elif row["quantity"] == "score" and not shifted and row["upper"] < 100 * row["lower"]:
            estimate, lower, upper = CHANGE.ends(**row["change"])
            state = (
                "show no clear change" if row["lower"] <= 1 <= row["upper"] else "may have changed"
            )
            state = "held steady" if row["negligible"] else state
            size = f"{estimate}% ({lower}% to {upper}%)"
            text = f"{results.scores.capitalize()} {state} over time: {size} {pace}."
            text += caveat if results.tables["trend_span"]["same_players"].item() else ""
            yield _finding(
                row, verdict_on(None, negligible=row["negligible"]), text, "drift", "undated"
            )


def drift_period(results: Results) -> str:
    """A few days say nothing of a month."""
    first, last = results.tables["trend_span"]["first", "last"].row(0)
    return "30 days" if first and (last - first).days >= 30 else "day"


def described(results: Results, table: str) -> pl.DataFrame:
    """`shifts` or `drift`, with `what` changed, and the `change` and `p` that the report gives."""
    rows, score = results.tables[table].drop_nulls(INTERVAL), pl.col("quantity") == "score"
    ends = pl.col(INTERVAL)
    part = 1 / 30 if (table, drift_period(results)) == ("drift", "day") else 1
    names = {"score": results.scores, "win_rate": "the win rate"}
    what = [
        names.get(quantity) or f"the share of deaths by {quoted(cause)}"
        for quantity, cause in rows["quantity", "cause"].rows()
    ]
    return rows.with_columns(
        what=pl.Series(what, dtype=pl.String),
        change=pl.struct(pl.when(score).then(ends**part - 1).otherwise(ends * part)),
        p="p_adjusted" if table == "drift" else "p_value",
    )


def _finding(row: dict[str, Any], verdict: Verdict, text: str, table: str, when: str) -> Finding:
    figures = row["estimate"], row["lower"], row["upper"], row["p"]
    return Finding("trend", verdict, text, table, f"{row['what']}, {when}", *figures)


def _moved(results: Results, row: dict[str, Any]) -> str:
    score, change = row["quantity"] == "score", row["change"]
    estimate, lower, upper = CHANGE.ends(**change)
    verb = "got worse" if score and results.lower_is_better else "rose"
    if change["lower"] < 0 < change["upper"]:
        verb = "changed at some point, and moved"
    elif change["estimate"] < 0:
        verb = "got better" if score and results.lower_is_better else "fell"
        estimate, lower, upper = (each.lstrip("−") for each in (estimate, upper, lower))
    size = (
        f"{estimate}% ({lower}% to {upper}%)"
        if score
        else f"{estimate} points ({lower} to {upper})"
    )
    return f"{row['what']} {verb} by {size}"
