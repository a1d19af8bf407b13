"""The replications of White's models."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.groups.views import by_group, compared_groupings, on_priors
from runfit.formatting import PLAIN, counted, quoted
from runfit.report.listing import Listing
from runfit.report.parts import Question, Section
from runfit.results import Results
from runfit.verdicts import Status

_METHOD = (
    "White's (2011) models give a gamma's shape and rate vague gamma priors. One gamma is "
    "integrated numerically, and his hierarchy is fitted by importance sampling."
)


def sections(results: Results) -> Iterator[Section]:
    if "gamma" not in results.tables:
        return
    paragraphs = [
        "This section repeats John Myles White's 2011 analysis of Canabalt scores on these data. "
        "His models take runs as independent, and nothing else in the report rests on them.",
        _one_gamma(results),
    ]
    title, listings = "Scores as a gamma", []
    if "groups" in results.tables:
        failed = results.tables["groups"].filter(model="published", status=Status.FAILED)
        for grouping in failed["grouping"].unique(maintain_order=True):
            paragraphs.append(f"His hierarchy by {results.label(grouping)} did not converge.")
        if groupings := compared_groupings(results, "published"):
            title = "The published model, replicated"
            listings = [_hierarchy(results, grouping) for grouping in groupings]
            paragraphs += [*_widest_miss(results), *on_priors(results, "published")]
    yield Section(
        id="published",
        title=title,
        question=Question.STATISTICS,
        paragraphs=paragraphs,
        listings=listings,
        method=_METHOD,
    )


def _one_gamma(results: Results) -> str:
    gamma = results.tables["gamma"]
    if gamma["status"][0] != Status.OK:
        return "A gamma needs two different scores above 0, which these data lack."
    shape, mean = (gamma.filter(quantity=name).row(0)[1:4] for name in ("shape", "mean"))
    text = f"One gamma for {counted(gamma['n'][0], 'run')} has shape {PLAIN.ranged(*shape)}"
    text += "." if mean[0] is None else f" and mean {results.amount(*mean)}."
    if zeros := gamma["zeros_left_out"][0]:
        text += f" It leaves out {counted(zeros, 'run')} that scored 0, which a gamma cannot give."
    return text


def _widest_miss(results: Results) -> Iterator[str]:
    """For the mean and for the sd, the recorded value that lies furthest outside its interval."""
    for quantity in ("mean", "sd"):
        recorded = pl.col(quantity)
        rows = results.tables["groups"].filter(model="published", quantity=quantity)
        rows = rows.join(
            results.tables["group_runs"], on=["grouping", "group"], maintain_order="left"
        )
        missed = rows.filter(recorded > 0, ~recorded.is_between("lower", "upper"))
        widest = missed.sort((recorded / pl.col("estimate")).log().abs(), maintain_order=True).tail(
            1
        )
        for row in widest.iter_rows(named=True):
            yield (
                f"The hierarchy's range leaves out the recorded {quantity} of "
                f"{counted(missed.height, 'group')}. It puts that of {quoted(row['group'])} at "
                f"{results.amount(row['estimate'], row['lower'], row['upper'])}, against "
                f"{results.score_form(row[quantity])} recorded."
            )


def _hierarchy(results: Results, grouping: str) -> Listing:
    scores = {
        "Recorded mean": "mean",
        "Estimated mean": "fit_mean",
        "Recorded sd": "sd",
        "Estimated sd": "fit_sd",
    }
    rows = by_group(results, grouping, "published")
    rows = rows.select(Group="group", Runs="n", **scores, Shape="fit_shape", Rate="fit_rate")
    title = f"White's hierarchy by {results.label(grouping)}"
    return Listing(title, f"hierarchy-{grouping}", rows, dict.fromkeys(scores, results.score_form))
