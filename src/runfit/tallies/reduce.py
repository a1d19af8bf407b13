"""Reduce ingested runs to `ScoreTallies`."""

import numpy as np
import polars as pl

from runfit.inference.tally import common_step
from runfit.labels import ALL
from runfit.tallies import cells, sampling
from runfit.tallies.days import day_totals
from runfit.tallies.ledger import Ledger, add_runs, labelled, share
from runfit.tallies.scores import ScoreTallies, label_column

_CROSSED = pl.Schema(
    dict.fromkeys(("grouping", "group", "cause"), pl.String) | dict.fromkeys(cells.COUNTS, pl.Int64)
)


def tally_scores(
    runs: pl.LazyFrame,
    *,
    groups: list[str],
    cause: str | None,
    resolution: float | None = None,
    min_score: float | None = None,
    better: str = "higher",
    seed: int,
) -> ScoreTallies:
    """Reduce rows laid out as ingest writes them; `cause` is the user's name for that column."""
    ledger = add_runs(Ledger(groups, cause, seed), runs)
    return tallies_from(ledger, runs, resolution=resolution, min_score=min_score, better=better)


def tallies_from(
    ledger: Ledger,
    rows: pl.LazyFrame,
    *,
    resolution: float | None = None,
    min_score: float | None = None,
    better: str = "higher",
) -> ScoreTallies:
    labels, has_players = ledger.labels, "player" in ledger.candidates
    stacked = cells.stack({name: share(ledger.cells, name) for name in labels or [ALL]})
    overall = stacked.filter(pl.col("grouping") == ALL)
    step = common_step(np.union1d(overall["low"], overall["high"]))
    resolution = step if resolution is None else float(resolution)
    grid, binned = cells.score_grid(overall, step, resolution)
    counts = solo = cells.on_grid(stacked, grid)

    drawn = sampling.draw_runs(ledger.candidates, ledger.roster, ledger.n, ledger.seed)
    if has_players:
        solo_cells = {
            name: cells.count_cells(
                sampling.one_per_player(drawn, by, ledger.seed),
                by,
                ledger.n,
                share(ledger.unnamed, name),
            ).collect()
            for name, by in ledger.labels_and_all.items()
        }
        solo = cells.on_grid(cells.stack(solo_cells), grid)

    described: list[str | pl.Expr] = [
        "score",
        *cells.FLAGS,
        *(label.cast(pl.String) for label in labels.values()),
    ]
    rows = labelled(rows, ledger.columns)
    extremes = ledger.extremes
    if better == "lower":
        extremes = (
            rows.sort("score", maintain_order=True).head(200).cast({"file": pl.String}).collect()
        )
    return ScoreTallies(
        runs=_every_run(rows, stacked, list(labels)),
        named_players=ledger.roster.height if has_players else None,
        lower_is_better=better == "lower",
        groupings=list(labels),
        cause=ledger.cause,
        has_players=has_players,
        resolution=resolution,
        min_score=float(min_score or 0),
        binned=binned,
        counts=counts,
        solo=solo,
        moments=cells.moments(stacked),
        crossed=_crossed(ledger.crossed, list(labels)),
        days=day_totals(ledger.days),
        extremes=_with_flags(extremes).select("file", "line", *described),
        sample=_with_flags(drawn.filter("sampled").sort("position")).select(
            pl.col("player").rank("dense").cast(pl.Int64),
            "pair_weight",
            sampling._ticket(ledger.seed).alias("ticket"),
            *described,
            *(["time"] if "time" in drawn else []),
        ),
    )


def _every_run(rows: pl.LazyFrame, stacked: pl.DataFrame, groupings: list[str]) -> pl.LazyFrame:
    runs = _with_flags(rows.drop("file", "line").collect()).with_row_index("position")
    player = pl.col("position")
    if "player" in runs:
        player = player.first().over("player")
        player = (
            pl.when(pl.col("player").is_null()).then("position").otherwise(player).rank("dense") - 1
        )
    order = ["time", "position"] if "time" in runs else ["position"]
    return (
        runs.with_columns(player=player)
        .select(
            "player",
            pl.int_range(1, pl.len() + 1, dtype=pl.UInt32)
            .over("player", order_by=order, nulls_last=True)
            .alias("number"),
            "score",
            *cells.FLAGS,
            *([pl.col("time").dt.date().alias("day")] if "time" in runs else []),
            *(
                pl.col(label_column(name)).cast(
                    pl.Enum(stacked.filter(grouping=name)["group"].unique(maintain_order=True))
                )
                for name in groupings
            ),
        )
        .lazy()
    )


def _with_flags(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.lit(False).alias(flag) for flag in cells.FLAGS if flag not in rows)


def _crossed(counted: pl.DataFrame, groupings: list[str]) -> pl.DataFrame:
    if not counted.height:
        return _CROSSED.to_frame()
    rows = cells.with_counts(counted).select(_CROSSED.names()).cast(_CROSSED)
    return rows.sort(pl.col("grouping").cast(pl.Enum(groupings)), "group", "cause")
