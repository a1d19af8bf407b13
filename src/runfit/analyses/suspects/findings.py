"""Whether any scores are suspect."""

from collections.abc import Iterator

from runfit.formatting import counted
from runfit.results import Results
from runfit.verdicts import Finding, Verdict


def findings(results: Results) -> Iterator[Finding]:
    found = results.tables["suspects"].row(0, named=True)
    if not found["runs"]:
        return
    one, amount = found["runs"] == 1, results.amount
    whose = f" by {counted(found['players'], 'player')}" if found["players"] and not one else ""
    scores = " to ".join(map(amount, sorted({found["nearest"], found["furthest"]})))
    text = (
        f"{counted(found['runs'], 'run')}{whose} {'looks' if one else 'look'} suspect, "
        f"at {scores}: the best of the others is {amount(found['best_other'])}. "
        f"{'It is' if one else 'They are'} kept in the data, but left out of the headline figures."
    )
    chance = found["gap_chance"]
    yield Finding("outliers", Verdict.CLAIM, text, "suspects", "", found["runs"], p_value=chance)
