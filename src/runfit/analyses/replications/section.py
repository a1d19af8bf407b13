"""The replications of White's models, and where they part from the default."""

import polars as pl

from runfit.analyses.groups.section import prior_paragraphs
from runfit.analyses.groups.views import QUANTITY_NAMES, compared_groupings
from runfit.formatting import counted, interval, listed, number, percent, quoted
from runfit.labels import ALL
from runfit.report.parts import Listing, Section
from runfit.results import Results

_LARGE = 30  # runs, from which pooling hardly affects the width of a group's interval
_NOTABLE_RATIO = 1.1
_ESTIMATES = ("estimate", "estimate_pooled")

_ONE_GAMMA = (
    "The replication of White (2011) gives the shape and rate of one gamma vague gamma priors, and "
    "integrates their posterior numerically."
)
_HIERARCHY = (
    " His hierarchy draws each group's shape and rate from gamma populations, and is fitted by "
    "importance sampling"
)


def section(results: Results) -> Section | None:
    if "gamma" not in results.tables:
        return None
    gamma = results.tables["gamma"]
    paragraphs = [
        "This section repeats John Myles White's 2011 analysis of Canabalt scores on these data. "
        "His models take runs as independent, and nothing else in the report rests on them.",
        _one_gamma(results, gamma),
    ]
    title, listings, method = "Scores as a gamma", [], _ONE_GAMMA
    if "groups" in results.tables:
        rows = results.tables["groups"].filter(model="published")
        title = "The published model, replicated" if rows.height else title
        paragraphs += _failures(results, rows)
        if compared_groupings(results, "published"):
            paired = _paired(results)
            apart = paired.filter("apart").sort("distance", descending=True, maintain_order=True)
            paragraphs += _differences(results, paired, apart) + _widths(results, paired)
            paragraphs += prior_paragraphs(results, "published")
            listings += [_listing(apart)] if apart.height else []
            draws = rows.filter(status="ok").select(pl.col("effective_draws").min()).item()
            method += f"{_HIERARCHY}, here with at least {draws:,} effective draws per group."
    return Section("published", title, [], paragraphs, listings, method)


def _one_gamma(results: Results, gamma: pl.DataFrame) -> str:
    shape, mean = (gamma.filter(quantity=name).row(0, named=True) for name in ("shape", "mean"))
    if shape["status"] == "too few runs":
        return "A gamma needs at least two scores above 0, and these data have fewer."
    if shape["status"] == "equal scores":
        return "All scores above 0 are equal, so they do not determine a gamma's shape."
    text = (
        f"One gamma for {counted(shape['n'], 'run')} has shape {number(shape['estimate'])} "
        f"(95% interval {interval(shape['lower'], shape['upper'])})"
    )
    if mean["upper"] is not None:
        ends = interval(mean["lower"], mean["upper"])
        text += f" and mean {results.amount(mean['estimate'])} ({ends})"
    text += "."
    if zeros := shape["zeros_left_out"]:
        text += f" It leaves out {counted(zeros, 'run')} that scored 0, which a gamma cannot give."
    if "groups" in results.tables:
        whole = results.tables["groups"].filter(model="pooled", grouping=ALL, quantity="mean")
        for lower, upper in whole.select("lower", "upper").drop_nulls().rows():
            text += f" The default model puts the mean at {interval(lower, upper)}."
    return text


def _failures(results: Results, rows: pl.DataFrame) -> list[str]:
    failed = rows.filter(status="failed")["grouping"].unique(maintain_order=True)
    if failed.is_empty():
        return []
    names = listed([results.label(name) for name in failed])
    return [f"White's hierarchy by {names} did not converge, so its estimates are not shown."]


def _paired(results: Results) -> pl.DataFrame:
    """The means and sds of both models, with those of the runs themselves as `recorded`."""
    labels = ["grouping", "group", "quantity"]
    rows = results.tables["groups"].filter(pl.col("grouping") != ALL, pl.col("lower") > 0)
    recorded = results.tables["group_runs"].unpivot(
        ["mean", "sd"],
        index=[*labels[:2], "zeros"],
        variable_name="quantity",
        value_name="recorded",
    )
    ours = pl.col("estimate_pooled")
    distance = (pl.col("estimate") / ours).log().abs()
    outside = ~ours.is_between("lower", "upper")
    outside |= ~pl.col("estimate").is_between("lower_pooled", "upper_pooled")
    return (
        rows.filter(model="published")
        .join(rows.filter(model="pooled"), on=labels, suffix="_pooled", maintain_order="left")
        .join(recorded, on=labels, maintain_order="left")
        .with_columns(distance=distance, apart=outside & (distance.exp() > _NOTABLE_RATIO))
        .filter(status_pooled="ok")
    )


def _differences(results: Results, paired: pl.DataFrame, apart: pl.DataFrame) -> list[str]:
    """How often the models part, and the widest gap for each reason that they do."""
    lead = "White's hierarchy fits a gamma to each group."
    if paired.is_empty():
        return [f"{lead} No group has a reliable mean to check it against."]
    verdict = f"parts from it on {apart.height:,}" if apart.height else "agrees with it on all"
    paragraphs = [
        f"{lead} Where the default, pooled model has reliable means and standard deviations, the "
        f"hierarchy {verdict} of {counted(paired.height, 'estimate')}."
    ]
    theirs, ours = ((pl.col(name) - pl.col("recorded")).abs() for name in _ESTIMATES)
    reason = (
        pl.when(pl.col("zeros") > 0.05 * pl.col("n_pooled"))
        .then(pl.lit("It leaves out scores of 0"))
        .when(theirs < ours)
        .then(pl.lit("It takes a group's own runs more at face value"))
        .when(pl.col("quantity") == "mean")
        .then(pl.lit("It draws an odd group's shape and rate towards those of the others"))
        .when(pl.col("estimate") > pl.col("recorded"))
        .then(pl.lit("Its shape gives a group more spread than the runs have"))
        .otherwise(pl.lit("Its gamma allows less spread than the highest runs show"))
    )
    examples = apart.drop_nulls("recorded").with_columns(reason=reason)
    for row in examples.unique("reason", keep="first", maintain_order=True).iter_rows(named=True):
        paragraphs.append(
            f"{row['reason']}. It puts the {QUANTITY_NAMES[row['quantity']]} of "
            f"{quoted(row['group'])} at {results.amount(row['estimate'])}, against "
            f"{number(row['estimate_pooled'])} when pooled and {number(row['recorded'])} in the "
            f"{counted(row['n_pooled'], 'run')} recorded."
        )
    return paragraphs


def _widths(results: Results, paired: pl.DataFrame) -> list[str]:
    width = (pl.col("upper") - pl.col("lower")) / (pl.col("upper_pooled") - pl.col("lower_pooled"))
    large = paired.filter(pl.col("n") >= _LARGE, quantity="mean")
    ratio = large.select(width.median()).item()
    if ratio is None or ratio * _NOTABLE_RATIO > 1:
        return []
    reason = "it takes each group's spread from a gamma, not from the runs"
    if results.has_players:
        reason += ", and ignores that a player's runs are alike"
    return [
        f"For groups of at least {_LARGE} runs, its intervals for the mean are typically "
        f"{percent(ratio)} as wide as the pooled model's: {reason}."
    ]


def _listing(apart: pl.DataFrame) -> Listing:
    rows = apart.select(
        Group="group",
        Figure="quantity",
        Recorded="recorded",
        Pooled="estimate_pooled",
        Published="estimate",
    )
    return Listing("Where the two models part", "groups", rows)


def sections(results: Results) -> list[Section]:
    return [found] if (found := section(results)) else []
