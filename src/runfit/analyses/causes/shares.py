"""What ends runs, how often runs are won, and whether either differs between groups."""

from dataclasses import asdict

import numpy as np
import polars as pl

from runfit.analyses.frames import INTERVAL, codes, stack
from runfit.arrays import Floats, Ints, stream
from runfit.inference.association import Cells, cell_p_values, independence_test
from runfit.inference.multiplicity import holm
from runfit.inference.shares import (
    beta_shares,
    expected_design_effects,
    implied_correlation,
    share_design_effects,
)
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies, label_column, panel_of

# A grouping with very many groups lists only the leading causes.
_MOST_ROWS = 30_000
_ALWAYS_LISTED = 6  # causes that have a row even in a group where they never occur

_GROUP = {"grouping": str, "group": str}
_CONTRAST = dict.fromkeys(("elsewhere", "p_value", "p_holm"), float)
_TEST = pl.Schema(
    {
        "grouping": str,
        "runs": int,
        "statistic": float,
        "p_value": float,
        "samples": int,
        "status": str,
    }
)
_SCHEMAS = {
    "causes": pl.Schema({"cause": str, "n": int, **INTERVAL, "censored": bool}),
    "causes_by_group": pl.Schema(
        {**_GROUP, "cause": str, "n": int, "runs": int, **INTERVAL, **_CONTRAST}
    ),
    "cause_tests": _TEST,
    "wins": pl.Schema({**_GROUP, "n": int, "won": int, **INTERVAL, **_CONTRAST}),
    "win_tests": _TEST,
}


def estimate_causes(tallies: ScoreTallies, *, seed: int = 2011) -> Tables:
    """The tables `causes`, `causes_by_group`, `cause_tests`, `wins` and `win_tests`.

    Cause shares are among the runs that were not won, quits included. Win rates are among all runs.
    """
    groupings = [name for name in tallies.groupings if name != tallies.cause]
    parts = _causes(tallies, groupings, seed) | _wins(tallies, groupings, seed)
    return {name: stack(schema, parts.get(name, [])) for name, schema in _SCHEMAS.items()}


def _causes(
    tallies: ScoreTallies, groupings: list[str], seed: int
) -> dict[str, list[pl.DataFrame]]:
    lost = pl.col("n") - pl.col("won")
    causes = (
        tallies.moments.filter(pl.col("grouping").eq_missing(tallies.cause), lost > 0)
        .select(cause="group", n=lost, censored=pl.col("censored") == lost)
        .sort("n", "cause", descending=[True, False])
    )
    if tallies.cause is None or causes.is_empty():
        return {}
    sample = tallies.sample.filter(~pl.col("won"))
    outcomes = _Outcomes(
        sample, codes(sample[label_column(tallies.cause)], causes["cause"]), causes.height
    )
    counts = causes["n"].to_numpy()
    shares = beta_shares(counts, counts.sum(), causes.height, outcomes.effect)
    by_group, tests = [], []
    for grouping in groupings:
        crossed = tallies.crossed.filter(pl.col("grouping") == grouping).select(
            "group", "cause", count=pl.col("runs") - pl.col("won")
        )
        crossed = crossed.filter(pl.col("count") > 0)
        crossed = crossed.with_columns(category=codes(crossed["cause"], causes["cause"]))
        listed = min(causes.height, _MOST_ROWS // crossed["group"].n_unique())
        rows, test = outcomes.compare(grouping, crossed, listed, len(groupings), seed)
        shown = (pl.col("n") > 0) | (pl.col("category") < _ALWAYS_LISTED)
        rows = rows.filter(shown | pl.col("p_holm").lt(1))
        by_group.append(rows.with_columns(cause=causes["cause"].gather(rows["category"])))
        tests.append(test)
    return {
        "causes": [causes.with_columns(**asdict(shares))],
        "causes_by_group": by_group,
        "cause_tests": tests,
    }


def _wins(tallies: ScoreTallies, groupings: list[str], seed: int) -> dict[str, list[pl.DataFrame]]:
    if not tallies.moments["won"].sum():
        return {}
    outcomes = _Outcomes(tallies.sample, 1 - tallies.sample["won"].to_numpy().astype(np.int64), 2)
    rates, tests = [], []
    for grouping in [ALL, *groupings]:
        moments = tallies.moments_of(grouping)
        crossed = pl.concat(
            moments.select("group", count=count, category=pl.lit(category, pl.Int64))
            for category, count in enumerate([pl.col("won"), pl.col("n") - pl.col("won")])
        )
        rows, test = outcomes.compare(grouping, crossed, 1, len(groupings), seed)
        rates.append(rows.rename({"n": "won", "runs": "n"}))
        tests.append(test)
    return {"wins": rates, "win_tests": tests[1:]}


class _Outcomes:
    """The sampled runs, each in one of several categories, and how alike a player's are."""

    def __init__(self, sample: pl.DataFrame, category: Ints, categories: int) -> None:
        self.sample, self.category, self.categories = sample, category, categories
        self.panel = panel_of(sample)
        self.repeats = self.panel.has_repeats
        self.effect, self.correlation = np.ones(categories), np.zeros(categories)
        if self.repeats:
            self.effect = share_design_effects(self.panel, category, categories)[0]
            self.correlation = implied_correlation(self.panel, self.effect)

    def compare(
        self, grouping: str, crossed: pl.DataFrame, listed: int, groupings: int, seed: int
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A row per group for each of the first `listed` categories, and the test of them all.

        `crossed` counts every run, by group and category.
        """
        groups = crossed["group"].unique().sort()
        shape = (len(groups), listed + 1)
        cells = Cells(
            np.zeros(crossed.height, dtype=np.int64),
            codes(crossed["group"], groups),
            np.minimum(crossed["category"].to_numpy(), listed),
            crossed["count"].to_numpy(),
            shape,
        )
        table = independent = cells.table()
        rng = stream(seed, "causes", grouping)
        correlation = np.append(self.correlation[:listed], 0.0)
        effect: Floats = np.ones(shape)
        if self.repeats:
            group = np.zeros_like(self.category)
            if grouping != ALL:
                group = codes(self.sample[label_column(grouping)], groups)
            category = np.minimum(self.category, listed)
            cells = Cells(self.panel.player, group, category, np.ones_like(group), shape)
            independent = cells.one_run_each(rng).table()
            effect = np.maximum(
                share_design_effects(self.panel, category, listed + 1, group, len(groups)),
                expected_design_effects(self.panel, correlation, group, len(groups)),
            )

        counts, runs = table[:, :listed], table.sum(axis=1, keepdims=True)
        p_values = cell_p_values(cells, correlation, listed)
        adjusted, tested = p_values.copy(), np.isfinite(p_values)
        adjusted[tested] = holm(p_values[tested])
        others = np.where(runs < runs.sum(), runs.sum() - runs, np.nan)
        shares = beta_shares(counts, runs, self.categories, effect[:, :listed])
        columns = {
            "n": counts,
            "runs": np.broadcast_to(runs, counts.shape),
            "category": np.indices(counts.shape)[1],
            **asdict(shares),
            "elsewhere": (counts.sum(axis=0) - counts) / others,
            "p_value": p_values,
            "p_holm": adjusted,
        }
        rows = pl.DataFrame({name: x.ravel() for name, x in columns.items()}, nan_to_null=True)
        rows = rows.with_columns(
            grouping=pl.lit(grouping), group=groups.gather(np.indices(counts.shape)[0].ravel())
        )
        # The smallest p-value has to survive a correction for the number of groupings.
        test = independence_test(independent, 1000 * (groupings + 1) - 1, rng)
        summary = {"grouping": grouping, "runs": int(independent.sum())}
        summary |= {**asdict(test), "status": "ok"} if test else {"status": "nothing to compare"}
        return rows, pl.DataFrame([summary], schema=_TEST)
