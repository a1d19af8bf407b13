"""Each group's scores, as recorded and under the pooled model."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runfit.analyses.groups import GROUP_RUNS
from runfit.analyses.groups.contrasts import contrast_tables
from runfit.analyses.groups.direct import ENOUGH_RUNS, P90, QUANTILES, Groups, finished
from runfit.analyses.groups.group_rows import group_rows
from runfit.analyses.groups.means import beyond_reach, pooled_means
from runfit.analyses.groups.quantiles import Ranks, pooled_medians, recorded_quantile
from runfit.arrays import Floats
from runfit.inference.pooling import PRIOR_SCALE
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies, label_column
from runfit.verdicts import Status

# A figure needs a run on each side of it.
_FEWEST_RUNS = {"mean": 1, "sd": 2, "shape": 2, "rate": 2, "median": 2, "p90": ENOUGH_RUNS}
# From this many runs, their range holds the middle 80% of all scores with 95% confidence.
_SHOWS_RANGE = 36
_QUARTILES = {"p25": 0.25, "median": 0.5, "p75": 0.75}


def fit_pooled(tallies: ScoreTallies, *, grouping: str, seed: int = 2011) -> Tables:
    """The rows of `groups` with model `pooled`, `contrasts`, `median_contrasts` and `group_runs`.

    Estimates leave out suspect runs and, where lower is better, runs that did not finish. Other
    runs count at the score that they reached. Nothing is drawn, so `seed` has no effect.
    """
    ranks, recorded = gather(tallies, tallies.without_suspects(), grouping)
    intervals, status = fit_model(ranks, recorded)
    doubtful, groupings = status["mean"] == Status.UNRELIABLE, max(len(tallies.groupings), 1)
    return {
        "groups": pooled_rows(grouping, ranks.groups, intervals, status),
        **contrast_tables(ranks, intervals, doubtful, grouping, groupings),
        "group_runs": _as_recorded(finished(tallies), grouping, recorded, ranks.groups),
    }


def gather(tallies: ScoreTallies, screened: ScoreTallies, grouping: str) -> tuple[Ranks, Groups]:
    """The groups without suspect runs, and with them."""
    recorded = Groups.of(finished(tallies), grouping)
    groups = recorded if screened is tallies else Groups.of(finished(screened), grouping)
    return Ranks.of(groups), recorded


def fit_model(
    ranks: Ranks, recorded: Groups, prior_width: float = 1.0
) -> tuple[dict[str, Floats], dict[str, NDArray[np.str_]]]:
    """Per quantity, groups × (estimate, lower, upper) cut to what is possible, and the statuses.

    `recorded` still has the suspect runs, since they may be the tail of the honest ones.
    """
    groups, prior = ranks.groups, PRIOR_SCALE * prior_width
    intervals = pooled_means(groups, prior) | {"median": pooled_medians(ranks, prior)}
    # Pooled 90th percentiles predict held-out players no better than recorded ones.
    intervals["p90"] = recorded_quantile(groups, QUANTILES["p90"], P90)
    lowest, highest = min(ranks.scores[0], groups.mean.min()), groups.highest.max()
    for quantity, least, most in (("mean", lowest, highest), ("sd", 0, highest - lowest)):
        ends = intervals[quantity]
        possible = ends.clip(least, most)
        if groups.n.sum() < _SHOWS_RANGE:
            possible[:, 1:][(possible != ends)[:, 1:]] = np.nan
        intervals[quantity] = possible

    zero, spread_unseen = groups.mean == 0, groups.n.max() == 1
    kept = recorded.labels.is_in(groups.labels.implode()).to_numpy()
    of_mean, of_spread = (marks[kept] for marks in beyond_reach(recorded))
    status = {}
    for quantity, ends in intervals.items():
        few = groups.n < _FEWEST_RUNS[quantity]
        ends[few | zero | spread_unseen] = np.nan
        ends[zero & (quantity not in ("shape", "rate")), 0] = 0
        ends[:, 1], ends[:, 2] = ends[:, :2].min(axis=1), ends[:, ::2].max(axis=1)
        marked = (
            of_mean if quantity == "mean" else (of_mean | of_spread) & (quantity not in QUANTILES)
        )
        reasons = [Status.ALL_ZERO, Status.TOO_FEW_RUNS, Status.UNRELIABLE]
        status[quantity] = np.select([zero, few | spread_unseen, marked], reasons, Status.OK)
    if spread_unseen:
        intervals["mean"][:, 0] = groups.mean
    return intervals, status


def pooled_rows(
    grouping: str,
    groups: Groups,
    intervals: Mapping[str, Floats],
    status: Mapping[str, NDArray[np.str_]],
) -> pl.DataFrame:
    """Rows of the table `groups`."""
    each = pl.DataFrame({"group": groups.labels, "n": groups.n})
    each = each.with_columns(grouping=pl.lit(grouping), effective_draws=None)
    return group_rows("pooled", each, intervals, status)


def _as_recorded(
    tallies: ScoreTallies, grouping: str, groups: Groups, screened: Groups
) -> pl.DataFrame:
    n, mean, highest = pl.col("n"), pl.col("mean"), pl.col("highest")
    label = pl.lit(ALL) if grouping == ALL else pl.col(label_column(grouping))
    places = tallies.extremes.select("file", "line", highest="score", group=label.cast(pl.String))
    places = places.unique(["group", "highest"], keep="first")
    rows = tallies.moments_of(grouping).with_columns(
        sd=(pl.col("variance") * n / (n - 1)).sqrt(),
        mean_without_highest=(n * mean - highest).clip(0) / (n - 1),
        one_run_decides=groups.decided_by_one_run,
    )
    quartiles = {name: screened.quantile(level) for name, level in _QUARTILES.items()}
    rows = rows.join(
        pl.DataFrame({"group": screened.labels, **quartiles}),
        on="group",
        how="left",
        maintain_order="left",
    )
    rows = rows.join(places, on=["group", "highest"], how="left", maintain_order="left")
    return GROUP_RUNS.from_frames([rows])
