"""Running counts of runs. However rows are split into batches, the counts come out the same."""

from dataclasses import dataclass, field, replace

import polars as pl

from runfit.labels import ALL, group_column
from runfit.tallies import cells, days, sampling
from runfit.tallies.merging import LABEL_BITS, merge
from runfit.tallies.scores import label_column

# A streaming group_by holds the rows of rare keys until the end, so it gets a slice at a time.
SLICE_ROWS = 40_000_000  # over all groupings
_EXTREMES = 200


@dataclass(frozen=True)
class Ledger:
    """What the tallies need of the first `n` runs. A frame that does not apply stays empty."""

    groups: list[str]
    cause: str | None  # the user's name for that column
    seed: int
    n: int = 0
    cells: pl.DataFrame = field(default_factory=pl.DataFrame)
    crossed: pl.DataFrame = field(default_factory=pl.DataFrame)
    days: pl.DataFrame = field(default_factory=pl.DataFrame)
    extremes: pl.DataFrame = field(default_factory=pl.DataFrame)
    roster: pl.DataFrame = field(default_factory=pl.DataFrame)
    unnamed: pl.DataFrame = field(default_factory=pl.DataFrame)  # cells of runs without a player
    candidates: pl.DataFrame = field(default_factory=pl.DataFrame)

    @property
    def columns(self) -> dict[str, str]:
        """Each grouping's column among the ingested rows; the cause's comes last."""
        columns = {name: group_column(name) for name in self.groups if name != self.cause}
        return columns | ({self.cause: "cause"} if self.cause else {})

    @property
    def labels(self) -> dict[str, pl.Expr]:
        return {name: pl.col(label_column(name)) for name in self.columns}

    @property
    def labels_and_all(self) -> dict[str, pl.Expr]:
        return {ALL: pl.lit(ALL, pl.Categorical), **self.labels}


def add_runs(ledger: Ledger, runs: pl.LazyFrame) -> Ledger:
    """Count the rows that come next, laid out as ingest writes them."""
    rows = labelled(runs, ledger.columns)
    count = rows.select(pl.len()).collect().item()
    most = SLICE_ROWS // max(len(ledger.labels), 2)
    for start in range(0, count, most):
        size = min(most, count - start)
        ledger = _add_slice(ledger, rows.slice(start, size), ledger.n + size)
    return ledger


def _add_slice(old: Ledger, rows: pl.LazyFrame, n: int) -> Ledger:
    labels, present = old.labels, rows.collect_schema()
    cause = old.labels_and_all[old.cause or ALL]
    counted = _count_groupings(rows, labels or old.labels_and_all, n, old.cells)
    crossed = {
        name: _cross(share(old.crossed, name), rows, label, cause)
        for name, label in labels.items()
        if old.cause not in (None, name)
    }
    dated = days.add_days(old.days, rows, cause) if "time" in present else old.days.lazy()
    # Collected together, these share one reading of their columns, which is held meanwhile.
    by_cell, by_cause, by_day = pl.collect_all(
        [_stacked(counted), _stacked(crossed), dated], engine="streaming"
    )
    numbered = sampling.numbered(rows.drop("file", "line"), old.n)
    roster = sampling.enrol(old.roster, numbered, old.seed) if "player" in present else old.roster
    unnamed = old.unnamed
    if "player" in present and roster["runs"].sum() < n:
        alone = rows.filter(pl.col("player").is_null())
        unnamed = _stacked(_count_groupings(alone, old.labels_and_all, n, unnamed)).collect(
            engine="streaming"
        )
    return replace(
        old,
        n=n,
        cells=by_cell,
        crossed=by_cause,
        days=by_day,
        extremes=_extremes(old.extremes, rows, share(by_cell, next(iter(counted)))),
        roster=roster,
        unnamed=unnamed,
        candidates=sampling.shortlist(old.candidates, numbered, roster, n, old.seed),
    )


def _count_groupings(
    rows: pl.LazyFrame, labels: dict[str, pl.Expr], n: int, old: pl.DataFrame
) -> dict[str, pl.LazyFrame]:
    return {name: cells.count_cells(rows, by, n, share(old, name)) for name, by in labels.items()}


def labelled(runs: pl.LazyFrame, columns: dict[str, str]) -> pl.LazyFrame:
    names = runs.collect_schema().names()
    own = [name for name in ("file", "line", "player", "time", *cells.FLAGS) if name in names]
    # By position, since Polars takes some names for patterns.
    labels = {label_column(name): pl.nth(names.index(source)) for name, source in columns.items()}
    return runs.select("score", *own, **labels).cast(dict.fromkeys(labels, pl.Categorical))


def _stacked(frames: dict[str, pl.LazyFrame]) -> pl.LazyFrame:
    named = [frame.with_columns(grouping=pl.lit(name)) for name, frame in frames.items()]
    return pl.concat(named or [pl.LazyFrame()])


def share(stacked: pl.DataFrame, grouping: str) -> pl.DataFrame:
    """One grouping's rows of a ledger's frame."""
    return stacked.filter(grouping=grouping) if stacked.height else stacked


def _cross(old: pl.DataFrame, rows: pl.LazyFrame, label: pl.Expr, cause: pl.Expr) -> pl.LazyFrame:
    flags = cells.flags_in(rows)
    keys = dict.fromkeys(("group", "cause"), LABEL_BITS)
    return merge(old, rows.select(*flags, group=label, cause=cause), keys, flags)


def _extremes(old: pl.DataFrame, rows: pl.LazyFrame, counted: pl.DataFrame) -> pl.DataFrame:
    """The highest runs; of equal ones, the first. `counted` are the cells of any one grouping."""
    top = counted.lazy().sort("low", descending=True).head(_EXTREMES).collect()
    least = top.filter(pl.col("runs").cum_sum() - pl.col("runs") < _EXTREMES)["low"].min()
    high = rows.drop("player", "time", strict=False).filter(pl.col("score") >= least)
    return (
        pl.concat([old.lazy(), high.cast({"file": pl.String})], how="diagonal")
        .sort("score", descending=True, maintain_order=True)
        .head(_EXTREMES)
        .collect(engine="streaming")
    )
