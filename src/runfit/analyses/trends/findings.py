"""The latest step, and any undated change, in scores, wins and causes."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import polars as pl

from runfit.formatting import PERCENT, Form, quoted
from runfit.results import Results
from runfit.verdicts import Finding, Verdict, verdict_on

CHANGE = Form(100)  # in percent for scores, and in points for shares
_ENDS = ("estimate", "lower", "upper")


def findings(results: Results) -> Iterator[Finding]:
    shifts, drift = described(results, "shifts"), described(results, "drift")
    same = results.tables["trend_span"]["same_players"].item()
    basis = " for the same players, allowing for practice" if same else ""
    for (quantity,), rows in shifts.group_by("quantity", maintain_order=True):
        if quantity == "cause_share":
            # One cause's rise is the others' fall, and the rise is the news.
            rows = rows.filter(pl.col("date") >= pl.col("date").max() - timedelta(7))
            rows = rows.sort(pl.col("direction") == "up", -pl.col("p_value"), maintain_order=True)
        row = rows.row(-1, named=True)
        text = f"Around {row['date']}, {_moved(results, row)} in a step of {_size(row)}{basis}."
        if quantity != "score":
            text += f" It was {PERCENT(row['before'])} before and {PERCENT(row['after'])} after."
        if row["earliest"] < row["latest"]:
            text += f" The step came between {row['earliest']} and {row['latest']}."
        if shifts.filter(what=row["what"]).height > 1:
            text += " It is not the first."
        subject, p_value = f"{row['what']}, {row['date']:%Y-%m}", row["p_value"]
        yield Finding(
            "trend", verdict_on(p_value), text, "shifts", subject, *_figures(row, p_value)
        )

    clearest = drift.sort("p_adjusted", -pl.col("estimate"), maintain_order=True)
    for row in clearest.unique("quantity", keep="first", maintain_order=True).to_dicts():
        verdict, pace = verdict_on(row["p_adjusted"]), f"{_size(row)} per {drift_period(results)}"
        shifted = row["quantity"] in shifts["quantity"]
        if verdict == Verdict.CLAIM:
            text = f"{_moved(results, row)} gradually{basis}: {pace}."
            if not row["steady"]:
                sloped = verdict_on(row["p_value"]) == Verdict.CLAIM
                text = (
                    f"{_moved(results, row) if sloped else row['what'] + ' changed'} over time"
                    f"{basis}, on average {pace}. The data cannot tell a step from gradual "
                    "change, so no date is named."
                )
            text = f"Apart from that, {text}" if shifted else text[0].upper() + text[1:]
            text += "" if same else " Practice or a change in who plays would look the same."
        elif row["quantity"] == "score" and not shifted and row["upper"] < 100 * row["lower"]:
            verdict = verdict_on(None, negligible=row["negligible"])
            state = "held steady" if row["negligible"] else "show no clear change"
            beyond = " beyond what practice and who plays can explain" if same else ""
            text = f"Scores {state} over time{beyond}: {pace}."
        else:
            continue
        yield Finding(
            "trend", verdict, text, "drift", row["what"], *_figures(row, row["p_adjusted"])
        )


def drift_period(results: Results) -> str:
    """A few days say nothing of a month."""
    first, last = results.tables["trend_span"]["first", "last"].row(0)
    return "30 days" if first and (last - first).days >= 30 else "day"


def described(results: Results, table: str) -> pl.DataFrame:
    """`shifts` or `drift`, with `what` changed and the `change` as the report gives it."""
    rows, score = results.tables[table].drop_nulls(_ENDS), pl.col("quantity") == "score"
    part = 1 / 30 if table == "drift" and drift_period(results) == "day" else 1
    ends = pl.col(_ENDS)
    change = pl.struct(pl.when(score).then(ends**part - 1).otherwise(ends * part))
    names = {"score": "scores", "win_rate": "the win rate"}
    what = [
        names.get(quantity) or f"the share of deaths by {quoted(cause)}"
        for quantity, cause in rows["quantity", "cause"].rows()
    ]
    return rows.with_columns(what=pl.Series(what, dtype=pl.String), change=change)


def _figures(row: dict[str, Any], p_value: float) -> tuple[float, float, float, float]:
    return row["estimate"], row["lower"], row["upper"], p_value


def _moved(results: Results, row: dict[str, Any]) -> str:
    turned = row["quantity"] == "score" and results.lower_is_better
    verbs = ("got better", "got worse") if turned else ("fell", "rose")
    return f"{row['what']} {verbs[row['change']['estimate'] > 0]}"


def _size(row: dict[str, Any]) -> str:
    estimate, lower, upper = CHANGE.ends(**row["change"])
    return f"{estimate}{'%' if row['quantity'] == 'score' else ' points'} ({lower} to {upper})"
