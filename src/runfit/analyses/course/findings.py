"""The spikes that cost most runs."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from runfit.formatting import PERCENT, ROUGH, listed, quoted
from runfit.labels import MISSING
from runfit.results import Results
from runfit.verdicts import Finding, verdict_on

_MOST_NAMED = 5


def findings(results: Results) -> Iterator[Finding]:
    if not (spikes := leading_spikes(results)):
        return
    worst, *others = spikes
    text = (
        f"Risk spikes {_place(results, worst)}: {PERCENT(worst['share'])} of the runs that get "
        f"there die ({worst['deaths']:,} of {worst['at_risk']:,}), at least "
        f"{ROUGH(worst['lower'])} times the risk nearby."
    )
    if worst["cause"] not in (None, MISSING):
        text += f" The main cause is {quoted(worst['cause'])} ({worst['cause_deaths']:,} of them)."
    p_value = worst["p_value"]
    yield Finding(
        "spikes", verdict_on(p_value), text, "spikes", "worst", worst["share"], p_value=p_value
    )
    if others:
        others.sort(key=lambda spike: spike["start"])
        places = [f"{_place(results, each)} ({PERCENT(each['share'])} die)" for each in others]
        text, p_value = f"Risk also spikes {listed(places)}.", max(s["p_value"] for s in others)
        yield Finding("spikes", verdict_on(p_value), text, "spikes", "others", p_value=p_value)


def leading_spikes(results: Results) -> list[dict[str, Any]]:
    spikes = results.tables["spikes"].sort(pl.col("expected") - pl.col("deaths"), "start")
    return spikes.with_columns(share=pl.col("deaths") / pl.col("at_risk"))[:_MOST_NAMED].to_dicts()


def _place(results: Results, spike: dict[str, Any]) -> str:
    start, end = results.score_form(spike["start"]), results.amount(spike["end"])
    return f"at {end}" if start == results.score_form(spike["end"]) else f"from {start} to {end}"
