"""Whether players get better, and how many come back."""

from collections.abc import Iterator

from runfit import formatting
from runfit.analyses.practice import Calendar
from runfit.formatting import PERCENT, PLAIN, counted
from runfit.results import Results
from runfit.verdicts import Finding, Status, Verdict, verdict_on

_NEGLIGIBLE = 0.02


def findings(results: Results) -> Iterator[Finding]:
    summary = results.tables["practice_summary"].row(0, named=True)
    if summary["status"] == Status.OK:
        yield _growth(results, summary["run"], summary["p_value"], summary["calendar"])
    if summary["players"] > 1 and summary["second"]:
        text = (
            f"Of {counted(summary['players'], 'player')}, {summary['second']:,} came back for a "
            f"second run, {summary['fifth']:,} for a fifth and {summary['tenth']:,} for a tenth."
        )
        if (share := summary["between_players"]) is not None:
            spread = f"the spread of {results.scores}"
            text += f" Who is playing accounts for {PERCENT(share)} of {spread}."
        yield Finding("practice", Verdict.FACT, text, "returns", subject="returns")


def _growth(results: Results, run: int, p_value: float, calendar: Calendar) -> Finding:
    curve = results.tables["practice"]
    _, estimate, lower, upper, recorded, _ = curve.row(run - 1)
    alone = curve["players"][0] == 1
    verdict = verdict_on(p_value, negligible=max(1 - lower, upper - 1) < _NEGLIGIBLE)
    way = "better" if (estimate > 1) != results.lower_is_better else "worse"
    who = "The player got" if alone else "Players get"
    opening = {
        Verdict.CLAIM: f"{who} {way} as they play",
        Verdict.NONE: "Practice makes next to no difference",
        Verdict.UNCLEAR: "The data cannot tell whether practice helps"
        if lower <= 1 <= upper
        else f"There is only a hint that players get {way} ({formatting.p_value(p_value)})",
    }[verdict]
    text = (
        f"{opening}: by run {run:,}, {'their' if alone else 'a player’s'} typical "
        f"{results.label('score')} is "
        f"{PLAIN.ranged(estimate, lower, upper, 'times their first')}."
    )
    if not alone and recorded and not lower <= recorded <= upper:
        text += f" The recorded {PLAIN(recorded)} also reflects who keeps playing, and when."
    if calendar == Calendar.INSEPARABLE:
        text += " For one player," if alone else " Here,"
        text += " practice cannot be told apart from changes over time."
        verdict = verdict if alone else Verdict.UNCLEAR
    return Finding("practice", verdict, text, "practice", "growth", estimate, lower, upper, p_value)
