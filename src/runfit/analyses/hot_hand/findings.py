"""Whether there is a hot hand, overall or in some players."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from runfit.formatting import POINTS, listed, quoted
from runfit.labels import ALL
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL, Finding, Verdict, verdict_on

_NEGLIGIBLE = 0.03  # a hot hand of less changes under one result in thirty
_POSSIBLE = 0.05  # the p-value from which a player is worth a mention
_MOST_NAMED = 3
_CAVEAT = "Changing difficulty that was not recorded would look the same."


def applies(results: Results) -> bool:
    """Not where everyone made one attempt, as in a split test of who came back."""
    return bool(results.tables["hot_hand"].select(pl.sum_horizontal("^after_.*$").sum()).item())


def findings(results: Results) -> Iterator[Finding]:
    if not applies(results):
        return
    pooled = results.tables["hot_hand_pooled"]
    measured = pooled.drop_nulls("estimate")
    if measured.is_empty():
        text = f"A hot hand cannot be measured: {pooled['reason'][0]}."
        yield Finding("hot_hand", Verdict.UNCLEAR, text, "hot_hand_overall", "overall")
    else:
        yield _overall(measured)

    players = results.tables["hot_hand"].filter(pl.col("player") != ALL)
    hot = players.filter(pl.col("p_adjusted") <= _POSSIBLE, pl.col("adjusted") >= _NEGLIGIBLE)
    if hot.height and players.height > pooled.height:
        yield _players(hot.sort("p_value", maintain_order=True))


def _players(hot: pl.DataFrame) -> Finding:
    p_value = hot["p_adjusted"][0]
    verdict = verdict_on(p_value)
    if verdict is Verdict.CLAIM:
        hot = hot.filter(pl.col("p_adjusted") <= CLAIM_LEVEL)
    names = hot["player"].unique(maintain_order=True)
    who = listed([*map(quoted, names[:_MOST_NAMED]), *["others"] * (len(names) > _MOST_NAMED)])
    verb = "may have" if verdict is Verdict.UNCLEAR else "has" if len(names) == 1 else "have"
    text = f"{who} {verb} a hot hand, even allowing for the number of players. {_CAVEAT}"
    return Finding("hot_hand", verdict, text, "hot_hand_players", "players", p_value=p_value)


def _overall(measured: pl.DataFrame) -> Finding:
    """Of the strongest sign of a hot hand if there is one, and else of the shortest run."""
    signs = measured.filter(pl.col("lower") > 0, pl.col("upper") >= _NEGLIGIBLE).sort("p_value")
    row = (signs if signs.height else measured).row(0, named=True)
    verdict = verdict_on(row["p_adjusted"], negligible=row["upper"] < _NEGLIGIBLE)
    opening = {
        Verdict.CLAIM: "There is a hot hand",
        Verdict.NONE: "There is no hot hand to speak of" + " on average" * (row["players"] > 1),
        Verdict.UNCLEAR: "A hot hand is possible, but not settled"
        if signs.height
        else "The data cannot tell whether there is a hot hand",
    }[verdict]
    text = f"{opening}: {_difference(row)}." + f" {_CAVEAT}" * bool(signs.height)
    figures = (row[name] for name in ("estimate", "lower", "upper", "p_adjusted"))
    return Finding("hot_hand", verdict, text, "hot_hand", "overall", *figures)


def _difference(row: dict[str, Any]) -> str:
    k = row["k"]
    hits, misses = ("a hit", "a miss") if k == 1 else (f"{k} hits", f"{k} misses")
    size = POINTS.ranged(row["estimate"], row["lower"], row["upper"], "percentage points")
    relation = "is higher than" if row["lower"] > 0 else "differs from that"
    return f"the chance of a hit after {hits} {relation} after {misses} by {size}"
