"""The leading cause, whether the mix of causes differs between groups, and the win rate."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from runfit.analyses.causes.views import among, cause_shares, group_shares, win_rates
from runfit.formatting import PERCENT, quoted
from runfit.labels import ALL, MISSING
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL, Finding, Status, Verdict, verdict_on

_FEWEST_RUNS = 5  # that a cause must end to be named
_NEGLIGIBLE = 0.02  # a difference between two shares


def findings(results: Results) -> Iterator[Finding]:
    for rate in win_rates(results, ALL).iter_rows(named=True):
        text = f"Players win {rate['won']:,} of {rate['n']:,} runs, or {_share(rate)}."
        yield Finding("wins", Verdict.FACT, text, "win-rate", "overall", **rate["share"])
    yield from _leading_cause(results)
    mixes = [
        _mix(results, test)
        for test in results.tables["cause_tests"].filter(status=Status.OK).iter_rows(named=True)
    ]
    # That the data cannot tell is not worth a line for every grouping.
    yield from [mix for mix in mixes if mix.verdict != Verdict.UNCLEAR] or mixes[:1]


def _leading_cause(results: Results) -> Iterator[Finding]:
    causes = cause_shares(results)
    named = causes.filter(pl.col("cause") != MISSING, pl.col("n") >= _FEWEST_RUNS)
    named = named if results.lower_is_better else named.filter(~pl.col("censored"))
    if causes.height < 2 or named.is_empty():
        return
    first, *rivals = named.head(2).iter_rows(named=True)
    text = (
        f"The most common {'ending' if results.lower_is_better else 'cause of death'} is "
        f"{quoted(first['cause'])}: {first['n']:,} of {causes['n'].sum():,} {among(results)}, or "
        f"{_share(first)}."
    )
    for rival in rivals:
        if rival["n"] == first["n"]:
            text += f" It is tied with {quoted(rival['cause'])}."
        elif rival["upper"] >= first["lower"]:
            text += f" Its lead over {quoted(rival['cause'])} ({rival['n']:,}) may be chance."
    yield Finding("causes", Verdict.FACT, text, "cause-shares", "leading", **first["share"])


def _mix(results: Results, test: dict[str, Any]) -> Finding:
    grouping, cells = test["grouping"], group_shares(results, test["grouping"])
    by, subject = results.label(grouping), f"mix by {grouping}"
    gap = pl.col("estimate") - pl.col("elsewhere")
    reach = pl.max_horizontal((pl.col("lower", "upper") - pl.col("elsewhere")).abs())
    negligible = cells.select(reach.max() < _NEGLIGIBLE).item()
    clear = cells.filter(pl.col("p_adjusted") <= CLAIM_LEVEL)
    if clear.height and not negligible:
        cell = clear.sort(gap > 0, gap.abs(), maintain_order=True).row(-1, named=True)
        text = (
            f"Runs end differently by {by}. For {quoted(cell['group'])}, {quoted(cell['cause'])} "
            f"ends {cell['n']:,} of {cell['runs']:,} {among(results)}, or {_share(cell)}, against "
            f"{PERCENT(cell['elsewhere'])} for the others."
        )
        figures = {**cell["share"], "p_value": cell["p_adjusted"]}
        return Finding(
            "causes", Verdict.CLAIM, text, f"cause-shares-{grouping}", subject, **figures
        )
    verdict = verdict_on(test["p_adjusted"], negligible=negligible)
    text = {
        Verdict.CLAIM: f"Runs end differently by {by}, though no one cause stands out.",
        Verdict.NONE: f"The mix of causes is much the same for every {by}.",
        Verdict.UNCLEAR: f"The data cannot tell whether the mix of causes differs by {by}.",
    }[verdict]
    evidence = f"cause-shares-{grouping}"
    return Finding("causes", verdict, text, evidence, subject, p_value=test["p_adjusted"])


def _share(row: dict[str, Any]) -> str:
    return PERCENT.ranged(**row["share"])
