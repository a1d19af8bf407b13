"""Reduce ingested runs to `ScoreTallies`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from runfit.inference.tally import common_step
from runfit.labels import ALL, group_column
from runfit.tallies import cells
from runfit.tallies.counting import LABEL_BITS, count_by
from runfit.tallies.runs import number_runs
from runfit.tallies.sampling import draw_runs, one_per_player
from runfit.tallies.scores import ScoreTallies, label_column
from runfit.tallies.screen import with_fences

_EXTREMES = 200
_CROSSED = dict.fromkeys(("grouping", "group", "cause"), str) | dict.fromkeys(cells.COUNTS, int)
_DAY = 86_400 * 10**6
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

    overall = cells.count_cells(rows, n, None)
    step = common_step(values := np.union1d(overall["low"], overall["high"]))
    resolution = step if resolution is None else float(resolution)
    if resolution and (np.diff(np.floor(values / resolution + 0.5)) == 0).any():
        rows = rows.with_columns(_rounded(pl.col("score"), resolution))
        overall, step = cells.count_cells(rows, n, None), resolution
    grid, binned = cells.score_grid(overall, step, resolution)

    def count(counted: pl.DataFrame, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        counted = counted.with_columns(grouping=pl.lit(name, pl.Enum([name])))
        return cells.on_grid(counted, grid), cells.moments(counted)

    # Numbering runs is mostly NumPy's work, on one core.
    with ThreadPoolExecutor(1) as pool:
        numbering = pool.submit(number_runs, rows.drop("file", "line"), n, seed)
        counted = [count(overall, ALL)]
        counted += [count(cells.count_cells(rows, n, by), name) for name, by in labels.items()]
        crossed, days = _crossed(rows, n, labels, cause), _days(rows, n, labels.get(cause or ""))
        extremes = _extremes(rows, overall, better == "lower")
        runs, roster = numbering.result()
    counts, moments = zip(*counted, strict=True)

    sample, others = draw_runs(runs, roster, seed)
    solo = []
    for name, by in {ALL: None, **labels}.items() if roster else []:
        drawn = one_per_player(sample, *filter(None, [by])).select(runs.columns)
        solo.append(count(cells.count_cells(pl.concat([others, drawn]).lazy(), n, by), name)[0])

    as_text = [pl.col(by).cast(pl.String) for by in labels.values()]
    ordered = [
        cells.as_enum(runs[by], sizes["group"])
        for by, sizes in zip(labels.values(), moments[1:], strict=True)
    ]
    tallies = ScoreTallies(
        groupings=list(labels),
        cause=cause,
        has_players=roster is not None,
        named_players=roster.named if roster else None,
        lower_is_better=better == "lower",
        resolution=resolution,
        min_score=float(min_score or 0),
        binned=binned,
        counts=pl.concat(counts, rechunk=True),
        solo=pl.concat(solo or counts, rechunk=True),
        moments=pl.concat(moments, rechunk=True),
        crossed=crossed,
        days=days,
        extremes=_with_flags(extremes.with_columns(as_text)),
        sample=_with_flags(sample.with_columns(as_text)).with_columns(
            pl.col("player").rank("dense").cast(pl.Int64)
        ),
        runs=_with_flags(runs.with_columns(ordered)).lazy(),
    )
    return with_fences(tallies)


def _labelled(ingested: pl.LazyFrame, sources: dict[str, str]) -> pl.LazyFrame:
    names = ingested.collect_schema().names()
    own = [name for name in ("file", "line", "player", "time", *cells.FLAGS) if name in names]
    # By position, since Polars takes some names for patterns.
    labels = {label_column(name): pl.nth(names.index(source)) for name, source in sources.items()}
    score = pl.col("score").abs()  # so that −0 is 0
    return ingested.select(score, *own, **labels).cast(dict.fromkeys(labels, pl.Categorical))


def _rounded(score: pl.Expr, resolution: float) -> pl.Expr:
    """So that scores which agree at the resolution are tied."""
    return ((score / resolution + 0.5).floor() * resolution).round_sig_figs(14)


def _with_flags(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.lit(False).alias(flag) for flag in cells.FLAGS if flag not in rows)


def _crossed(rows: pl.LazyFrame, n: int, labels: dict[str, str], cause: str | None) -> pl.DataFrame:
    flags = [flag for flag in cells.FLAGS if flag in rows.collect_schema()]
    parts = [pl.DataFrame(schema=_CROSSED)]
    for name in list(labels)[:-1] if cause else []:
        pairs = rows.select(*flags, group=labels[name], cause=label_column(cause or ""))
        counted = count_by(pairs, n, dict.fromkeys(("group", "cause"), LABEL_BITS), flags)
        order = [cells.in_natural_order(counted[label]) for label in ("group", "cause")]
        counted = cells.with_counts(counted).with_columns(*order, grouping=pl.lit(name))
        parts.append(counted.sort("group", "cause").select(list(_CROSSED)).cast(parts[0].schema))
    return pl.concat(parts, rechunk=True)


def _days(rows: pl.LazyFrame, n: int, cause: str | None) -> pl.DataFrame:
    schema = pl.Schema({"day": pl.Date, "cause": str, "runs": int})
    if "time" not in rows.collect_schema():
        return schema.to_frame()
    dated = rows.select(
        day=pl.col("time").dt.epoch("us") // _DAY + _DAYS_BEFORE_1970,
        cause=pl.col(cause) if cause else pl.lit(ALL, pl.Categorical),
    )
    counted = count_by(dated, n, {"day": 24, "cause": LABEL_BITS}).drop_nulls("day")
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
