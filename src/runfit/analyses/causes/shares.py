"""What ends runs, how often runs are won, and whether either differs between groups."""

from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from runfit.analyses.causes import CAUSE_TESTS, CAUSES, CAUSES_BY_GROUP, WIN_TESTS, WINS
from runfit.analyses.frames import codes
from runfit.arrays import Ints, stream
from runfit.inference.association import independence_test, share_p_values
from runfit.inference.multiplicity import holm
from runfit.inference.shares import beta_shares, share_design
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies, label_column, panel_of
from runfit.verdicts import Status

_MOST_ROWS = 30_000  # a grouping with very many groups lists only the leading causes
_ALWAYS_LISTED = 6  # causes that have a row even in a group where they never occur
_NO_TEST = Status.NOTHING_TO_COMPARE


def estimate_causes(tallies: ScoreTallies, *, seed: int = 2011) -> Tables:
    """The tables `causes`, `causes_by_group`, `cause_tests`, `wins` and `win_tests`.

    Cause shares are among the runs that were not won, quits included. Win rates are among all runs.
    """
    groupings = [name for name in tallies.groupings if name != tallies.cause]
    return _causes(tallies, groupings, seed) | _wins(tallies, groupings, seed)


def _causes(tallies: ScoreTallies, groupings: list[str], seed: int) -> Tables:
    lost = pl.col("n") - pl.col("won")
    causes = (
        tallies.moments.filter(pl.col("grouping").eq_missing(tallies.cause), lost > 0)
        .select(cause="group", n=lost, censored=pl.col("censored") == lost)
        .sort("n", "cause", descending=[True, False])
    )
    if tallies.cause is None or causes.is_empty():
        return {each.name: each.from_frames([]) for each in (CAUSES, CAUSES_BY_GROUP, CAUSE_TESTS)}
    cause = pl.when(~pl.col("won")).then(label_column(tallies.cause))
    outcomes = _Outcomes.of(tallies, cause, causes["cause"], seed)
    overall = outcomes.compare(ALL, causes.select(group=pl.lit(ALL), outcome="cause", count="n"))[0]
    by_group, tests = [], []
    # Each grouping has two chances to differ: as a whole, and share by share.
    chances = 2 * len(groupings)
    for grouping in groupings:
        crossed = tallies.crossed.filter(pl.col("runs") > pl.col("won"), grouping=grouping)
        crossed = crossed.select("group", outcome="cause", count=pl.col("runs") - pl.col("won"))
        rows, test = outcomes.compare(grouping, crossed)
        leading = pl.col("outcome").is_in(causes["cause"].head(_ALWAYS_LISTED).implode())
        rows = rows.filter((pl.col("n") > 0) | leading | (pl.col("p_holm") < 1))
        adjusted = (chances * pl.col("p_holm")).clip(upper_bound=1)
        by_group.append(rows.with_columns(cause="outcome", p_adjusted=adjusted))
        tests.append(
            test.with_columns(p_adjusted=(chances * pl.col("p_value")).clip(upper_bound=1))
        )
    return {
        "causes": CAUSES.from_frames([causes.hstack(overall["estimate", "lower", "upper"])]),
        "causes_by_group": CAUSES_BY_GROUP.from_frames(by_group),
        "cause_tests": CAUSE_TESTS.from_frames(tests),
    }


def _wins(tallies: ScoreTallies, groupings: list[str], seed: int) -> Tables:
    rates, tests = [], []
    if tallies.moments["won"].sum():
        outcome = pl.when("won").then(pl.lit("won")).otherwise(pl.lit("lost"))
        outcomes = _Outcomes.of(tallies, outcome, pl.Series(["won", "lost"]), seed)
        for grouping in [ALL, *groupings]:
            counts = tallies.moments_of(grouping).with_columns(lost=pl.col("n") - pl.col("won"))
            crossed = counts.unpivot(
                ["won", "lost"], index="group", variable_name="outcome", value_name="count"
            )
            rows, test = outcomes.compare(grouping, crossed, most=1)
            rates.append(rows.rename({"n": "won", "runs": "n"}))
            tests.append(test)
    return {"wins": WINS.from_frames(rates), "win_tests": WIN_TESTS.from_frames(tests[1:])}


@dataclass(frozen=True)
class _Outcomes:
    """Runs that each have one of several outcomes, for the allowance for repeat players."""

    labels: pl.Series  # the outcomes, most important first
    sample: pl.DataFrame
    one_each: pl.DataFrame | None  # a run per player, where players repeat
    permutations: int
    seed: int

    @classmethod
    def of(
        cls, tallies: ScoreTallies, outcome: pl.Expr, labels: pl.Series, seed: int
    ) -> "_Outcomes":
        def known(runs: pl.DataFrame) -> pl.DataFrame:
            whole = pl.lit(ALL).alias(label_column(ALL))
            return runs.with_columns(whole, outcome=outcome).drop_nulls("outcome")

        sample = known(tallies.sample)
        one_each = known(tallies.one_run_per_player()) if panel_of(sample).has_repeats else None
        # The smallest p-value has to survive the allowance for the other groupings.
        return cls(labels, sample, one_each, 1000 * max(len(tallies.groupings), 2) - 1, seed)

    def compare(
        self, grouping: str, crossed: pl.DataFrame, most: int | None = None
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A row per group for each of the `most` leading outcomes, and the test of them all.

        `crossed` has the `count` of every run by `group` and `outcome`.
        """
        groups, label = crossed["group"].unique().sort(), label_column(grouping)
        if most is None:
            most = None if grouping == ALL else max(_MOST_ROWS // len(groups), 1)
        listed = self.labels[:most]

        def counted(group: pl.Series, outcome: pl.Series, count: pl.Series | None = None) -> Ints:
            """Groups × outcomes, with a last column for those that are not listed."""
            width = len(listed) + 1
            cell = codes(group, groups) * width + codes(outcome, listed)
            return np.bincount(cell, count, len(groups) * width).astype(np.int64).reshape(-1, width)

        table = independent = counted(*crossed["group", "outcome", "count"])
        if self.one_each is not None:
            independent = counted(self.one_each[label], self.one_each["outcome"])
        counts, runs = table[:, :-1], table.sum(axis=1)
        design = share_design(
            panel_of(self.sample),
            *(codes(self.sample["outcome"], listed), len(listed)),
            *(codes(self.sample[label], groups), len(groups)),
        )
        p_values = share_p_values(counts, runs, design)
        others = np.where(runs < runs.sum(), runs.sum() - runs, np.nan)
        columns = {
            "n": counts,
            "runs": runs.repeat(len(listed)),
            **asdict(beta_shares(counts, runs[:, None], len(self.labels), design.effect)),
            "elsewhere": (counts.sum(axis=0) - counts) / others[:, None],
            "p_value": p_values,
            "p_holm": holm(p_values.ravel()),
        }
        row, column = np.indices(counts.shape).reshape(2, -1)
        rows = pl.DataFrame({name: x.ravel() for name, x in columns.items()}, nan_to_null=True)
        rows = rows.with_columns(
            grouping=pl.lit(grouping), group=groups[row], outcome=listed[column]
        )

        rng = stream(self.seed, "causes", grouping)
        test = independence_test(independent, self.permutations, rng)
        found = (*asdict(test).values(), Status.OK) if test else (None,) * 3 + (_NO_TEST,)
        return rows, WIN_TESTS.from_rows([(grouping, int(independent.sum()), *found)])
