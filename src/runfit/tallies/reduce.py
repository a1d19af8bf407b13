"""Reduce ingested runs to `ScoreTallies`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from runfit.inference.tally import common_step
from runfit.labels import ALL, group_column
from runfit.ordering import natural_order
from runfit.tallies import cells
from runfit.tallies.counting import count_by, label_bits
from runfit.tallies.runs import number_runs
from runfit.tallies.sampling import draw_runs, one_per_player
from runfit.tallies.scores import ScoreTallies, label_column
from runfit.tallies.screen import with_fences

_EXTREMES = 200
_CROSSED = dict.fromkeys(("grouping", "group", "cause"), str) | dict.fromkeys(cells.COUNTS, int)
_DAYS_BEFORE_1970 = 2**23  # added, since keys cannot be negative


def tally_scores(
    ingested: pl.LazyFrame,
    *,
    groups: list[str],
    cause: str | None,
    resolution: float | None = None,
    min_score: float | None = None,
    better: str = "higher",
    seed: int,
) -> ScoreTallies:
    """Reduce rows laid out as ingest writes them; `cause` is the user's name for that column."""
    sources = {name: group_column(name) for name in groups if name != cause}
    sources |= {cause: "cause"} if cause else {}
    labels = {name: label_column(name) for name in sources}
    rows, n = _labelled(ingested, sources), ingested.select(pl.len()).collect().item()
    runs, roster = number_runs(rows.drop("file", "line"), n, seed)
    every_run = runs.lazy() if runs.height == n else rows

    with ThreadPoolExecutor(1) as pool:  # condensing is NumPy's work, on one core
        condensing = pool.submit(cells.condensed, every_run, n, list(labels.values()))
        days = _days(every_run, n, labels.get(cause or ""))
        sample, others = draw_runs(runs, roster, seed)
        countable = condensing.result()
    overall = cells.count_cells(countable, n, None)
    step = common_step(values := np.union1d(overall["low"], overall["high"]))
    resolution = step if resolution is None else float(resolution)
    if resolution and (np.diff(np.floor(values / resolution + 0.5)) == 0).any():
        rounded = _rounded(pl.col("score"), resolution)
        runs, sample, others = (each.with_columns(rounded) for each in (runs, sample, others))
        rows, countable = rows.with_columns(rounded), every_run.with_columns(rounded)
        overall, step = cells.count_cells(countable, n, None), resolution
    grid, binned = cells.score_grid(overall, step, resolution)

    def count(counted: pl.DataFrame, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        counted = counted.with_columns(grouping=pl.lit(name, pl.Enum([name])))
        return cells.on_grid(counted, grid), cells.moments(counted)

    counted = [count(overall, ALL)]
    counted += [count(cells.count_cells(countable, n, by), name) for name, by in labels.items()]
    counts, moments = zip(*counted, strict=True)

    solo = []
    for name, by in {ALL: None, **labels}.items() if roster is not None else []:
        drawn = one_per_player(sample, *filter(None, [by])).select(others.columns)
        solo.append(count(cells.count_cells(pl.concat([others, drawn]).lazy(), n, by), name)[0])

    as_text = [pl.col(by).cast(pl.String) for by in labels.values()]
    tallies = ScoreTallies(
        groupings=list(labels),
        cause=cause,
        has_players=roster is not None,
        named_players=None if roster is None else int(roster["named"].sum()),
        lower_is_better=better == "lower",
        resolution=resolution,
        min_score=float(min_score or 0),
        binned=binned,
        counts=pl.concat(counts, rechunk=True),
        solo=pl.concat(solo or counts, rechunk=True).lazy(),
        moments=pl.concat(moments, rechunk=True),
        crossed=_crossed(countable, n, labels, cause),
        days=days,
        extremes=_with_flags(_extremes(rows, overall, better == "lower").with_columns(as_text)),
        sample=_with_flags(sample).with_columns(pl.col("player").rank("dense").cast(pl.Int64)),
        runs=_with_flags(runs.drop("row", strict=False)).lazy(),
    )
    return with_fences(tallies)


def _labelled(ingested: pl.LazyFrame, sources: dict[str, str]) -> pl.LazyFrame:
    names = ingested.collect_schema().names()
    own = [name for name in ("file", "line", "player", "time", *cells.FLAGS) if name in names]
    # By position, since Polars takes some names for patterns.
    labels = {label_column(name): pl.nth(names.index(source)) for name, source in sources.items()}
    rows = ingested.select("score", *own, **labels).cast(dict.fromkeys(labels, pl.Categorical))
    found = pl.collect_all((rows.select(name).unique() for name in labels), engine="streaming")
    return rows.with_columns(_in_natural_order(each.to_series()) for each in found)


def _in_natural_order(labels: pl.Series) -> pl.Expr:
    """The column of these labels as an Enum, by their codes. A cast would look each up as text."""
    ordered = labels.cast(pl.String).cast(pl.Enum(natural_order(labels)))
    place = np.zeros(labels.to_physical().to_numpy().max() + 1, np.uint32)
    place[labels.to_physical()] = np.arange(len(labels))
    recode, codes = ordered.gather(place).gather, pl.col(labels.name).to_physical()
    return codes.map_batches(recode, ordered.dtype, is_elementwise=True)


def _rounded(score: pl.Expr, resolution: float) -> pl.Expr:
    """So that scores which agree at the resolution are tied."""
    return ((score / resolution + 0.5).floor() * resolution).round_sig_figs(14)


def _with_flags(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.lit(False).alias(flag) for flag in cells.FLAGS if flag not in rows)


def _crossed(rows: pl.LazyFrame, n: int, labels: dict[str, str], cause: str | None) -> pl.DataFrame:
    parts = [pl.DataFrame(schema=_CROSSED)]
    for name in list(labels)[:-1] if cause else []:
        pairs = rows.with_columns(group=labels[name], cause=label_column(cause or ""))
        counted = count_by(pairs, n, label_bits(pairs, "group", "cause"), cells.flags_in(rows))
        counted = cells.with_counts(counted).with_columns(grouping=pl.lit(name))
        parts.append(counted.sort("group", "cause").select(list(_CROSSED)).cast(parts[0].schema))
    return pl.concat(parts, rechunk=True)


def _days(rows: pl.LazyFrame, n: int, cause: str | None) -> pl.DataFrame:
    schema = pl.Schema({"day": pl.Date, "cause": str, "runs": int})
    if "time" in rows.collect_schema():
        rows = rows.with_columns(day=pl.col("time").dt.date())
    if "day" not in rows.collect_schema():
        return schema.to_frame()
    dated = rows.select(
        day=pl.col("day").to_physical() + _DAYS_BEFORE_1970,
        cause=pl.col(cause) if cause else pl.lit(ALL, pl.Enum([ALL])),
    )
    counted = count_by(dated, n, {"day": 24} | label_bits(dated, "cause")).drop_nulls("day")
    return counted.with_columns(pl.col("day") - _DAYS_BEFORE_1970).cast(schema).sort("day", "cause")


def _extremes(rows: pl.LazyFrame, overall: pl.DataFrame, lowest: bool) -> pl.DataFrame:
    """The best runs; of equal ones, the first."""
    runs, rows = pl.col("runs"), rows.drop("player", "time", strict=False)
    if lowest and "censored" in rows.collect_schema():
        runs, rows = runs - pl.col("censored"), rows.filter(~pl.col("censored"))
    best = (overall if lowest else overall.reverse()).filter(runs.cum_sum() - runs < _EXTREMES)
    return (
        rows.filter(pl.col("score").is_between(best["low"].min(), best["high"].max()))
        .sort("score", descending=not lowest, maintain_order=True)
        .head(_EXTREMES)
        .cast({"file": pl.String})
        .collect(engine="streaming")
    )
