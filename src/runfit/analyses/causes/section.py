"""What ends runs, and how often they are won."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.causes.views import LEADING, among, cause_shares, group_shares, win_rates
from runfit.formatting import PERCENT, counted
from runfit.labels import ALL, MISSING
from runfit.report.listing import Listing
from runfit.report.parts import Question, Section
from runfit.results import Results

_SHARE, _RATE = "Recorded share (range)", "Recorded win rate (range)"
_FORMS = {_SHARE: PERCENT, _RATE: PERCENT, "In other groups": PERCENT}
_METHOD = (
    "The range of a share is that of its Dirichlet posterior, with a prior of one run spread over "
    "all causes, widened where players repeat. Groups are compared by Pearson's test on one run "
    "per player, and share by share against the other groups with Rao and Scott's correction."
)


def sections(results: Results) -> Iterator[Section]:
    wins, tests = results.tables["wins"], results.tables["cause_tests"]
    if wins.height:
        yield Section(
            id="wins",
            title="How often runs are won",
            question=Question.HOW_FAR,
            paragraphs=["Win rates are among all runs, quits included."],
            listings=[
                _wins(results, name) for name in wins["grouping"].unique(maintain_order=True)
            ],
        )
    if (causes := cause_shares(results)).height:
        rows = causes.select(Cause="cause", Runs="n", **{_SHARE: "share"})
        title = f"What ended {counted(int(causes['n'].sum()), 'run')}"
        listings = [Listing(title, "cause-shares", rows, _FORMS)]
        yield Section(
            id="causes",
            title="What ends runs",
            question=Question.WHAT_ENDS,
            paragraphs=[_scope(results, causes)],
            listings=listings + [_by_group(results, name) for name in tests["grouping"]],
            method=_METHOD,
        )
    if (tests := tests.drop_nulls("p_value")).height:
        rows = tests.select(
            pl.col("grouping").replace(results.labels).alias("By"),
            pl.col("runs").alias("Independent runs"),
            pl.col("p_value").alias("p"),
            pl.col("p_adjusted").alias("Adjusted p"),
        )
        yield Section(
            id="cause-tests",
            title="Tests of the mix of causes",
            question=Question.STATISTICS,
            paragraphs=["A single share can differ clearly where these tests of all do not."],
            listings=[Listing("Pearson's tests", "cause-tests", rows)],
        )


def _scope(results: Results, causes: pl.DataFrame) -> str:
    text = f"Shares are among the {causes['n'].sum():,} {among(results)}."
    if causes["censored"].any():
        text += " They include runs that were cut short with the player alive."
    if unknown := int(causes.filter(cause=MISSING)["n"].sum()):
        text += f" The cause is missing for {counted(unknown, 'run')}."
    return text


def _wins(results: Results, grouping: str) -> Listing:
    rows = win_rates(results, grouping).select(
        Group="group", Runs="n", Won="won", **{_RATE: "share"}
    )
    if grouping == ALL:
        return Listing("All runs", "win-rate", rows.drop("Group"), _FORMS)
    return Listing(f"Wins by {results.label(grouping)}", f"win-rate-{grouping}", rows, _FORMS)


def _by_group(results: Results, grouping: str) -> Listing:
    """Each group's leading causes, after any share that a finding quotes."""
    found = results.tables["findings"].filter(topic="causes", subject=f"mix by {grouping}")
    is_quoted = pl.col("estimate").is_in(found["estimate"].implode())
    is_quoted &= pl.col("p_adjusted").is_in(found["p_value"].implode()).fill_null(False)
    cells = group_shares(results, grouping)
    cells = cells.filter((pl.col("place") < LEADING) & (pl.col("n") > 0) | is_quoted)
    rows = cells.sort(~is_quoted, maintain_order=True).select(
        Group="group",
        Cause="cause",
        Runs="n",
        Of="runs",
        **{_SHARE: "share", "In other groups": "elsewhere"},
    )
    title = f"Leading causes by {results.label(grouping)}"
    return Listing(title, f"cause-shares-{grouping}", rows, _FORMS)
