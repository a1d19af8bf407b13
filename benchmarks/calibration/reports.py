"""Tables and findings of simulated data, made as the workflow makes them."""

import polars as pl

from runfit.analyses.catalogue import TOPICS
from runfit.analyses.running import draw_conclusions, run_analyses
from runfit.results import Results
from runfit.tallies.reduce import tally_scores
from runfit.tallies.reduce_streaks import tally_streaks

ROLES = {"cause", "player", "time", "censored", "won"}
ATTEMPT_ROLES = {"player", "session", "order", "level", "time", "tries"}


def tally_of(score, *, resolution=None, min_score=None, better="higher", seed=2011, **columns):
    """Tallies of arrays. Columns other than the roles are groupings; the cause's is `death`."""
    columns = {name: values for name, values in columns.items() if values is not None}
    rows = pl.LazyFrame({"score": score, **columns}).with_columns(
        pl.col("score").cast(pl.Float64),
        pl.col(set(columns) - {"time", "censored", "won"}).cast(pl.String),
        pl.col(set(columns) & {"time"}).cast(pl.Datetime("us")),
        file=pl.lit("runs.csv"),
        line=pl.int_range(pl.len()) + 2,
    )
    return tally_scores(
        rows,
        groups=[name for name in columns if name not in ROLES],
        cause="death" if "cause" in columns else None,
        resolution=resolution,
        min_score=min_score,
        better=better,
        seed=seed,
    )


def tally_attempts(made, *, baseline=None, **columns):
    """Tallies of arrays of attempts. Columns other than the roles are groupings."""
    columns = {name: values for name, values in columns.items() if values is not None}
    rows = pl.LazyFrame({"made": made, **columns}).with_columns(
        pl.col({"made", "tries"} & {"made", *columns}).cast(int if "tries" in columns else bool),
        pl.col(set(columns) - {"time", "order", "tries"}).cast(pl.String),
        pl.col(set(columns) & {"time"}).cast(pl.Datetime("us")),
    )
    groups = [name for name in columns if name not in ATTEMPT_ROLES]
    return tally_streaks(rows, kind="attempts", groups=groups, baseline=baseline)


def results_of(tallies, *topics, roles=(), unit="", **settings):
    """These topics' results, or all, with `findings`. `roles` are further column roles."""
    kind, cause = getattr(tallies, "kind", "scores"), getattr(tallies, "cause", None)
    known = {"player": tallies.has_players, "time": tallies.overview[2], "cause": cause}
    if kind == "attempts":
        known |= {"level": "level" in tallies.cells.collect_schema(), "tries": tallies.has_counts}
    roles = [*roles, *(role for role, present in known.items() if present)]
    groups = [name for name in tallies.groupings if name != cause]
    dataset = {"kind": kind, "columns": dict.fromkeys(roles, True), "groups": groups, **settings}
    chosen = [topic for name, topic in TOPICS.items() if not topics or name in ("data", *topics)]
    analyses = [each for topic in chosen for each in topic.analyses if each.applies(dataset)]
    tables = run_analyses(analyses, tallies, settings)
    results = Results(
        tables,
        kind=kind,
        unit=unit,
        groupings=tallies.groupings,
        cause=cause,
        has_players=tallies.has_players,
        roles=roles,
        lower_is_better=getattr(tallies, "lower_is_better", False),
    )
    tables["findings"] = draw_conclusions(results)
    return results


def claims(results, **match):
    """The findings that assert an effect, such as those with topic="spikes"."""
    return results.tables["findings"].filter(verdict="claim", **match)
