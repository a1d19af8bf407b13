"""Each group's scores. Whether groups differ is for the effects to say."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.groups.views import by_group, compared_groupings, on_priors
from runfit.report.listing import Listing, ranged
from runfit.report.parts import Question, Section
from runfit.results import Results

_METHOD = (
    "Each group's mean, coefficient of variation and median are partly pooled by Fay and Herriot's "
    "model, with a Student t population that lets an odd group stand apart. The 90th percentile is "
    "the recorded one, with Woodruff's interval."
)
_RATIOS = (
    "These ratios take one grouping at a time. They do not allow for the other groupings, for who "
    "plays in each group or for runs that were cut short, so no finding rests on them."
)


def sections(results: Results) -> Iterator[Section]:
    groupings = compared_groupings(results)
    if chosen := [name for name in groupings if name != results.cause]:
        yield Section(
            id="groups",
            title="Each group's scores",
            question=Question.WHAT_CHANGED,
            paragraphs=[
                "These tables describe each group and do not compare them, since different people "
                f"may play in each. {_scope(results, chosen[0])}"
            ],
            listings=[_summary(results, name) for name in chosen],
        )
    if results.cause is not None and results.cause in groupings:
        yield Section(
            id="cause-scores",
            title="Where each cause ends runs",
            question=Question.WHAT_ENDS,
            paragraphs=[_scope(results, results.cause)],
            listings=[_summary(results, results.cause)],
        )
    if groupings:
        yield Section(
            id="pooled",
            title="The pooled model of groups",
            question=Question.STATISTICS,
            paragraphs=[_RATIOS, *on_priors(results, "pooled")],
            listings=[make(results, name) for name in groupings for make in (_spread, _ratios)],
            method=_METHOD,
        )


def _scope(results: Results, grouping: str) -> str:
    text = (
        "A small group's estimates lean towards the other groups, unless its runs clearly differ. "
        "A mean that a few runs decide has no estimate."
    )
    runs = results.tables["group_runs"].filter(grouping=grouping)
    modelled = results.tables["groups"].filter(model="pooled", grouping=grouping, quantity="mean")
    if results.lower_is_better:
        text += " Only runs that finished are counted."
    elif runs["censored"].sum():
        text += " Runs that were cut short count at the score that they reached."
    if modelled["n"].sum() < runs["n"].sum():
        text += " Suspect runs count in the recorded mean alone."
    return text


def _summary(results: Results, grouping: str) -> Listing:
    groups = by_group(results, grouping)
    columns: dict[str, str | pl.Expr] = {
        "Recorded median": "median",
        "Estimated median": "fit_median",
        "Recorded mean": "mean",
        "Estimated mean": pl.when(~pl.col("unreliable_mean"), pl.col("sd") > 0).then("fit_mean"),
    }
    title = f"{results.score_axis[:1].upper()}{results.score_axis[1:]} by {results.label(grouping)}"
    rows = groups.select(Group="group", Runs="n", **columns)
    return Listing(title, f"scores-{grouping}", rows, dict.fromkeys(columns, results.score_form))


def _spread(results: Results, grouping: str) -> Listing:
    columns = {
        "Recorded 90th percentile": "fit_p90",
        "Recorded sd": "sd",
        "Estimated sd": "fit_sd",
    }
    others = {"Estimated gamma shape": "fit_shape", "Sd and shape unreliable": "unreliable_sd"}
    rows = by_group(results, grouping).select(Group="group", **columns, **others)
    forms = dict.fromkeys(columns, results.score_form)
    return Listing(f"Spread by {results.label(grouping)}", f"spread-{grouping}", rows, forms)


def _ratios(results: Results, grouping: str) -> Listing:
    parts = [
        results.tables[table].filter(grouping=grouping).with_columns(of=pl.lit(quantity))
        for table, quantity in (("contrasts", "means"), ("median_contrasts", "medians"))
    ]
    columns = {
        "Estimated ratio": ranged(),
        "p": pl.col("p_value"),
        "Adjusted p": pl.col("p_adjusted"),
    }
    rows = pl.concat(parts).sort("p_value", nulls_last=True, maintain_order=True)
    rows = rows.select(Group="group", Against="versus", Of="of", **columns, Status="status")
    return Listing(f"Ratios by {results.label(grouping)}", f"ratios-{grouping}", rows)
