"""Reduce ingested streaks or attempts to `StreakTallies`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from runfit.arrays import Bools, Ints, changes
from runfit.errors import InputError
from runfit.formatting import ROUGH, counted
from runfit.inference.compositions import Blocks
from runfit.labels import ALL, MISSING
from runfit.tallies.play import (
    are_numbered,
    count_players,
    count_steps,
    in_order_of_play,
    label,
    order_of_meeting,
)
from runfit.tallies.reduce_attempts import count_cells, packed, with_labels
from runfit.tallies.streaks import DEPTHS, MOST_ATTEMPTS, TRANSITIONS, StreakTallies, level_names

# Zeros fit a convention when they are this near to its count, in standard deviations or as a
# share. The share allows for real streaks, which are never exactly geometric.
_ZEROS_DEVIATIONS = 3.0
_ZEROS_SHARE = 0.2
_UNJOINED = {"player": pl.Int64, "excess": pl.Int64, "unfinished": pl.Boolean, "streaks": pl.Int64}
_Counts = tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]  # players, sessions and lengths


def tally_streaks(
    rows: pl.LazyFrame,
    *,
    kind: str,
    zeros_recorded: bool | None = None,
    groups: Sequence[str] = (),
    baseline: Mapping[str, str] | None = None,
    scratch: Path | None = None,
) -> StreakTallies:
    """Reduce rows laid out as ingest writes them, of kind `streaks` or `attempts`."""
    if not rows.select(pl.len()).collect().item():
        raise InputError(f"There are no {kind} to analyse. Check the files and `where`.")
    if kind == "streaks":
        return _tally_list(rows, zeros_recorded)
    rows, group_sizes = with_labels(rows, list(groups))
    tallies = _tally_attempts(rows, scratch)
    return replace(
        tallies, groupings=list(groups), group_sizes=group_sizes, baseline=dict(baseline or {})
    )


def _tally_attempts(rows: pl.LazyFrame, scratch: Path | None) -> StreakTallies:
    present, roster = rows.collect_schema(), count_players(rows)
    has_players, has_counts = "player" in present, "tries" in present
    levels = level_names(rows)
    every = -(-int(roster["rows"].sum()) // MOST_ATTEMPTS)
    batches, cells, attempts, steps = [], [], [], []
    for batch in in_order_of_play(rows, roster, scratch):
        counts = count_cells(batch, has_players=has_players)
        cells.append(packed(counts))
        if not are_numbered(levels):
            steps.append(count_steps(counts if has_players else batch))
        if has_counts:
            batches.append(_count_totals(batch))
            batch = batch.clear()
        batch = _by_session(batch)
        if not has_counts:
            batches.append(_count_streaks(batch))
        attempts.append(batch.filter(pl.col("player") % every == 0))
    players, sessions, lengths = map(pl.concat, zip(*batches, strict=True))
    relabelled = []
    if steps:
        order = pl.Enum([*order_of_meeting(levels, pl.concat(steps)), MISSING])
        relabelled.append(label("level").cast(order))
    return StreakTallies(
        kind="attempts",
        has_players=has_players,
        has_counts=has_counts,
        zeros_recorded=True,
        zeros_dropped=0,
        players=players.insert_column(0, _names(roster, has_players)),
        sessions=sessions,
        blocks=sessions.drop("player"),
        lengths=lengths.group_by("excess").sum().sort("excess"),
        unjoined=pl.DataFrame(schema=_UNJOINED),
        interrupted=0,
        cells=pl.concat(cells).with_columns(relabelled),
        attempts=pl.concat(attempts).lazy().with_columns(relabelled),
    )


def _by_session(batch: pl.DataFrame) -> pl.DataFrame:
    """`StreakTallies.attempts` of a batch in order of play."""
    session = pl.lit(0, pl.UInt32)
    if "session" in batch:
        began = pl.col("place").min().over("player", "session")
        batch = batch.with_row_index("place").with_columns(began=began).sort("began", "place")
        batch = batch.with_columns(session=pl.col("began").rle_id())
        session = pl.col("session") - pl.col("session").min().over("player")
    made = pl.col("made").cast(pl.Boolean)
    return batch.select("player", session.alias("session"), "^(level|by:.*)$", made)


def _count_totals(batch: pl.DataFrame) -> _Counts:
    misses = pl.col("tries") - pl.col("made")
    players = batch.group_by("player", maintain_order=True).agg(
        hits=pl.col("made").sum(), misses=misses.sum()
    )
    sessions = pl.DataFrame(schema=dict.fromkeys(("player", "streaks", "excess"), pl.Int64))
    return players.drop("player"), sessions, sessions.select("excess", "streaks")


def _count_streaks(batch: pl.DataFrame) -> _Counts:
    made, player = batch["made"].to_numpy(), batch["player"].to_numpy().astype(np.int64)
    opens = changes(player, batch["session"].to_numpy())
    session_starts = np.flatnonzero(opens)

    # Maximal runs of hits or of misses, none of which crosses a session.
    starts = np.flatnonzero(opens | changes(made))
    length, hit = np.diff(starts, append=len(made)), made[starts]
    last = np.append(opens[starts[1:]], True)
    owner_starts = np.flatnonzero(changes(player[starts]))

    def total(values: Ints | Bools) -> Ints:
        return np.add.reduceat(values, owner_starts, dtype=np.int64)

    players = {
        "hits": total(length * hit),
        "misses": total(length * ~hit),
        "longest": np.maximum.reduceat(length * hit, owner_starts),
        "runs": total(hit),
        "open_runs": total(hit & last),
    }
    for k in DEPTHS:
        carried, broken = np.maximum(length - k, 0), (length >= k) & ~last
        after = (carried * hit, broken & hit, broken & ~hit, carried * ~hit)
        players |= {
            f"{name}_{k}": total(each) for name, each in zip(TRANSITIONS, after, strict=True)
        }

    hits = np.add.reduceat(made, session_starts, dtype=np.int64)
    streaks = np.diff(session_starts, append=len(made)) - hits + 1
    sessions = pl.DataFrame({"player": player[session_starts], "streaks": streaks, "excess": hits})
    zeros = np.zeros(streaks.sum() - hit.sum(), np.int64)
    return pl.DataFrame(players), sessions, _histogram(np.append(zeros, length[hit]))


def _tally_list(rows: pl.LazyFrame, zeros_recorded: bool | None) -> StreakTallies:
    present = rows.collect_schema()
    rows = rows.select(name for name in ("length", "player", "unfinished") if name in present)
    listed, zeros = rows.select(pl.len(), (pl.col("length") == 0).sum()).collect().row(0)
    with_zeros = zeros > 0 if zeros_recorded is None else zeros_recorded
    shortest = 0 if with_zeros else 1
    if not with_zeros and zeros == listed:
        raise InputError("Every streak has length 0, yet `zeros_recorded` is false. Set it true.")
    rows = rows.filter(pl.col("length") >= shortest)
    roster = count_players(rows)
    rows = rows.with_columns(pl.col("length") - shortest)
    frame = pl.concat(in_order_of_play(rows, roster, None)).cast({"player": pl.Int64})
    player, excess = frame["player"].to_numpy(), frame["length"].to_numpy()
    unfinished = np.zeros(frame.height, np.bool_)
    if "unfinished" in frame:
        unfinished = frame["unfinished"].fill_null(False).to_numpy()

    starts = np.flatnonzero(changes(player))
    streaks, hits = np.diff(starts, append=len(player)), np.add.reduceat(excess, starts)
    still_open = np.add.reduceat(unfinished, starts, dtype=np.int64)
    joined = _join_unfinished(player, excess, unfinished)
    blocks = (
        joined.group_by("player", maintain_order=True)
        .agg(streaks=pl.len().cast(pl.Int64), excess=pl.col("excess").sum())
        .drop("player")
    )
    interrupted = int((still_open > unfinished[starts + streaks - 1]).sum())
    recorded = pl.DataFrame({"player": player, "excess": excess, "unfinished": unfinished})
    unjoined = (
        recorded.filter(interrupted > 0).group_by(pl.all(), maintain_order=True).len("streaks")
    )
    if zeros_recorded is None and zeros:
        _check_zeros(joined["excess"].to_numpy(), blocks, zeros, frame.height)
    return StreakTallies(
        kind="streaks",
        has_players="player" in present,
        zeros_recorded=with_zeros,
        zeros_dropped=0 if with_zeros else zeros,
        players=pl.DataFrame(
            {
                "player": _names(roster, "player" in present),
                "hits": hits,
                "misses": streaks - still_open,
                "longest": np.maximum.reduceat(excess, starts) + shortest,
                "unfinished": still_open,
            }
        ),
        sessions=pl.DataFrame({"player": player[starts], "streaks": streaks, "excess": hits}),
        blocks=blocks,
        lengths=_histogram(joined["excess"].to_numpy()),
        unjoined=unjoined.cast(pl.Schema(_UNJOINED)),
        interrupted=interrupted,
    )


def _names(roster: pl.DataFrame, has_players: bool) -> pl.Series:
    """The label `all` is taken, by the rows that pool the players."""
    names, own = roster["player"], f"{ALL} (player)"
    while own in names:
        own += "'"
    return names.replace(ALL, own) if has_players else names


def _histogram(excess: Ints) -> pl.DataFrame:
    values, counts = np.unique(excess, return_counts=True)
    return pl.DataFrame({"excess": values, "streaks": counts})


def _join_unfinished(player: Ints, excess: Ints, unfinished: Bools) -> pl.DataFrame:
    """Carry each unfinished streak into the player's next, and drop one that has no next.

    A constant chance has no memory, so the joined streaks are geometric whatever cut them short.
    """
    if not unfinished.any():
        return pl.DataFrame({"player": player, "excess": excess})
    starts = np.flatnonzero(changes(player) | np.append(True, ~unfinished[:-1]))
    finished = ~unfinished[np.append(starts[1:], len(player)) - 1]
    joined = {"player": player[starts], "excess": np.add.reduceat(excess, starts)}
    return pl.DataFrame(joined).filter(finished)


def _check_zeros(lengths: Ints, blocks: pl.DataFrame, zeros: int, streaks: int) -> None:
    """Stop unless the zeros are about as many as one length per miss would leave."""
    seen = int((lengths == 0).sum())

    def misfit(sets: Blocks) -> tuple[float, int]:
        (positive,), ((variance,),) = sets.reach_moments(np.array([1]))
        expected = len(lengths) - positive
        slack = max(_ZEROS_DEVIATIONS * max(variance, 0) ** 0.5 + 0.5, _ZEROS_SHARE * expected)
        return expected, int(np.sign(seen - expected)) * (abs(seen - expected) > slack)

    comparison = "none of the streaks is finished"
    if len(lengths):
        expected, side = misfit(Blocks(blocks["streaks"].to_numpy(), blocks["excess"].to_numpy()))
        if not side:
            # Players with a streak or two fit anything; together, their differences only add zeros.
            expected, side = misfit(Blocks(np.array([len(lengths)]), np.array([lengths.sum()])))
            if side >= 0:
                return
        comparison = f"a list with one length per miss would have about {ROUGH(expected)}"
    raise InputError(
        f"The list has {counted(zeros, 'zero')} among {counted(streaks, 'streak')}, but "
        f"{comparison}. Set `zeros_recorded: true` if every miss ends a row, or "
        "`zeros_recorded: false` to leave the zeros out."
    )
