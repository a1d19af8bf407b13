"""Reduce ingested runs to `ScoreTallies`, a streaming query at a time."""

import math

import numpy as np
import polars as pl

from runfit.labels import ALL, group_column
from runfit.scores.tally import common_step
from runfit.tallies import cells, sampling
from runfit.tallies.scores import ScoreTallies, label_column

_EXTREMES = 200
_FLAGS = ("censored", "won")


def tally_scores(
    runs: pl.LazyFrame,
    *,
    groups: list[str],
    cause: str | None,
    resolution: float | None = None,
    min_score: float | None = None,
    seed: int,
) -> ScoreTallies:
    """Reduce rows laid out as ingest writes them; `cause` is the user's name for that column."""
    columns = {name: group_column(name) for name in groups if name != cause}
    columns |= {cause: "cause"} if cause else {}
    labels = {name: pl.col(label_column(name)) for name in columns}
    rows = _labelled(runs, columns)
    has_players, has_time = (name in rows.collect_schema() for name in ("player", "time"))
    n = rows.select(pl.len()).collect().item()

    by_group = labels or {ALL: pl.lit(ALL)}
    stacked = cells.stack({name: cells.count_cells(rows, by, n) for name, by in by_group.items()})
    overall = stacked.filter(pl.col("grouping") == ALL)
    step = common_step(np.union1d(overall["low"], overall["high"]))
    resolution = step if resolution is None else float(resolution)
    grid, binned = cells.score_grid(overall, step, resolution)
    counts = solo = cells.on_grid(stacked, grid)

    drawn = sampling.draw_runs(rows.drop("file", "line"), n, seed)
    if has_players:
        solo_cells = {
            name: cells.count_cells(sampling.one_per_player(drawn, by, seed), by, n)
            for name, by in {ALL: pl.lit(ALL), **labels}.items()
        }
        solo = cells.on_grid(cells.stack(solo_cells), grid)

    cause_label = labels[cause] if cause else pl.lit(ALL)
    crossed = [_cross(rows, name, cause_label) for name in labels if cause not in (None, name)]
    highest = overall["high"][-1]
    described: list[str | pl.Expr] = [
        "score",
        *_FLAGS,
        *(label.cast(pl.String) for label in labels.values()),
    ]
    return ScoreTallies(
        groupings=list(labels),
        cause=cause,
        has_players=has_players,
        resolution=resolution,
        min_score=float(min_score or 0),
        binned=binned,
        counts=counts,
        solo=solo,
        moments=cells.moments(stacked),
        crossed=pl.concat([pl.DataFrame(schema=_CROSSED), *crossed], rechunk=True),
        days=_days(rows, cause_label, n, highest) if has_time else pl.DataFrame(schema=_DAYS),
        extremes=_with_flags(_extremes(rows, overall)).select("file", "line", *described),
        sample=_with_flags(drawn.filter("sampled").sort("position")).select(
            pl.col("player").rank("dense").cast(pl.Int64),
            "pair_weight",
            *described,
            *(["time"] if has_time else []),
        ),
    )


def _labelled(runs: pl.LazyFrame, columns: dict[str, str]) -> pl.LazyFrame:
    names = runs.collect_schema().names()
    own = [name for name in ("file", "line", "player", "time", *_FLAGS) if name in names]
    # By position, since Polars takes some names for patterns.
    labels = {label_column(name): pl.nth(names.index(source)) for name, source in columns.items()}
    return runs.select("score", *own, **labels)


def _with_flags(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.lit(False).alias(flag) for flag in _FLAGS if flag not in rows)


_CROSSED = dict.fromkeys(("grouping", "group", "cause"), pl.String) | dict.fromkeys(
    cells.COUNTS, pl.Int64
)


def _cross(rows: pl.LazyFrame, grouping: str, cause: pl.Expr) -> pl.DataFrame:
    present = rows.collect_schema()
    flags = {flag: pl.col(flag).sum() if flag in present else pl.lit(0) for flag in _FLAGS}
    return (
        rows.group_by(group=pl.col(label_column(grouping)), cause=cause)
        .agg(runs=pl.len(), **flags)
        .with_columns(grouping=pl.lit(grouping))
        .select(pl.col(name).cast(kind) for name, kind in _CROSSED.items())
        .sort("group", "cause")
        .collect(engine="streaming")
    )


_DAYS = {
    "day": pl.Date,
    "cause": pl.String,
    "runs": pl.Int64,
    "total": pl.Float64,
    "total_squares": pl.Float64,
}


def _days(rows: pl.LazyFrame, cause: pl.Expr, n: int, highest: float) -> pl.DataFrame:
    def exact_sum(values: pl.Expr, most: float) -> pl.Expr:
        # Sums of doubles depend on how threads split the rows; sums of integers do not.
        scale = 2.0 ** (120 - math.frexp(n * most)[1])
        return (values * scale).cast(pl.Int128).sum().cast(pl.Float64) / scale

    score = pl.col("score")
    return (
        rows.group_by(day=pl.col("time").dt.date(), cause=cause)
        .agg(
            runs=pl.len(),
            total=exact_sum(score, highest),
            total_squares=exact_sum(score * score, highest * highest),
        )
        .drop_nulls("day")
        .select(pl.col(name).cast(kind) for name, kind in _DAYS.items())
        .sort("day", "cause")
        .collect(engine="streaming")
    )


def _extremes(rows: pl.LazyFrame, overall: pl.DataFrame) -> pl.DataFrame:
    """The highest runs; of equal ones, the first."""
    higher = pl.col("runs").cum_sum(reverse=True) - pl.col("runs")
    return (
        rows.drop("player", "time", strict=False)
        .filter(pl.col("score") >= overall.filter(higher < _EXTREMES)["low"][0])
        .with_columns(pl.col("file").cast(pl.String))
        .sort("score", descending=True, maintain_order=True)
        .head(_EXTREMES)
        .collect(engine="streaming")
    )
