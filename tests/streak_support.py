import itertools

import numpy as np
import polars as pl

from runfit.tallies.reduce_streaks import tally_streaks


def attempts_of(made, **columns):
    """Tallies of a string such as 0111, or of Booleans."""
    made = [each == "1" for each in made] if isinstance(made, str) else made
    return tally_streaks(pl.LazyFrame({"made": made, **columns}), kind="attempts")


def streaks_of(length, *, zeros_recorded=None, **columns):
    rows = pl.LazyFrame({"length": length, **columns})
    return tally_streaks(rows, kind="streaks", zeros_recorded=zeros_recorded)


def cornell(shared):
    shots = pl.read_csv(shared / "data/cornell_shots.csv", schema_overrides={"sid": pl.String})
    return attempts_of(shots["make"] == 1, player=shots["sid"], order=shots["period"])


def kobe(shared):
    shots = pl.read_csv(shared / "data/kobe_shots.csv", schema_overrides={"game": pl.String})
    return attempts_of(shots["shot"] == "H", session=shots["game"])


def arrangements(hits, attempts):
    """Every string of 0s and 1s with these counts."""
    for places in itertools.combinations(range(attempts), hits):
        yield "".join("01"[at in places] for at in range(attempts))


def count_transitions(sessions, k):
    """Hits and misses after k hits, then after k misses, counted one attempt at a time."""
    windows = [each[at : at + k + 1] for each in sessions for at in range(len(each) - k)]
    return [windows.count(before * k + after) for before in "10" for after in "10"]


def difference(sessions, k):
    a, b, c, d = count_transitions(sessions, k)
    return a / (a + b) - c / (c + d) if a + b and c + d else np.nan
