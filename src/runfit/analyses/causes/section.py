"""What ends runs, and how often they are won."""

import math
from typing import Any

import polars as pl

from runfit.formatting import counted, interval, listed, p_value, percent, quoted
from runfit.labels import ALL, MISSING
from runfit.report.parts import INTERVAL, Listing, Section
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL

_FEWEST_DEATHS = 5
_SHARE = {"Share": "estimate", **INTERVAL}
_METHOD = (
    "Shares are exact Dirichlet posteriors with a prior of one run spread over all causes, and "
    "describe the runs as recorded. Groups are compared by a permutation test of Pearson's "
    "statistic, and share by share against the other groups, allowing for the number of "
    "comparisons. Where players repeat, intervals are widened, the permutation test takes one run "
    "per player, and a difference must hold when any player is left out."
)


def section(results: Results) -> Section | None:
    if "causes" not in results.tables:
        return None
    causes, wins = results.tables["causes"], results.tables["wins"]
    if causes.is_empty() and wins.is_empty():
        return None
    findings, paragraphs, listings = [], [], []
    if causes.height:
        among = "runs that were not won" if wins.height else "runs"
        claim, tests = _compare(results, "cause_tests", "causes_by_group", "The mix of causes")
        findings.append(f"{_top_killer(causes, among)} {claim}".strip())
        paragraphs += [_scope(causes, among), tests]
        rows = causes.select(Cause="cause", Runs="n", **_SHARE)
        listings.append(Listing("Causes", "causes", rows, tuple(_SHARE)))
    if wins.height:
        claim, tests = _compare(results, "win_tests", "wins", "The win rate")
        overall = wins.row(by_predicate=pl.col("grouping") == ALL, named=True)
        findings.append(f"The win rate is {_share(overall)}. {claim}".strip())
        paragraphs.append(f"Win rates are among all runs, quits included. {tests}".strip())
        rates = {"Win rate": "estimate", **INTERVAL}
        rows = wins.sort("n", descending=True, maintain_order=True).select(
            By=pl.col("grouping").replace({**results.labels, ALL: None}),
            Group="group",
            Runs="n",
            **rates,
        )
        listings.append(Listing("Win rates", "wins", rows, tuple(rates)))
    paragraphs = [text for text in paragraphs if text]
    return Section("causes", "What ends runs", findings, paragraphs, listings, _METHOD)


def differing(tests: pl.DataFrame, cells: pl.DataFrame) -> tuple[list[str], pl.DataFrame]:
    """The groupings that differ at the claim level, and the single shares that do."""
    # Each grouping has two chances: as a whole, and share by share.
    level = CLAIM_LEVEL / (2 * max(tests.height, 1))
    clear = cells.filter(pl.col("p_holm") <= level)
    found = (pl.col("p_value") <= level) | pl.col("grouping").is_in(clear["grouping"].implode())
    return tests.filter(found)["grouping"].to_list(), clear


def _share(row: dict[str, Any]) -> str:
    return f"{percent(row['estimate'])} ({interval(row['lower'], row['upper'], percent)})"


def _top_killer(causes: pl.DataFrame, among: str) -> str:
    killers = causes.filter(~pl.col("censored"), pl.col("cause") != MISSING).head(2).to_dicts()
    if not killers or killers[0]["n"] < _FEWEST_DEATHS:
        return "Too few deaths share a recorded cause to tell what kills most."
    top = killers[0]
    text = f"The top killer is {quoted(top['cause'])}, which ends {_share(top)} of {among}"
    for rival in killers[1:]:
        margin = math.hypot(top["estimate"] - top["lower"], rival["upper"] - rival["estimate"])
        if top["estimate"] - rival["estimate"] < margin:
            runner_up = f"{quoted(rival['cause'])} ({percent(rival['estimate'])})"
            text += f", though its lead over {runner_up} may be chance"
    return text + "."


def _scope(causes: pl.DataFrame, among: str) -> str:
    sentences = [f"Shares are among the {causes['n'].sum():,} {among}, as recorded."]
    if quits := causes.filter("censored")["cause"].head(4).to_list():
        names = listed([quoted(cause) for cause in quits])
        sentences.append(f"Endings that leave the player alive ({names}) are listed too.")
    if unknown := int(causes.filter(pl.col("cause") == MISSING)["n"].sum()):
        sentences.append(f"The cause is missing for {counted(unknown, 'run')}.")
    return " ".join(sentences)


def _compare(results: Results, tests_name: str, cells_name: str, subject: str) -> tuple[str, str]:
    """A claim for the findings, if there is one, and a sentence on each grouping."""
    tests = results.tables[tests_name]
    groupings, clear = differing(tests, results.tables[cells_name])
    sentences, unclear = [], []
    for test in tests.filter(pl.col("status") == "ok").iter_rows(named=True):
        label = results.label(test["grouping"])
        if test["grouping"] in groupings:
            sentences.append(f"{subject} differs by {label}.")
        else:
            runs = counted(test["runs"], "independent run")
            unclear.append(f"{label} ({p_value(test['p_value'])}, from {runs})")
    if unclear:
        sentences.append(
            f"{subject} shows no clear difference by {' or by '.join(unclear)}. A clear one needs "
            f"p of {CLAIM_LEVEL / 2 / tests.height:.2g} or less."
        )
    if not groupings:
        return "", " ".join(sentences)
    claim = f"{subject} differs by {listed([results.label(name) for name in groupings])}"
    if clear.is_empty():
        return f"{claim} ({p_value(min(tests['p_value'].drop_nulls()))}).", " ".join(sentences)
    gap = pl.col("estimate") - pl.col("elsewhere")
    widest = clear.sort(gap > 0, gap.abs(), maintain_order=True).row(-1, named=True)
    what = f"{quoted(widest['cause'])} accounts for" if "cause" in widest else "it is"
    return (
        f"{claim}: for {quoted(widest['group'])}, {what} {_share(widest)}, against "
        f"{percent(widest['elsewhere'])} elsewhere.",
        " ".join(sentences),
    )


def sections(results: Results) -> list[Section]:
    return [found] if (found := section(results)) else []
