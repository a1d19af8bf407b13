"""Reduce ingested runs to `ScoreTallies`, in two streaming passes."""

import math

import numpy as np
import polars as pl

from runfit.labels import ALL, MISSING, group_column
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
    present = runs.collect_schema().names()
    columns = {name: group_column(name) for name in groups if name != cause}
    columns |= {cause: "cause"} if cause else {}
    labels = {name: pl.col(label_column(name)) for name in columns}
    has_players = "player" in present
    rows = _prepare(runs, columns, has_players)
    n, highest = rows.select(pl.len(), pl.col("score").max()).collect().row(0)

    def cell_queries(source: pl.LazyFrame, by: dict[str, pl.Expr]) -> dict[str, pl.LazyFrame]:
        return {name: cells.count_cells(source, label, n) for name, label in by.items()}

    counted = labels or {ALL: pl.lit(ALL)}
    queries = {("cells", name): query for name, query in cell_queries(rows, counted).items()}
    if cause:
        queries |= {
            ("crossed", name): _cross(rows, name, labels[cause]) for name in labels if name != cause
        }
    if has_players:
        queries["players", ""] = sampling.count_players(rows, seed)
    if "time" in present:
        queries["days", ""] = _days(rows, labels[cause] if cause else pl.lit(ALL), n, highest)
    first = dict(zip(queries, pl.collect_all(queries.values(), engine="streaming"), strict=True))

    stacked = cells.stack({name: first["cells", name] for name in counted})
    overall = stacked.filter(pl.col("grouping") == ALL)
    step = common_step(np.union1d(overall["low"], overall["high"]))
    resolution = step if resolution is None else float(resolution)
    grid, binned = cells.score_grid(overall, step, resolution)

    drawn, extremes = pl.collect_all(
        [
            sampling.sample_players(rows.drop("file", "line"), first["players", ""], n, seed)
            if has_players
            else sampling.sample_runs(rows, n, seed),
            _extremes(rows, overall),
        ],
        engine="streaming",
    )
    counts = solo = cells.on_grid(stacked, grid)
    if has_players:
        shuffled = drawn.lazy().sort(sampling.lottery(seed))
        solo_cells = {
            name: cells.count_cells(
                shuffled.filter(pl.struct("player", group=label).is_first_distinct()), label, n
            ).collect()
            for name, label in {ALL: pl.lit(ALL), **labels}.items()
        }
        solo = cells.on_grid(cells.stack(solo_cells), grid)

    described = ["score", *_FLAGS, *(label.cast(pl.String) for label in labels.values())]
    crossed = [frame for (part, _), frame in first.items() if part == "crossed"]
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
        crossed=pl.concat(crossed) if crossed else pl.DataFrame(schema=_CROSSED),
        days=first.get(("days", ""), pl.DataFrame(schema=_DAYS)),
        extremes=_with_flags(extremes).select(pl.col("file").cast(pl.String), "line", *described),
        sample=_with_flags(drawn.filter("sampled").sort("position")).select(
            pl.col("player").rank("dense").cast(pl.Int64),
            "pair_weight",
            *described,
            *(["time"] if "time" in present else []),
        ),
    )


def _prepare(runs: pl.LazyFrame, columns: dict[str, str], has_players: bool) -> pl.LazyFrame:
    own = [name for name in ("file", "line", "time", *_FLAGS) if name in runs.collect_schema()]
    position = sampling.POSITION.cast(pl.UInt64)
    rows = runs.select(
        *own,
        *(["player"] if has_players else []),
        pl.col("score").abs(),  # so that −0 is 0
        *(
            pl.nth(runs.collect_schema().names().index(source)).alias(label_column(name))
            for name, source in columns.items()
        ),
    ).with_row_index("position")
    rows = rows.with_columns(position)
    if has_players:
        # A run without a player is nobody's repeat.
        unknown = pl.col("player").is_null() | (pl.col("player") == MISSING)
        key = pl.when(unknown).then(sampling.POSITION).otherwise(pl.col("player").hash())
        rows = rows.with_columns(player=key)
    return rows


def _with_flags(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.lit(False).alias(flag) for flag in _FLAGS if flag not in rows)


_CROSSED = dict.fromkeys(("grouping", "group", "cause"), pl.String) | dict.fromkeys(
    cells.COUNTS, pl.Int64
)


def _cross(rows: pl.LazyFrame, grouping: str, cause: pl.Expr) -> pl.LazyFrame:
    present = rows.collect_schema()
    flags = {flag: pl.col(flag).sum() if flag in present else pl.lit(0) for flag in _FLAGS}
    return (
        rows.group_by(group=pl.col(label_column(grouping)), cause=cause)
        .agg(runs=pl.len(), **flags)
        .with_columns(grouping=pl.lit(grouping))
        .select(pl.col(name).cast(kind) for name, kind in _CROSSED.items())
        .sort("group", "cause")
    )


_DAYS = {
    "day": pl.Date,
    "cause": pl.String,
    "runs": pl.Int64,
    "total": pl.Float64,
    "total_squares": pl.Float64,
}


def _days(rows: pl.LazyFrame, cause: pl.Expr, n: int, highest: float) -> pl.LazyFrame:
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
    )


def _extremes(rows: pl.LazyFrame, overall: pl.DataFrame) -> pl.LazyFrame:
    bar = overall.filter(pl.col("runs").cum_sum(reverse=True).shift(-1).fill_null(0) < _EXTREMES)
    order = [pl.col("score"), -sampling.POSITION.cast(pl.Int64)]
    return (
        rows.filter(pl.col("score") >= bar["low"][0])
        .top_k(_EXTREMES, by=order)
        .sort(order, descending=True)
    )
