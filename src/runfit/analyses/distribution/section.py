"""How far runs get, and which family of distributions describes that."""

from collections.abc import Iterator

import polars as pl

from runfit.formatting import PERCENT, PLAIN, counted
from runfit.labels import ALL, RECORDED
from runfit.report.listing import Listing, ranged
from runfit.report.parts import Question, Section
from runfit.results import Results
from runfit.verdicts import Status

_PERCENTILES = "Percentiles of the recorded runs are order statistics, and assume no distribution."
_FAMILIES = (
    "Families are fitted by maximum likelihood to the runs that were not won, with each score "
    "standing for its rounding interval, and ranked by AIC. Each fit test simulates samples from "
    "the fit and refits every one; the textbook K/S p-value skips that, and is too lenient. "
    "A family is rejected where either test gives 0.025 or less."
)
_PLAYERS = " Intervals allow for repeat players, and fit tests use one run of each player."
_PERCENTILE = pl.col("percentile").cast(pl.String).str.strip_suffix(".0") + "%"


def sections(results: Results) -> Iterator[Section]:
    yield Section(
        id="distribution",
        title="Typical and top runs",
        question=Question.HOW_FAR,
        listings=list(_recorded(results)),
        method=_PERCENTILES,
    )
    yield Section(
        id="families",
        title="Families of distributions",
        question=Question.STATISTICS,
        paragraphs=[" ".join(_ranking(results))],
        listings=list(_fits(results)),
        method=_FAMILIES + (_PLAYERS if results.has_players else ""),
    )


def _recorded(results: Results) -> Iterator[Listing]:
    forms = {"Score": results.score_form, "Share": PERCENT, "Risk of dying": PERCENT}
    values = results.tables["score_values"]
    risk = {} if results.lower_is_better else {"Reached": "reached", "Risk of dying": "risk"}
    rows = values.select(Score="score", Runs="runs", Share="share", **risk)
    yield Listing("Recorded runs at each score", "score_values", rows, forms)
    rows = results.tables["percentiles"].filter(model=RECORDED).drop_nulls("estimate")
    rows = rows.select(Percentile=_PERCENTILE, Score=ranged())
    yield Listing("Recorded percentiles", "percentiles", rows, forms)
    if results.lower_is_better:
        total = pl.sum_horizontal("runs", "won", "set_aside", "abandoned")
        rows = results.tables["distribution_runs"].select(
            Runs=total, Unfinished=pl.col("censored") + pl.col("abandoned")
        )
        yield Listing("Runs that did not finish", "finishes", rows.filter(pl.col("Unfinished") > 0))


def _ranking(results: Results) -> Iterator[str]:
    families, runs = results.tables["families"], results.tables["distribution_runs"].to_dicts()[0]
    best = families.row(0, named=True)
    if best["aic"] is None:
        yield f"No family can be fitted: {families.filter(family='gamma')['reason'][0]}."
        return
    yield f"Fitted to {counted(runs['runs'], 'run')}, the {best['label']} has the best AIC."
    tests = results.tables["goodness_of_fit"].filter(grouping=ALL)
    yield {
        True: "The data reject it, so go by the recorded percentiles.",
        False: "The data do not reject it.",
        None: "Whether it fits could not be tested.",
    }[tests.filter(family=best["family"])["rejected"][0]]
    for ratio in tests.filter(test="dispersion")["statistic"]:
        yield f"In steps of the resolution, the variance is {PLAIN(ratio)} times a Poisson's."
    if runs["won"]:
        yield f"The fits leave out {counted(runs['won'], 'win')}."
    if runs["censored"]:
        yield f"The fits treat {counted(runs['censored'], 'run')} as unfinished."
    if runs["min_score"]:
        yield f"They allow for scores under {results.amount(runs['min_score'])} going unrecorded."


def _fits(results: Results) -> Iterator[Listing]:
    families = results.tables["families"].drop_nulls("aic")

    def label(column: str) -> pl.Expr:
        return pl.col(column).replace(families["family"], families["label"]).alias("Family")

    gap = pl.col("aic_gap").round(1).alias("AIC above the best")
    rows = families.select(label("family"), gap, Convergence="status")
    yield Listing("Families, best first", "families", rows)
    rows = results.tables["family_parameters"]
    rows = rows.select(label("family"), Parameter="parameter", Estimate=ranged())
    yield Listing("Their parameters", "family_parameters", rows)
    rows = results.tables["percentiles"].filter(pl.col("model") != RECORDED, status=Status.OK)
    rows = rows.select(label("model"), Percentile=_PERCENTILE, Estimate=ranged())
    title = "Percentiles of the families that pass their test"
    yield Listing(title, "fitted_percentiles", rows, {"Estimate": results.score_form})
    p_values = {"K/S p": pl.col("p_value").first(), "A-D p": pl.col("p_value").last()}
    rows = (
        results.tables["goodness_of_fit"]
        .drop_nulls("rejected")
        .group_by("grouping", "group", "family", maintain_order=True)
        .agg(pl.col("runs").first().alias("Runs"), **p_values, Rejected=pl.col("rejected").any())
        .sort("Runs", descending=True, maintain_order=True)
        .select(pl.col("group").alias("Group"), label("family"), "Runs", *p_values, "Rejected")
    )
    yield Listing("Fit tests", "goodness_of_fit", rows)
