"""Whether the lengths of streaks, and the record, are more than luck."""

from collections.abc import Iterator

import polars as pl

from runfit.arrays import Z_95
from runfit.formatting import counted, quoted
from runfit.labels import ALL
from runfit.results import Results
from runfit.verdicts import Finding, Verdict, verdict_on

_NEGLIGIBLE = 0.01  # of all streaks, too many or too few at any length
_CAVEAT = "Practice, or changing difficulty that was not recorded, would look the same."


def findings(results: Results) -> Iterator[Finding]:
    yield from _lengths(results)
    yield from _record(results)


def _lengths(results: Results) -> Iterator[Finding]:
    test = results.tables["geometric_test"].row(0, named=True)
    if test["p_value"] is None:
        return
    gap = (pl.col("observed") - pl.col("expected")).abs() + Z_95 * pl.col("sd")
    widest = results.tables["streak_lengths"].select(gap.max()).item()
    verdict = verdict_on(test["p_adjusted"], negligible=widest < _NEGLIGIBLE * test["streaks"])
    lengths = f"The lengths of the {counted(test['streaks'], 'streak')}"
    text = {
        Verdict.CLAIM: f"{lengths} do not fit a constant chance of success. {_CAVEAT}",
        Verdict.NONE: f"{lengths} are very nearly what a constant chance of success gives.",
        Verdict.UNCLEAR: f"{lengths} cannot settle whether the chance of success is constant.",
    }[verdict]
    yield Finding("streaks", verdict, text, "streak_lengths", "lengths", p_value=test["p_adjusted"])


def _record(results: Results) -> Iterator[Finding]:
    longest = results.tables["longest"]
    record = longest.filter(player=ALL).row(0, named=True)
    length, lower, upper, p_value = (
        record[key] for key in ("longest", "lower", "upper", "p_adjusted")
    )
    if length < 2 or record["reason"]:
        return
    holders = longest.filter(pl.col("player") != ALL, longest=length)["player"]
    by = f", by {quoted(holders[0])}" if longest.height > 2 and len(holders) == 1 else ""
    verdict, text = Verdict.FACT, f"The longest streak is {length:,}{by}."
    if not lower == upper == length:
        text += f" The same successes in random order usually give {lower:,} to {upper:,}"
        if verdict_on(p_value) is Verdict.CLAIM:
            verdict, text = Verdict.CLAIM, f"{text}, so it is more than luck. {_CAVEAT}"
        else:
            text += "."
    yield Finding("streaks", verdict, text, "streak_record", "record", length, p_value=p_value)
