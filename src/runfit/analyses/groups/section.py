"""Which groups score higher than which."""

from typing import Any

import polars as pl

from runfit.analyses.groups.views import (
    QUANTITY_NAMES,
    compared_groupings,
    compared_quantities,
    estimates,
)
from runfit.formatting import counted, interval, listed, number, percent, quoted
from runfit.labels import MISSING, REST, WON
from runfit.report.parts import Listing, Section
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL

_DULL = pl.any_horizontal(pl.col("group", "versus").is_in([WON, MISSING]))
# A prior matters when it moves an estimate by this share of its interval's width.
_NOTABLE_SHIFT = 0.25
# Where a ratio's interval spans this factor, its estimate is the prior's and not worth quoting.
_VAGUEST = 10

_METHOD = (
    "Each group's mean, coefficient of variation, median and 90th percentile are partly pooled on "
    "a log scale, with a Student t population that lets an odd group stand apart. Two groups are "
    f"said to differ when a rank test finds it at the {percent(CLAIM_LEVEL)} level, after "
    "allowing for every comparison of groups in this report, and the 95% interval of their ratio "
    "leaves out 1. Intervals for standard deviations allow for high runs not yet seen."
)


def section(results: Results) -> Section | None:
    groupings = compared_groupings(results)
    if not groupings:
        return None
    ratios = _ratios(results)
    chosen = [name for name in groupings if name != results.cause]
    caused = [name for name in groupings if name == results.cause]
    findings = [_finding(results, ratios, names) for names in (chosen, caused) if names]
    by_cause = ratios.filter("clear", pl.col("grouping").is_in(caused))
    # That causes do not differ in score is no news beside another finding, nor that wins are high.
    if caused and (chosen or by_cause.height) and by_cause.filter(~_DULL).is_empty():
        findings.pop()

    paragraphs = [_scope(results), *_heavy_tails(results, groupings)]
    paragraphs += prior_paragraphs(results, "pooled")
    listings = [_summary(results, grouping) for grouping in groupings]
    if ratios["clear"].any():
        listings.append(_differences(ratios.filter("clear")))
    return Section("groups", "How groups compare", findings, paragraphs, listings, _METHOD)


def _ratios(results: Results) -> pl.DataFrame:
    """A row per comparison, the surest first: of means, or of medians where those show more."""
    means, medians = (
        results.tables[table].with_columns(of=pl.lit(quantity))
        for table, quantity in (("contrasts", "mean"), ("median_contrasts", "median"))
    )
    heavy = [name for name in results.groupings if compared_quantities(results, name)[0] != "mean"]
    usable = (pl.col("status") != "unreliable") & ~pl.col("grouping").is_in(heavy)
    # A ratio to scores of 0 has no interval, but its direction can be certain.
    one_sided = (pl.col("probability_higher") - 0.5).abs() > 0.475
    return (
        pl.concat([means.filter(usable), medians])
        .with_columns(clear=(pl.col("p_adjusted") <= CLAIM_LEVEL) & one_sided)
        .sort("clear", descending=True, maintain_order=True)
        .unique(["grouping", "group", "versus"], keep="first", maintain_order=True)
        .sort("p_value", maintain_order=True)
    )


def _finding(results: Results, ratios: pl.DataFrame, groupings: list[str]) -> str:
    ratios = ratios.filter(pl.col("grouping").is_in(groupings))
    clear = ratios.filter("clear")
    if clear.is_empty():
        names = " or ".join(results.label(name) for name in groupings)
        sentence = f"The data cannot tell whether scores differ by {names}."
        known = ratios.filter(pl.col("upper") < _VAGUEST * pl.col("lower"))
        if known.is_empty():
            return sentence
        best = known.sort(pl.col("upper") / pl.col("lower"), maintain_order=True).row(0, named=True)
        return f"{sentence} For example, {_comparison(results, best)}."
    surest = clear.sort(_DULL, maintain_order=True).row(0, named=True)
    names = listed([results.label(name) for name in groupings if name in clear["grouping"]])
    sentence = f"Scores differ by {names}: {_comparison(results, surest)}."
    if clear.height > 1:
        sentence += f" In all, {clear.height:,} of {ratios.height:,} comparisons show a difference."
    return sentence


def _comparison(results: Results, row: dict[str, Any]) -> str:
    group = quoted(row["group"])
    versus = "the rest" if row["versus"] == REST else quoted(row["versus"])
    if not row["lower"] or row["upper"] is None:
        side = "above" if row["probability_higher"] > 0.5 else "below"
        return f"the {row['of']} of {group} is {side} that of {versus}, and one of them may be 0"
    ratio, lower, upper = row["estimate"], row["lower"], row["upper"]
    if ratio < 1 and row["versus"] != REST:
        group, versus, ratio, lower, upper = versus, group, 1 / ratio, 1 / upper, 1 / lower
    size = f"{number(ratio)} times" if ratio >= 1 else f"{percent(ratio)} of"
    ends = interval(lower, upper, number if ratio >= 1 else percent)
    return f"the {row['of']} of {group} is {size} that of {versus} (95% interval {ends})"


def _scope(results: Results) -> str:
    text = "These summaries describe the runs as recorded"
    runs = results.tables["group_runs"].filter(grouping=results.groupings[0])
    if cut := int(runs["censored"].sum()):
        text += f", including {counted(cut, 'run')} cut short with the player alive"
    text += (
        ". A difference need not be caused by the group, since different people may play in each. "
        "A small group's estimates lean towards the other groups, unless its runs clearly differ."
    )
    if results.has_players:
        return f"{text} Intervals allow for players with many runs."
    return f"{text} Without a player column, every run is taken to be by a different player."


def _heavy_tails(results: Results, groupings: list[str]) -> list[str]:
    heavy = [name for name in groupings if compared_quantities(results, name)[0] == "median"]
    if not heavy:
        return []
    return [
        f"By {listed([results.label(name) for name in heavy])}, a few very high runs decide the "
        "means, which are marked unreliable in the download. Medians are compared instead."
    ]


def prior_paragraphs(results: Results, model: str) -> list[str]:
    """How far a model's estimates move under other priors; empty where that is not known."""
    if "prior_sensitivity" not in results.tables:
        return []
    rows = results.tables["prior_sensitivity"].filter(pl.col("status") == "ok", model=model)
    rows = rows.filter(pl.col("prior") != "default").drop_nulls("shift")
    if rows.is_empty():
        return []
    most = rows.sort(pl.col("shift").abs(), maintain_order=True).row(-1, named=True)
    least_width, most_width = rows.select(
        least=pl.col("width_ratio").min(), most=pl.col("width_ratio").max()
    ).row(0)
    verdict = "little" if abs(most["shift"]) < _NOTABLE_SHIFT else "noticeably"
    return [
        f"The estimates depend {verdict} on the model's starting assumptions, its priors. Priors "
        "ten times wider or narrower move none by "
        f"more than {percent(abs(most['shift']))} of its interval's width (the "
        f"{QUANTITY_NAMES[most['quantity']]} of {quoted(most['group'])}), and leave intervals "
        f"{interval(least_width, most_width, percent)} as wide."
    ]


def _summary(results: Results, grouping: str) -> Listing:
    level = compared_quantities(results, grouping)[0]
    others = ("median", "p90") if level == "mean" else ("p90",)
    rows = estimates(results, grouping, level).select(
        pl.col("group").alias("Group"),
        pl.col("n").alias("Runs"),
        pl.col("estimate").alias(level.capitalize()),
        pl.col("lower").alias("95% from"),
        pl.col("upper").alias("to"),
        *(
            estimates(results, grouping, name)["estimate"].alias(QUANTITY_NAMES[name].capitalize())
            for name in others
        ),
    )
    unreliable = estimates(results, grouping, level)["status"] == "unreliable"
    if unreliable.any():
        rows = rows.with_columns(unreliable.alias("Mean unreliable"))
    title = f"Scores by {results.label(grouping)}" + (f" ({results.unit})" if results.unit else "")
    return Listing(title, "groups", rows.sort("Runs", descending=True, maintain_order=True))


def _differences(clear: pl.DataFrame) -> Listing:
    rows = clear.select(
        pl.col("group").alias("Group"),
        pl.col("versus").alias("Against"),
        pl.col("of").alias("Ratio of") + "s",
        pl.col("estimate").alias("Ratio"),
        pl.col("lower").alias("95% from"),
        pl.col("upper").alias("to"),
    )
    table = "contrasts" if "mean" in clear["of"] else "median_contrasts"
    return Listing("Groups that differ", table, rows)


def sections(results: Results) -> list[Section]:
    return [found] if (found := section(results)) else []
