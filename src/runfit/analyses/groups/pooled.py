"""Each group's scores under the pooled model, and how the groups compare."""

import numpy as np
import polars as pl

from runfit.analyses.groups.contrasts import contrast_tables
from runfit.analyses.groups.group_repeats import LEVEL_OF, group_repeats, no_repeats
from runfit.analyses.groups.group_rows import group_rows
from runfit.analyses.groups.pooled_model import Groups, PooledDraws, draw_pooled
from runfit.arrays import LEVELS, Floats, stream
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies, label_column

_MOST_DRAWS, _FEWEST_DRAWS, _MOST_CELLS = 10_000, 1_000, 500_000


def fit_pooled(
    tallies: ScoreTallies, *, grouping: str, seed: int = 2011, draws: int = _MOST_DRAWS
) -> Tables:
    """The rows of `groups` with model `pooled`, `contrasts`, `median_contrasts` and `group_runs`.

    Runs count as recorded, whether they ended in death, in a win or with the player alive.
    """
    groups, rng = gather_groups(tallies, grouping), stream(seed, "pooled", grouping)
    drawn = draw_pooled(groups, draw_count(len(groups.n), draws), rng)
    return {
        "groups": pooled_rows(tallies, grouping, groups, drawn),
        **contrast_tables(tallies, grouping, groups, drawn, rng),
        "group_runs": _as_recorded(tallies, grouping, groups),
    }


def draw_count(groups: int, most: int) -> int:
    """Fewer draws for many groups, to bound the time."""
    return min(most, max(_MOST_CELLS // groups, _FEWEST_DRAWS))


def gather_groups(tallies: ScoreTallies, grouping: str) -> Groups:
    moments = tallies.moments_of(grouping)
    n, mean, variance, highest = moments.select("n", "mean", "variance", "highest").to_numpy().T
    repeats = no_repeats(len(n))
    if tallies.has_players:
        players = np.array([solo.n for solo in tallies.by_group(grouping, solo=True).values()])
        panels = list(tallies.panels(grouping).values())
        repeats = group_repeats(panels, tallies.panel(), n, players)
    return Groups(list(tallies.by_group(grouping).values()), n, mean, variance, highest, repeats)


def pooled_rows(
    tallies: ScoreTallies, grouping: str, groups: Groups, drawn: PooledDraws
) -> pl.DataFrame:
    """Rows of the table `groups`."""
    intervals = _intervals(groups, drawn)
    plain = np.where(groups.mean > 0, "ok" if groups.n.sum() > 1 else "too few runs", "all zero")
    of_spread = np.where(drawn.unreliable_spread, "unreliable", plain)
    status = {quantity: plain if quantity in LEVEL_OF else of_spread for quantity in intervals}
    status["mean"] = np.where(drawn.unreliable, "unreliable", plain)
    moments = tallies.moments_of(grouping)
    return group_rows("pooled", moments, moments["n"], intervals, status, drawn.mean.shape[1])


def _intervals(groups: Groups, drawn: PooledDraws) -> dict[str, Floats]:
    """Per quantity: groups × (estimate, lower, upper)."""
    positions = (LEVELS * drawn.mean.shape[1]).astype(int)
    shape = drawn.cv**-2
    quantities = {"mean": drawn.mean, "sd": drawn.mean * drawn.cv, "shape": shape}
    quantities["rate"] = shape / np.where(drawn.mean > 0, drawn.mean, np.nan)
    intervals = {
        quantity: np.sort(values)[:, positions]
        for quantity, values in (quantities | drawn.quantiles).items()
    }
    step = groups.tallies[0].resolution
    if step and all(
        np.allclose(t.values[0] / step, round(t.values[0] / step)) for t in groups.tallies
    ):
        # A quantile of rounded scores is one of the possible scores.
        for quantity in drawn.quantiles:
            intervals[quantity] = step * np.rint(intervals[quantity] / step)
    if "p90" in intervals:
        # They are pooled apart, and can cross in a small group.
        intervals["p90"] = np.maximum(intervals["p90"], intervals["median"])
    zero = groups.mean == 0
    intervals["shape"][zero] = np.nan
    for ends in intervals.values():
        # Scores of 0 give no scale to an interval, and one run alone gives it no width.
        ends[zero | (groups.n.sum() == 1), 1:] = np.nan
    if groups.n.sum() == 1:
        for quantity, ends in intervals.items():
            ends[:, 0] = np.nan if quantity in ("sd", "shape", "rate") else groups.mean
    return intervals


def _as_recorded(tallies: ScoreTallies, grouping: str, groups: Groups) -> pl.DataFrame:
    """The table `group_runs`: plain summaries, and what the highest run does to the mean."""
    n, mean, highest = pl.col("n"), pl.col("mean"), pl.col("highest")
    label = pl.lit(ALL) if grouping == ALL else pl.col(label_column(grouping))
    places = tallies.extremes.select(
        "file", pl.col("line").cast(pl.Int64), group=label.cast(pl.String)
    ).unique("group", keep="first")
    summaries = tallies.moments_of(grouping).select(
        *("grouping", "group", "n", "zeros", "censored", "won", "mean"),
        sd=pl.when(n > 1).then((pl.col("variance") * n / (n - 1)).sqrt()),
        highest=highest,
        mean_without_highest=pl.when(n > 1).then((n * mean - highest).clip(0) / (n - 1)),
        one_run_decides=groups.decided_by_one_run,
    )
    return summaries.join(places, on="group", how="left", maintain_order="left")
