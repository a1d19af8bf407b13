"""Which scores look suspect, and how heavy the tail is."""

from collections.abc import Iterator

import polars as pl

from runfit.formatting import PLAIN, counted, p_value
from runfit.report.listing import Listing, ranged
from runfit.report.parts import Question, Section
from runfit.results import Results

_SCREEN = (
    "A gap between the best scores is judged by a Pareto tail, fitted to the best runs of up to "
    "100 players below it. Runs are suspect beyond a gap that under 1 in 200 players would cross, "
    "unless it is the bonus for winning or sets a whole group apart."
)
_TAIL = (
    "The tail is a generalized Pareto distribution, fitted without suspects and wins. A shape of "
    "0 is an exponential tail; above that it is heavier, and below that it has a limit."
)


def sections(results: Results) -> Iterator[Section]:
    if results.tables["outliers"].height:
        yield Section(
            id="outliers",
            title="The best scores",
            question=Question.SUSPECTS,
            paragraphs=list(_remarks(results)),
            listings=list(_listings(results)),
            method=_SCREEN,
        )
    tail = results.tables["tail"]
    first = tail.row(0, named=True)
    rows = tail.select(Parameter="quantity", Estimate=ranged(), Status="status")
    text, listings = f"The tail is not estimated: {first['reason']}.", []
    if first["estimate"] is not None:
        side = "below" if results.lower_is_better else "above"
        text = (
            f"It holds {counted(first['runs'], 'run')} {side} {results.amount(first['threshold'])}."
        )
        if first["p_value"] is not None:
            text += f" Its test of fit gives {p_value(first['p_value'])}."
        listings = [Listing("The generalized Pareto", "tail", rows)]
    yield Section(
        id="tail",
        title="The tail of the best scores",
        question=Question.STATISTICS,
        paragraphs=[text],
        listings=listings,
        method=_TAIL if listings else "",
    )


def _remarks(results: Results) -> Iterator[str]:
    found = results.tables["suspects"].row(0, named=True)
    if found["runs"]:
        yield "A suspect score stands far apart from the rest. It may be a cheat, a bug or a test."
    elif results.tables["outliers"]["gap_chance"].is_null().all():
        yield "There are too few scores to tell whether any is suspect."
    else:
        yield "No score looks suspect."
    if found["idle"]:
        yield (
            f"Far worse than any other, as if the player had walked away: "
            f"{counted(found['idle'], 'run')}. Such runs are left out of the headline figures."
        )


def _listings(results: Results) -> Iterator[Listing]:
    found, form = results.tables["suspects"], results.score_form
    if found["runs"].item():
        ends = {"From": pl.min_horizontal, "To": pl.max_horizontal}
        scores = {name: end("nearest", "furthest") for name, end in ends.items()}
        scores["Best other"] = pl.col("best_other")
        rows = found.select(Runs="runs", Players="players", **scores)
        yield Listing("Suspect runs", "suspects", rows, dict.fromkeys(scores, form))
    if (influence := results.tables["suspect_influence"]).height:
        names = [name.capitalize() for name in influence["quantity"]]
        values = influence.drop("quantity").transpose(column_names=names)
        rows = pl.DataFrame({"Recorded": ["with them", "without"]}).hstack(values)
        forms = dict.fromkeys(names, form) | {"Runs": PLAIN}
        yield Listing("What the runs set aside would change", "suspect_influence", rows, forms)
    rows = results.tables["outliers"].select(
        Score="score", Suspect="flagged", File="file", Line=pl.col("line").cast(pl.String)
    )
    yield Listing("The best runs, and where they are recorded", "outliers", rows, {"Score": form})
