"""How far runs get, and which family of distributions describes that."""

from typing import Any

import polars as pl

from runfit.formatting import counted, interval, listed, number, p_value
from runfit.labels import ALL, RECORDED
from runfit.report.parts import INTERVAL, Listing, Section
from runfit.results import Results

# Either of two tests may reject, so each gets half of 5%.
_REJECTED = 0.025
# Families this close in AIC cannot be told apart.
_CLOSE = 2.0
_FEWEST_TO_RANK = 30
_TEST_NAMES = {"ks": "K/S", "ad": "Anderson-Darling"}
_TOP_RUNS = {99.0: "one run in a hundred", 90.0: "one run in ten"}

_METHOD = (
    "Percentiles of the recorded runs come from order statistics and assume no distribution. "
    "Families are fitted by maximum likelihood, with each score standing for its rounding "
    "interval, and ranked by AIC. Each fit test simulates samples from the fit and refits every "
    "one; the textbook K/S p-value skips that step, and is too lenient."
)
_PLAYERS = " Intervals allow for repeat players, and fit tests use one run of each player."


def section(results: Results) -> Section | None:
    if "percentiles" not in results.tables:
        return None
    runs = results.tables["distribution_runs"].row(0, named=True)
    return Section(
        "distribution",
        "How far runs get",
        findings=[_headline(results, runs)],
        paragraphs=[
            text for text in (*_verdicts(results, runs), _recording(results, runs)) if text
        ],
        listings=[listing for listing in _listings(results) if listing.rows.height],
        method=_METHOD + (_PLAYERS if results.has_players else ""),
    )


def _headline(results: Results, runs: dict[str, Any]) -> str:
    recorded = results.tables["percentiles"].filter(model=RECORDED)
    bounded = {row["percentile"]: row for row in recorded.drop_nulls().iter_rows(named=True)}

    def amount(percentile: float, prefix: str = "") -> str:
        row = bounded[percentile]
        return f"{results.amount(row['estimate'])} ({prefix}{interval(row['lower'], row['upper'])})"

    if 50 not in bounded:
        return (
            f"With {counted(runs['runs'], 'run')}{' from few players' * (runs['runs'] > 5)}, the "
            "data cannot tell how far a typical run gets; the middle one reached "
            f"{results.amount(recorded['estimate'][0])}."
        )
    opening = "As recorded, a" if runs["censored"] or runs["min_score"] else "A"
    typical = f"{opening} typical run reaches {amount(50, '95% interval ')}"
    top = next((percentile for percentile in _TOP_RUNS if percentile in bounded), None)
    if top is None:
        few = "independent runs" if results.has_players else "runs"
        return f"{typical}. There are too few {few} to tell how far a top run gets."
    return f"{typical}, and {_TOP_RUNS[top]} reaches {amount(top)}."


def _verdicts(results: Results, runs: dict[str, Any]) -> list[str]:
    families = results.tables["families"]
    fitted = families.drop_nulls("aic")
    if fitted.is_empty():
        reason = families.filter(family="gamma")["reason"][0]
        return [f"No family of distributions can be fitted: {reason}."]
    final = runs["runs"] - runs["censored"]
    if final < _FEWEST_TO_RANK:
        return [
            f"With {counted(final, 'final score')}, the data cannot tell which family of "
            "distributions describes them. The fits below are for illustration."
        ]
    best, label = fitted.select("family", "label").row(0)
    close = fitted.slice(1).filter(pl.col("aic_gap") < _CLOSE)["label"].head(3).to_list()
    rivals = f", though the {listed(close)} {'do' if close[1:] else 'does'} about as well"
    ranking = (
        f"Of {fitted.height} standard curves, or families of distributions, the {label} fits best"
    )
    sentences = [ranking + (rivals if close else "") + "."]
    if tested := _tested(results, best):
        rejected, figures = tested
        sentences.append(
            f"Even so, the data reject it ({figures}): no family describes these scores exactly. "
            "Trust the recorded percentiles over the fitted ones."
            if rejected
            else f"The data are consistent with it ({figures})."
        )
    else:
        sentences.append("Whether it fits well could not be tested.")
    return [" ".join(sentences), " ".join(_simple_models(results, best))]


def _simple_models(results: Results, best: str) -> list[str]:
    sentences = []
    if best != "gamma" and (gamma := _tested(results, "gamma")):
        sentences.append(f"The gamma is {'' if gamma[0] else 'not '}rejected ({gamma[1]}).")
    if best != "poisson" and (poisson := _tested(results, "poisson")) and poisson[0]:
        ratio = _overall_tests(results, "poisson").filter(test="dispersion")["statistic"]
        why = f"scores have {number(ratio[0])} times the variance it allows" if len(ratio) else ""
        sentences.append(f"The Poisson is rejected ({why or poisson[1]}).")
    return sentences


def _overall_tests(results: Results, family: str) -> pl.DataFrame:
    return results.tables["goodness_of_fit"].filter(family=family, grouping=ALL, status="ok")


def _tested(results: Results, family: str) -> tuple[bool, str] | None:
    """Whether the whole data set rejects the family, and the p-values in words."""
    if "goodness_of_fit" not in results.tables:
        return None
    tests = _overall_tests(results, family).filter(pl.col("test").is_in(list(_TEST_NAMES)))
    if tests.is_empty():
        return None
    figures = [
        # A simulation cannot show a p-value below one over its size.
        f"{_TEST_NAMES[test]} " + p_value(p).replace("=", "≤" if p * (samples + 1) < 1.5 else "=")
        for test, p, samples in tests.select("test", "p_value", "samples").rows()
    ]
    return bool((tests["p_value"] <= _REJECTED).any()), ", ".join(figures)


def _recording(results: Results, runs: dict[str, Any]) -> str:
    notes = []
    if runs["censored"]:
        notes.append(
            f"The fits treat {counted(runs['censored'], 'run')} that ended with the player alive "
            "as unfinished, and give no percentile beyond the highest score."
        )
    if runs["min_score"]:
        notes.append(
            f"The fits allow for scores under {results.amount(runs['min_score'])} going unrecorded."
        )
    if runs["won"]:
        notes.append(f"Wins, {runs['won']:,} in all, count with their final score.")
    return (
        " ".join(["Headline percentiles describe the runs as recorded.", *notes]) if notes else ""
    )


def _listings(results: Results) -> list[Listing]:
    families = results.tables["families"]
    names = {family: f"{label} fit" for family, label in families.select("family", "label").rows()}
    percentiles = results.tables["percentiles"].drop_nulls("estimate")
    listings = [
        Listing(
            "Percentiles",
            "percentiles",
            percentiles.sort("percentile", maintain_order=True).select(
                pl.col("percentile").cast(pl.String).str.strip_suffix(".0").alias("Percentile"),
                pl.col("model").replace(names).alias("Source"),
                pl.col("estimate").alias(results.label("score").capitalize()),
                **INTERVAL,
            ),
        ),
        Listing(
            "Families, best first",
            "families",
            families.filter(pl.col("aic").is_not_null().any()).select(
                pl.col("label").alias("Family"),
                pl.col("aic_gap").round(1).alias("AIC above the best"),
                pl.col("status").alias("Status"),
            ),
        ),
    ]
    if (tests := results.tables.get("goodness_of_fit")) is not None:
        listings.append(Listing("Fit tests", "goodness_of_fit", _test_rows(tests, families)))
    return listings


def _test_rows(tests: pl.DataFrame, families: pl.DataFrame) -> pl.DataFrame:
    return (
        tests.filter(pl.col("test").is_in(list(_TEST_NAMES)), status="ok")
        .group_by("grouping", "group", "family", maintain_order=True)
        .agg(pl.col("runs").first(), ks=pl.col("p_value").first(), ad=pl.col("p_value").last())
        .sort("runs", descending=True, maintain_order=True)
        .select(
            pl.col("group").alias("Group"),
            pl.col("family").replace(families["family"], families["label"]).alias("Family"),
            pl.col("runs").alias("Runs"),
            pl.col("ks").alias("K/S p"),
            pl.col("ad").alias("A-D p"),
        )
    )


def sections(results: Results) -> list[Section]:
    return [found] if (found := section(results)) else []
