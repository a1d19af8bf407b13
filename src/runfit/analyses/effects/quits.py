"""Whether who quits could explain a difference in risk between players.

Where the weak quit more, those who get far are the strong, and the risk looks low. Repeat players
show that: their quits then go with the deaths of their other runs, as in Huang and Wolfe (2002).
"""

import numpy as np
import polars as pl

from runfit.analyses.effects import QUIT, Outcome
from runfit.analyses.effects.models import Model
from runfit.analyses.effects.runs import Grouping, Runs
from runfit.arrays import Bools
from runfit.inference.sandwich import Estimates
from runfit.verdicts import CLAIM_LEVEL


def quits_explain(runs: Runs, grouping: Grouping, risks: Estimates) -> Bools:
    """For each group: whether quits surely bias its log ratio, and perhaps by half of it.

    Half, since the bias is measured to first order, which falls short where players differ much.
    """
    shown = runs.has_players and QUIT in runs.blocks[0]
    if not shown or (tilted := _with_tilt(runs.blocks[0], grouping.column)).is_empty():
        return np.zeros(len(grouping.labels), bool)
    model = Model([grouping], {})
    sums = runs.sums(tilted, ["tilt"], model.factors)["tilt"]
    bias = model.linear([sums], 0)[grouping.name].estimates
    least, most = np.abs(risks.estimate) - risks.margin, np.abs(bias.estimate) + bias.margin
    return (bias.p_value <= CLAIM_LEVEL) & (bias.estimate * risks.estimate > 0) & (most > least / 2)


def _with_tilt(sample: pl.DataFrame, group: str) -> pl.DataFrame:
    """The runs of repeat players, with a `tilt` whose mean is the bias of a group's log risk.

    It multiplies martingale residuals: the run's own quit, and the deaths of the player's others.
    """
    died, own = pl.col(Outcome.RISK), ["player", group]
    endings = sample.group_by(group, Outcome.SCORE).agg(died.sum(), pl.sum(QUIT), ended=pl.len())
    reached = pl.col("ended").cum_sum(reverse=True).over(group)
    quitting = pl.col(QUIT) / (reached - died).clip(1)  # at a tie, runs die first
    hazards = endings.sort(Outcome.SCORE).select(
        group,
        Outcome.SCORE,
        deaths=(died / reached).cum_sum().over(group),
        quits=quitting.cum_sum().over(group),
        missed=quitting,
    )
    repeats = sample.filter(pl.len().over(own) > 1)
    residuals = repeats.join(hazards, [group, Outcome.SCORE], maintain_order="left").with_columns(
        deaths=died - pl.col("deaths"),
        quits=pl.col(QUIT) - pl.col("quits") + died * pl.col("missed"),
    )
    total = pl.col("deaths").cum_sum().last()  # unlike a sum, in a fixed order
    others = ((total - pl.col("deaths")) / (pl.len() - 1)).over(own)
    tilt = -pl.col("quits") * others / died.mean().over(group)
    return residuals.with_columns(tilt=tilt).filter(pl.col("tilt").is_finite())
