"""A pace of learning for each player: fixed effects with individual slopes (Wooldridge, 2005).

It suffices to allow for each player's own trend in the groups (Rüttenauer and Ludwig, 2020).
"""

import numpy as np
import polars as pl

from runfit.analyses.effects import PACE, PRACTICE
from runfit.arrays import Floats, demeaned

PACES = np.linspace(-2, 2, 65)  # the steps of that trend; the earliest and latest group differ by 1


def with_pace(blocks: list[pl.DataFrame], columns: list[str], logs: Floats) -> list[pl.DataFrame]:
    """`columns` hold groups, and `logs` the log of the run's number at each step of practice."""

    def experience(block: pl.DataFrame) -> Floats:
        return demeaned(logs[block[PRACTICE]], block["player"].to_numpy())

    # Several groups go on one scale, by how late they come in the records of the first block.
    first = blocks[0].with_columns(late=experience(blocks[0]))
    means = {name: first.group_by(name).agg(pl.mean("late")) for name in columns}
    lateness = pl.sum_horizontal(
        pl.col(name).replace_strict(*mean, default=0) for name, mean in means.items()
    )
    reach, paced = np.ptp(first.select(lateness).to_numpy()), []
    for block in blocks:
        late, time = block.select(lateness).to_numpy()[:, 0] / reach, experience(block)
        player = block["player"].to_numpy()
        slope = np.bincount(player, late * time) / np.bincount(player, time**2).clip(1e-9)
        steps = np.interp(slope[player] * time, PACES, np.arange(len(PACES))).round()
        paced.append(block.with_columns(pl.Series(PACE, steps.astype(np.uint8))))
    return paced
