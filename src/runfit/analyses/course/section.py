"""Where runs end."""

from collections.abc import Iterator

import polars as pl

from runfit.formatting import PERCENT, ROUGH
from runfit.report.listing import Listing
from runfit.report.parts import Question, Section
from runfit.results import Results

_AT_LEAST = "Times the risk nearby, at least"
_SURVIVAL = "Curves are Kaplan-Meier's, with Greenwood's band widened for repeat players."
_RISK = (
    " A quit is a run that would have gone on; a "
    "win ends a run but is no death. Risk is deaths over the distance that all runs covered. "
    "Spikes come from a Poisson scan against both sides, allowing for every stretch tried."
)


def sections(results: Results) -> Iterator[Section]:
    if results.lower_is_better:
        yield Section(
            id="difficulty", title="How runs finish", method=_SURVIVAL, question=Question.HOW_FAR
        )
        return
    spikes = results.tables["spikes"]
    text = (
        "A spike is a narrow stretch that kills far more often than those just before and after "
        "it. "
    ) + (
        "Spikes are picked for being extreme, so the fainter ones overstate their risk."
        if spikes.height
        else "No stretch stands out in these runs. Risk may still rise or fall over the run."
    )
    columns = {
        "From": pl.col("start"),
        "To": pl.col("end"),
        "Runs there": pl.col("at_risk"),
        "Deaths": pl.col("deaths"),
        "Recorded share": pl.col("deaths") / pl.col("at_risk"),
        _AT_LEAST: pl.col("lower"),
        "p": pl.col("p_value"),
        "Main cause": pl.col("cause"),
        "Its deaths": pl.when(pl.col("cause").is_not_null()).then("cause_deaths"),
    }
    forms = dict.fromkeys(("From", "To"), results.score_form)
    forms |= {"Recorded share": PERCENT, _AT_LEAST: ROUGH}
    yield Section(
        id="difficulty",
        title="Where runs end",
        paragraphs=[text],
        listings=[Listing("Spikes in risk", "spikes", spikes.select(**columns), forms)],
        method=_SURVIVAL + _RISK,
        question=Question.WHAT_ENDS,
    )
