"""Each group's scores, as recorded and under the pooled model."""

import polars as pl

from runfit.analyses.groups import GROUP_RUNS
from runfit.analyses.groups.contrasts import contrast_tables
from runfit.analyses.groups.direct import Groups, finished
from runfit.analyses.groups.group_rows import group_rows
from runfit.analyses.groups.model import PooledFit, fit_model
from runfit.analyses.groups.quantiles import Ranks
from runfit.analyses.suspects.screen import without_suspects
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies, label_column

_QUARTILES = {"p25": 0.25, "median": 0.5, "p75": 0.75}


def fit_pooled(tallies: ScoreTallies, *, grouping: str, seed: int = 2011) -> Tables:
    """The rows of `groups` with model `pooled`, `contrasts`, `median_contrasts` and `group_runs`.

    Estimates leave out suspect runs and, where lower is better, runs that did not finish. Other
    runs count at the score that they reached. Nothing is drawn, so `seed` has no effect.
    """
    ranks, recorded = gather(tallies, without_suspects(tallies), grouping)
    fit = fit_model(ranks, recorded)
    return {
        "groups": pooled_rows(grouping, ranks.groups, fit),
        **contrast_tables(ranks, fit, grouping, max(len(tallies.groupings), 1)),
        "group_runs": _as_recorded(finished(tallies), grouping, recorded, ranks.groups),
    }


def gather(tallies: ScoreTallies, screened: ScoreTallies, grouping: str) -> tuple[Ranks, Groups]:
    """The groups without suspect runs, and with them."""
    recorded = Groups.of(finished(tallies), grouping)
    groups = recorded if screened is tallies else Groups.of(finished(screened), grouping)
    return Ranks.of(groups), recorded


def pooled_rows(grouping: str, groups: Groups, fit: PooledFit) -> pl.DataFrame:
    """Rows of the table `groups`."""
    each = pl.DataFrame({"group": groups.labels, "n": groups.n})
    each = each.with_columns(grouping=pl.lit(grouping), effective_draws=None)
    return group_rows("pooled", each, fit.intervals, fit.status)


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
