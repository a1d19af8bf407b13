"""Scores or attempts as the models take them: in blocks of whole players, with numbered groups."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from runfit.analyses.effects import CALENDAR, LEVEL, PRACTICE, QUIT, WEEKDAY, Outcome
from runfit.errors import InputError
from runfit.formatting import listed, quoted
from runfit.inference.design import Cells
from runfit.inference.linear import Sums
from runfit.labels import MISSING
from runfit.ordering import natural_order
from runfit.tallies.dealing import deal
from runfit.tallies.scores import ScoreTallies, label_column
from runfit.tallies.streaks import StreakTallies

MOST_GROUPS = 12  # that are set against the largest
_MOST_WITH_BASELINE = 50  # that can be set against a chosen one
_COMMON_ZEROS = 0.02
_COMMON_QUITS = 0.01  # of some group's runs; fewer move its typical score by a percent or so
_SLICE_ROWS = 1_000_000
_BLOCK_ROWS = 250_000
_BLOCK_PLAYERS = 200  # at least, so that each block is a fair sample
_MOST_CELLS = 20_000_000  # of attempts; past that, whole players are drawn
_MOST_STRANGERS = 2**20  # rows without players; more are dealt into clusters, to save time
_CLUSTERS = 2**16


@dataclass(frozen=True)
class Grouping:
    name: str
    labels: list[str]  # by their numbers
    baseline: int | None  # None where each group is set against the average
    choices: int = 1  # the places where a series could have been cut into these groups

    @property
    def column(self) -> str:
        return label_column(self.name)


@dataclass(frozen=True)
class Runs:
    # player (from 0 in each block), each grouping's column and each outcome's (for `risk`, whether
    # the run ended in death); for attempts, `tries`; LEVEL, QUIT and the times where known.
    # With `risk`, the runs are in order of falling score, and deaths are last among ties.
    blocks: list[pl.DataFrame]
    groupings: list[Grouping]
    outcomes: list[Outcome]
    by_risk: bool  # scores would mislead, so the risk of dying is the headline
    has_players: bool  # two or more; otherwise each row stands for itself
    levels: int
    half_step: float = 0.0  # added to a score before its log is taken

    def sums(
        self, block: pl.DataFrame, outcomes: Iterable[str], factors: Iterable[str]
    ) -> dict[str, Sums]:
        cells = cells_of(block, factors)
        tries = block["tries"].to_numpy().astype(float) if "tries" in block else None
        runs, sums = cells.total(tries), {}
        for outcome in outcomes:
            values = block[outcome].to_numpy().astype(float, copy=False)
            if outcome == Outcome.SCORE:
                values = np.log(values + self.half_step)
            totals = values if tries is None or outcome == Outcome.MADE else values * tries
            squares = totals.sum() if outcome == Outcome.MADE else totals @ values
            sums[outcome] = Sums(cells.codes, runs, cells.total(totals), squares)
        return sums


def cells_of(block: pl.DataFrame, factors: Iterable[str]) -> Cells:
    return Cells.of(block["player"].to_numpy(), {name: block[name].to_numpy() for name in factors})


def runs_of(
    tallies: ScoreTallies | StreakTallies, baseline: Mapping[str, object]
) -> Iterator[Runs]:
    """Twice where some runs have no score, but count towards the share that finish."""
    if strays := [name for name in baseline if name not in tallies.groupings]:
        raise InputError(f"`baseline` names '{strays[0]}', which is not among `groups`.")
    if isinstance(tallies, ScoreTallies):
        yield from _scores(tallies, baseline)
        return
    rows, levels = tallies.cells, tallies.cells.collect_schema().get("level")
    groupings = _groupings(tallies, rows, tallies.groupings, baseline)
    share = _MOST_CELLS / rows.select(pl.len()).collect().item()
    columns = [pl.col("made", "tries")]
    if isinstance(levels, pl.Enum):
        columns.append(pl.col("level").to_physical().alias(LEVEL))
    has_players = (tallies.overview[1] or 0) > 1
    count = len(levels.categories) if isinstance(levels, pl.Enum) else 0
    yield Runs(
        _blocks(rows, groupings, columns, has_players, share),
        groupings,
        [Outcome.MADE],
        False,
        has_players,
        count,
    )


def _scores(tallies: ScoreTallies, baseline: Mapping[str, object]) -> Iterator[Runs]:
    names = [name for name in tallies.groupings if name != tallies.cause]
    groupings = _groupings(tallies, tallies.runs, names, baseline)
    tallies = tallies.without_suspects()
    rows, overall = tallies.runs, tallies.moments.row(0, named=True)
    outcomes, by_risk = {Outcome.SCORE: pl.col("score")}, False
    if tallies.lower_is_better:
        rows = rows.filter(~pl.col("censored"))
    else:
        groups = tallies.moments.filter(pl.col("grouping").is_in(names))
        many_zeros = overall["zeros"] >= _COMMON_ZEROS * overall["n"]
        by_risk = many_zeros or (groups["censored"] >= _COMMON_QUITS * groups["n"]).any()
        if many_zeros or overall["censored"] or overall["won"]:
            outcomes[Outcome.RISK] = ~pl.col("censored") & ~pl.col("won")
        if overall["won"]:
            outcomes[Outcome.WIN] = pl.col("won")
        if many_zeros:
            outcomes[Outcome.ZERO] = pl.col("score") == 0
    columns = [column.alias(outcome) for outcome, column in outcomes.items()]
    if tallies.has_players:
        columns.append(pl.col("number").alias(PRACTICE))
    if Outcome.RISK in outcomes and overall["censored"]:
        columns.append(pl.col("censored").alias(QUIT))
    has_players = (tallies.named_players or 0) > 1
    blocks = partial(
        _blocks, groupings=groupings, columns=columns, has_players=has_players, shuffled=True
    )
    step = tallies.resolution
    if not step and overall["zeros"]:
        step = rows.filter(pl.col("score") > 0).select(pl.min("score")).collect().item() or 1
    yield Runs(blocks(rows), groupings, list(outcomes), by_risk, has_players, 0, step / 2)
    if tallies.lower_is_better and overall["censored"]:
        finished = [~pl.col("censored").alias(Outcome.FINISH), *columns[1:]]
        yield Runs(
            blocks(tallies.runs, columns=finished),
            groupings,
            [Outcome.FINISH],
            False,
            has_players,
            0,
        )


def _groupings(
    tallies: ScoreTallies | StreakTallies,
    rows: pl.LazyFrame,
    names: list[str],
    baseline: Mapping[str, object],
) -> list[Grouping]:
    groupings, schema = [], rows.collect_schema()
    for name in names:
        kind = schema[label_column(name)]
        assert isinstance(kind, pl.Enum)
        labels = kind.categories.to_list()
        sizes = dict(tallies.group_sizes.filter(grouping=name).select("group", "n").iter_rows())
        ranked = sorted(natural_order(sizes), key=lambda label: (label == MISSING, -sizes[label]))
        chosen = str(baseline.get(name, ranked[0]))
        if chosen not in sizes:
            shown = [*map(quoted, ranked[:30]), *["others"] * (len(ranked) > 30)]
            raise InputError(
                f"`baseline` sets {name} to {quoted(chosen)}, which is not in the data. "
                f"Its labels are {listed(shown)}."
            )
        most = _MOST_WITH_BASELINE if name in baseline else MOST_GROUPS
        if len(sizes) > 1:
            place = labels.index(chosen) if len(sizes) <= most else None
            groupings.append(Grouping(name, labels, place))
    return groupings


def _blocks(
    rows: pl.LazyFrame,
    groupings: list[Grouping],
    columns: list[pl.Expr],
    has_players: bool,
    share: float = 1.0,
    shuffled: bool = False,
) -> list[pl.DataFrame]:
    """The rows of that `share` of the players. `shuffled` rows are by player, in a random order."""
    if not groupings:
        return []
    player = pl.col("player")
    n, last = rows.select(pl.len(), player.max()).collect(engine="streaming").row(0)
    if not n:
        return []
    if not has_players:
        rows, last = rows.drop("player").with_row_index("player"), n
        player = player % _CLUSTERS if n > _MOST_STRANGERS else player
    size = _BLOCK_ROWS // max(len(groupings) // 2, 1)  # each grouping adds columns and cells
    count = max(min(n // size, last // _BLOCK_PLAYERS), 1)
    if "day" in rows.collect_schema():
        weekday = pl.col("day").dt.weekday().alias(WEEKDAY)
        columns = [*columns, pl.col("day").to_physical().alias(CALENDAR), weekday]
    groups = pl.col(each.column for each in groupings).to_physical()
    rows = rows.select(*columns, groups, player)
    blocks = _cut(rows, count, last) if shuffled and has_players else _dealt(rows, n, count, share)
    if Outcome.RISK in rows.collect_schema():
        return [each.sort(Outcome.SCORE, Outcome.RISK, descending=[True, False]) for each in blocks]
    return blocks


def _cut(rows: pl.LazyFrame, count: int, last: int) -> list[pl.DataFrame]:
    """Neighbours in a random order are a fair sample, so no row need move."""
    whole, firsts = rows.collect(engine="streaming"), np.arange(count) * (last + 1) // count
    starts = whole["player"].search_sorted(pl.Series(firsts, dtype=pl.UInt32)).to_list()
    return [
        whole[start:end].with_columns(pl.col("player") - int(first))
        for first, start, end in zip(firsts, starts, [*starts[1:], whole.height], strict=True)
        if end > start
    ]


def _dealt(rows: pl.LazyFrame, n: int, count: int, share: float) -> list[pl.DataFrame]:
    block, player = pl.col("player") % count, pl.col("player") // count
    # Of an Arrow file, Polars would read the whole ahead of the batches.
    parts = (rows.slice(start, _SLICE_ROWS) for start in range(0, n, _SLICE_ROWS))
    dealt = deal((part.filter(block < share * count) for part in parts), block)
    return [dealt.pop(key).rechunk().with_columns(player) for key in sorted(dealt)]
