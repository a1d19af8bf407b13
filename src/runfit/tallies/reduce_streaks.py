"""Reduce ingested streaks or attempts to `StreakTallies`."""

import numpy as np
import polars as pl

from runfit.arrays import Bools, Ints
from runfit.errors import InputError
from runfit.formatting import counted, number
from runfit.inference.compositions import Blocks
from runfit.labels import ALL, MISSING
from runfit.tallies.streaks import DEPTHS, SEQUELS, StreakTallies

# Zeros fit a convention when they are this near to its count, in standard deviations or as a
# share. The share allows for real streaks, which are never exactly geometric.
_ZEROS_DEVIATIONS = 3.0
_ZEROS_SHARE = 0.2
_UNJOINED = {"player": pl.Int64, "excess": pl.Int64, "unfinished": pl.Boolean, "streaks": pl.Int64}


def tally_streaks(
    rows: pl.LazyFrame, *, kind: str, zeros_recorded: bool | None = None
) -> StreakTallies:
    """Reduce rows laid out as ingest writes them, of kind `streaks` or `attempts`."""
    roles = ["made", "session", "order"] if kind == "attempts" else ["length", "unfinished"]
    present = rows.collect_schema()
    frame = rows.select(name for name in ("player", *roles) if name in present).collect()
    if frame.is_empty():
        raise InputError(f"There are no {kind} to analyse. Check the files and `where`.")
    if kind == "attempts":
        return _tally_attempts(frame)
    return _tally_list(frame, zeros_recorded)


def _tally_attempts(frame: pl.DataFrame) -> StreakTallies:
    names, frame = _in_order_of_play(frame)
    made, player = frame["made"].to_numpy(), frame["player"].to_numpy()
    opens = _changes(player) | _changes(frame["session"].to_numpy())
    session_starts = np.flatnonzero(opens)

    # Maximal runs of hits or of misses, none of which crosses a session.
    starts = np.flatnonzero(opens | _changes(made))
    length, hit = np.diff(starts, append=len(made)), made[starts]
    last = np.append(opens[starts[1:]], True)
    owner_starts = np.flatnonzero(_changes(player[starts]))

    def total(values: Ints | Bools) -> Ints:
        return np.add.reduceat(values, owner_starts, dtype=np.int64)

    players = {
        "player": names,
        "hits": total(length * hit),
        "misses": total(length * ~hit),
        "longest": np.maximum.reduceat(length * hit, owner_starts),
        "runs": total(hit),
        "open_runs": total(hit & last),
    }
    for k in DEPTHS:
        carried, broken = np.maximum(length - k, 0), (length >= k) & ~last
        sequels = (carried * hit, broken & hit, broken & ~hit, carried * ~hit)
        players |= {f"{name}_{k}": total(each) for name, each in zip(SEQUELS, sequels, strict=True)}

    hits = np.add.reduceat(made, session_starts, dtype=np.int64)
    streaks = np.diff(session_starts, append=len(made)) - hits + 1
    sessions = pl.DataFrame({"player": player[session_starts], "streaks": streaks, "excess": hits})
    zeros = np.zeros(streaks.sum() - hit.sum(), np.int64)
    return StreakTallies(
        kind="attempts",
        has_players=names != [ALL],
        zeros_recorded=True,
        zeros_dropped=0,
        players=pl.DataFrame(players),
        sessions=sessions,
        blocks=sessions.drop("player"),
        lengths=_histogram(np.append(zeros, length[hit])),
        unjoined=pl.DataFrame(schema=_UNJOINED),
        interrupted=0,
    )


def _tally_list(frame: pl.DataFrame, zeros_recorded: bool | None) -> StreakTallies:
    zeros = int((frame["length"] == 0).sum())
    with_zeros = zeros > 0 if zeros_recorded is None else zeros_recorded
    shortest = 0 if with_zeros else 1
    if not with_zeros and zeros == frame.height:
        raise InputError("Every streak has length 0, yet `zeros_recorded` is false. Set it true.")
    names, frame = _in_order_of_play(frame.filter(pl.col("length") >= shortest))
    player, excess = frame["player"].to_numpy(), frame["length"].to_numpy() - shortest
    unfinished = np.zeros(frame.height, np.bool_)
    if "unfinished" in frame:
        unfinished = frame["unfinished"].fill_null(False).to_numpy()

    starts = np.flatnonzero(_changes(player))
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
        has_players=names != [ALL],
        zeros_recorded=with_zeros,
        zeros_dropped=0 if with_zeros else zeros,
        players=pl.DataFrame(
            {
                "player": names,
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


def _in_order_of_play(frame: pl.DataFrame) -> tuple[list[str], pl.DataFrame]:
    """The players' names, and the rows sorted with players and sessions numbered from 0."""
    names, player = _number(frame, "player")
    if "player" in frame and ALL in names:
        # The label `all` is taken, by the rows that pool the players.
        own = f"{ALL} (player)"
        while own in names:
            own += "'"
        names[names.index(ALL)] = own
    keys = ["player", "session", *(["order"] if "order" in frame else [])]
    numbered = frame.with_columns(player=player, session=_number(frame, "session")[1])
    return names, numbered.sort(keys, maintain_order=True, nulls_last=True)


def _number(frame: pl.DataFrame, column: str) -> tuple[list[str], pl.Expr]:
    if column not in frame:
        return [ALL], pl.lit(0, pl.Int64)
    labels = frame[column].cast(pl.String).fill_null(MISSING)
    names = labels.unique().sort()
    return names.to_list(), pl.lit(labels.cast(pl.Enum(names)).to_physical().cast(pl.Int64))


def _changes(values: Ints | Bools) -> Bools:
    return np.append(True, values[1:] != values[:-1])


def _histogram(excess: Ints) -> pl.DataFrame:
    values, counts = np.unique(excess, return_counts=True)
    return pl.DataFrame({"excess": values, "streaks": counts})


def _join_unfinished(player: Ints, excess: Ints, unfinished: Bools) -> pl.DataFrame:
    """Carry each unfinished streak into the player's next, and drop one that has no next.

    A constant chance has no memory, so the joined streaks are geometric whatever cut them short.
    """
    starts = np.flatnonzero(_changes(player) | np.append(True, ~unfinished[:-1]))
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
        comparison = f"a list with one length per miss would have about {number(expected, 2)}"
    raise InputError(
        f"The list has {counted(zeros, 'zero')} among {counted(streaks, 'streak')}, but "
        f"{comparison}. Set `zeros_recorded: true` if every miss ends a row, or "
        "`zeros_recorded: false` to leave the zeros out."
    )
