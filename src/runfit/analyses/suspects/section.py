"""Which scores look suspect, and how heavy the tail is."""

from collections.abc import Iterator

import polars as pl

from runfit.formatting import counted, interval, number, p_value, quoted
from runfit.labels import ALL
from runfit.report.parts import Listing, Section
from runfit.results import Results

_MOST_DECISIVE = 3

_METHOD = (
    "The tail is a generalized Pareto distribution. Each top score is judged by a tail fitted "
    "without its value or those above it. Runs are flagged when they lie beyond a gap that fewer "
    "than 1 in 200 runs would cross. Flagged runs stay in every analysis."
)


def section(results: Results) -> Section | None:
    top = results.tables.get("outliers")
    if top is None:
        return None
    flagged = top.filter("flagged")
    paragraphs = [*_decisive_runs(results), *_tail(results, flagged)]
    if flagged.is_empty():
        paragraphs.insert(0, _all_clear(results, top))
    rows = top.select(
        pl.col("score").alias(results.label("score").capitalize()),
        pl.col("expected_count").alias("Runs expected this high"),
        pl.when("flagged").then(pl.lit("yes")).otherwise(pl.lit("no")).alias("Suspect"),
        pl.col("file").alias("File"),
        pl.col("line").cast(pl.String).alias("Line"),
    )
    return Section(
        "outliers",
        "Top scores",
        findings=[_finding(results, flagged)] if flagged.height else [],
        paragraphs=paragraphs,
        listings=[Listing("The highest scores", "outliers", rows)],
        method=_METHOD,
    )


def _finding(results: Results, flagged: pl.DataFrame) -> str:
    highest, lowest = flagged.row(0, named=True), flagged.row(-1, named=True)
    place = f"{results.amount(highest['score'])} ({highest['file']}, line {highest['line']})"
    expected = lowest["expected_count"]
    count = number(expected, 2) if expected >= 1e-4 else "under 0.0001"
    if flagged.height == 1:
        what, kept = f"One score looks suspect: {place}", "It is"
    else:
        what, kept = (
            f"{flagged.height} scores stand far apart from the rest, up to {place}",
            "They are",
        )
    wins = " The jump may be the bonus for winning." if flagged["won"].all() else ""
    return (
        f"{what}. Going by the other runs, {count} would be expected to reach "
        f"{results.amount(lowest['score'])}.{wins} {kept} kept in every result."
    )


def _all_clear(results: Results, top: pl.DataFrame) -> str:
    score, expected = top.select("score", "expected_count").row(0)
    if expected is None:
        return "There are too few different high scores to tell whether any is suspect."
    return (
        f"No score looks suspect. The highest is {results.amount(score)}, and going by the other "
        f"runs, {number(expected, 2)} would be expected to get that far."
    )


def _decisive_runs(results: Results) -> Iterator[str]:
    if "group_runs" not in results.tables:
        return
    decisive = results.tables["group_runs"].filter("one_run_decides")
    decisive = decisive.sort("highest", "n", descending=True, maintain_order=True)
    sentences = []
    for row in decisive.head(_MOST_DECISIVE).iter_rows(named=True):
        group = f"{results.label(row['grouping'])} {quoted(row['group'])}"
        sentences.append(
            f"One run of {results.amount(row['highest'])} decides the mean of "
            f"{'all runs' if row['grouping'] == ALL else group}: {number(row['mean'])} with it, "
            f"{number(row['mean_without_highest'])} without."
        )
    if (more := decisive.height - _MOST_DECISIVE) > 0:
        sentences.append(f"The same holds in {counted(more, 'more group')}.")
    if sentences:
        yield " ".join([*sentences, "Compare medians there."])


def _tail(results: Results, flagged: pl.DataFrame) -> Iterator[str]:
    shape = results.tables["tail"].filter(quantity="shape").row(0, named=True)
    if shape["lower"] is None:
        yield f"The shape of the tail is not estimated: {shape['reason']}."
        return
    if shape["lower"] > 0 and flagged.height:
        meaning = "heavy, but the suspect scores count in it and may be the only reason"
    elif shape["lower"] > 0.5:
        meaning = "very heavy: a few runs outweigh all the rest, and averages are unstable"
    elif shape["lower"] > 0:
        meaning = "heavy: the further a run has got, the further it tends to go on"
    elif shape["upper"] < 0:
        meaning = "light, as if scores had a ceiling"
    else:
        meaning = "not clearly heavier or lighter than under a constant risk"
    ends = interval(shape["lower"], shape["upper"], lambda value: number(value, 2))
    poor = shape["p_value"] is not None and shape["p_value"] <= 0.05
    yield (
        f"Above {results.amount(shape['threshold'])} ({counted(shape['runs'], 'run')}) the tail is "
        f"{meaning}. Its shape is {number(shape['estimate'], 2)} (95% interval {ends}), where 0 is "
        "a constant risk."
    ) + (
        f" The fit is poor ({p_value(shape['p_value'])}), so take it as a rough guide."
        if poor
        else ""
    )


def sections(results: Results) -> list[Section]:
    return [found] if (found := section(results)) else []
