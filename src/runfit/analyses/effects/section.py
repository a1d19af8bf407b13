"""What changed the score."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.effects import RATIOS, Basis, Outcome
from runfit.analyses.effects.headlines import form_of, headlines, listing_name, quantity
from runfit.formatting import PERCENT
from runfit.report.listing import MOST_ROWS, Listing, ranged
from runfit.report.parts import Question, Section
from runfit.results import Results
from runfit.verdicts import Status

_BASES = {Basis.ADJUSTED: "all players", Basis.SAME_PLAYER: "same players"}
_EVENTS = {
    Outcome.RISK: "Deaths",
    Outcome.WIN: "Wins",
    Outcome.ZERO: "Zeros",
    Outcome.FINISH: "Finished",
    Outcome.MADE: "Successes",
}
_METHOD = (
    "Shares and the logs of scores are compared by least squares, and risks by Cox's model. "
    "Players are random effects, or fixed ones "
    "where enough of them played on both sides. Errors are clustered by player, with Bell and "
    "McCaffrey's correction, and the headline p-values are adjusted by Holm's method."
)


def sections(results: Results) -> Iterator[Section]:
    found = headlines(results)
    if not found:
        return
    outcome = next(iter(found))[0]
    paragraphs = [
        "The recorded figures can mislead, since other things differ between the groups too. "
        "The estimates allow for those that were recorded and, where enough players tried both "
        "sides, compare each player with themselves. Otherwise they show a cause only if "
        "players were assigned at random, as in a split test."
    ]
    if outcome == Outcome.SCORE:
        paragraphs.append(
            "Here “typical” means the geometric mean, which one extreme run hardly moves. It can "
            "lie far from the typical run above, which is the median."
        )
    if outcome == Outcome.RISK:
        paragraphs.append(
            "Some runs were quit or scored nothing, so the groups are compared on the risk of "
            "dying among the runs that get equally far. A lower risk is better."
        )
    yield Section(
        id="effects",
        title=f"What changed the {'success rate' if outcome == Outcome.MADE else 'score'}",
        paragraphs=paragraphs,
        listings=[_listing(results, *key, rows) for key, rows in found.items()],
        method=_METHOD,
        question=Question.WHAT_CHANGED,
    )
    yield Section(
        id="every_effect",
        title="Effects on every basis",
        paragraphs=["Effects on scores and risks are ratios; those on shares are differences."],
        listings=[_every_effect(results)],
        question=Question.STATISTICS,
    )


def _listing(results: Results, outcome: Outcome, grouping: str, rows: pl.DataFrame) -> Listing:
    """The baseline, and then each group that is set against it."""
    baseline = rows.head(1).select(
        group="versus",
        n="versus_n",
        events="versus_events",
        recorded="versus_recorded",
        group_players="versus_players",
    )
    clearest = pl.col("p_value").fill_null(1).rank("ordinal") < MOST_ROWS
    rows = pl.concat([baseline, rows.filter(clearest)], how="diagonal")
    kind = "change" if outcome in RATIOS else "change, points"
    what = quantity(results, outcome)
    named = {Outcome.RISK: "share of deaths", Outcome.SCORE: "geometric mean"}
    recorded = f"Recorded {named.get(outcome, what)}"
    estimated, plain, smallest = f"Estimated {kind}", f"Recorded {kind}", "Smallest detectable"
    columns: dict[str, str | pl.Expr] = {
        "Group": "group",
        estimated: ranged(),
        plain: "plain",
        recorded: "recorded",
        _EVENTS.get(outcome, "Events"): "events",
        "Attempts" if outcome == Outcome.MADE else "Runs": "n",
        "Players": "group_players",
        "Players on both sides": "players_in_both",
        "Compared on": pl.when(pl.col("players") > 0).then(pl.col("basis").replace(_BASES)),
        "Adjusted p": "p_adjusted",
        smallest: "detectable",
        "Recorded change in scores": pl.when(outcome == Outcome.RISK).then("scores"),
        "Note": pl.col("status").replace(Status.OK, None),
    }
    forms = dict.fromkeys(
        [estimated, plain, smallest, "Recorded change in scores"], form_of(outcome)
    )
    forms[recorded] = results.score_form if outcome == Outcome.SCORE else PERCENT
    title = f"The {what} by {results.label(grouping)}, against {baseline['group'][0]}"
    return Listing(title, listing_name(outcome, grouping), rows.select(**columns), forms)


def _every_effect(results: Results) -> Listing:
    rows = results.tables["effects"].select(
        Outcome="outcome",
        Grouping=pl.col("grouping").replace(dict(results.labels)),
        Group="group",
        Against="versus",
        Basis=pl.col("basis").str.replace("_", " "),
        Estimate=ranged(),
        p="p_value",
        Players="players",
        Headline="headline",
        Status="status",
    )
    return Listing("Every comparison", "effects", rows)
