"""Where runs end."""

from typing import Any

import polars as pl

from runfit.formatting import counted, number, p_value, percent, quoted
from runfit.labels import ALL, MISSING
from runfit.report.parts import Listing, Section
from runfit.results import Results

_FEW_DEATHS = 100
_MANY_SPIKES = 10
_METHOD = (
    "Survival is the Kaplan-Meier estimate with Greenwood's band, and each cause's toll the "
    "Aalen-Johansen estimate. A quit is a run that would have gone on; a win ends a run but is no "
    "death. Risk is deaths over the distance that all runs covered. A stretch is a spike when its "
    "risk is surely over 1.5 times that just before it and just after it, allowing for every "
    "stretch tried. Bands and spikes allow for repeat players."
)


def section(results: Results) -> Section | None:
    if "spikes" not in results.tables:
        return None
    spikes = results.tables["spikes"]
    deaths = int(results.tables["hazard"].filter(pl.col("grouping") == ALL)["deaths"].sum())
    findings, paragraphs, listings = [], [], []
    if spikes.height:
        clearest = spikes.sort("p_value", "lower", descending=[False, True]).row(0, named=True)
        findings.append(_finding(results, clearest, spikes.height - 1))
        paragraphs.append(
            "A spike is a stretch that kills far more often than those just before and after it. "
            "Spikes are picked for being extreme, so the fainter ones overstate their risk."
        )
        if spikes.height >= _MANY_SPIKES:
            paragraphs.append(
                "So many spikes may only mean that the game awards points in steps. If it does, "
                "set “resolution” in the config to that step."
            )
        elif (spikes["start"] == spikes["end"]).any():
            paragraphs.append(
                "A pile-up at one exact score can also come from a run that was recorded "
                "several times. Setting “id” in the config removes such repeats."
            )
        rows = spikes.select(
            pl.col("start").alias("From"),
            pl.col("end").alias("To"),
            pl.col("deaths").alias("Deaths"),
            pl.col("expected").round(1).alias("Expected deaths"),
            *([pl.col("cause").alias("Main cause")] if results.cause else []),
        )
        listings.append(Listing("Spikes in risk", "spikes", rows))
    elif deaths < _FEW_DEATHS:
        paragraphs.append("There are too few deaths to tell whether risk spikes anywhere.")
    else:
        paragraphs.append(
            "No stretch is clearly more dangerous than those just before and after it. Risk may "
            "still rise or fall over the run, as the figure shows."
        )
    return Section("difficulty", "Where runs end", findings, paragraphs, listings, _METHOD)


def _finding(results: Results, spike: dict[str, Any], others: int) -> str:
    place = f"at {results.amount(spike['end'])}"
    if spike["start"] != spike["end"]:
        start = number(spike["start"])
        same = start == number(spike["end"])
        place = f"near {place[3:]}" if same else f"from {start} to {place[3:]}"
    text = (
        f"Risk spikes {place}: {spike['deaths']:,} of the {counted(spike['at_risk'], 'run')} that "
        f"get there ({percent(spike['deaths'] / spike['at_risk'])}) die, at least "
        f"{number(spike['lower'], 2)} times the risk nearby ({p_value(spike['p_value'])})."
    )
    if spike["cause"] not in (None, MISSING):
        text += f" The main cause is {quoted(spike['cause'])} ({spike['cause_deaths']:,} of them)."
    if others:
        text += f" There {'is' if others == 1 else 'are'} {counted(others, 'more spike')}."
    return text


def sections(results: Results) -> list[Section]:
    return [found] if (found := section(results)) else []
