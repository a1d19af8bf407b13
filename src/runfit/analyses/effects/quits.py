"""Whether who quits could make or hide a difference in risk between players.

Where the weak quit more, those who get far are the strong, and the risk looks low. Repeat players
show that: their quits then go with the deaths of their other runs, as in Huang and Wolfe (2002).
"""

import numpy as np
import polars as pl

from runfit.analyses.effects import NEGLIGIBLE, QUIT, Outcome
from runfit.analyses.effects.models import Model
from runfit.analyses.effects.runs import Grouping, Runs
from runfit.arrays import Bools
from runfit.inference.sandwich import Estimates
from runfit.verdicts import CLAIM_LEVEL


def quits_mislead(runs: Runs, grouping: Grouping, risks: Estimates) -> Bools:
    """For each group: whether quits surely bias its log ratio, perhaps by half of what it shows.

    Half, since the bias is measured to first order, which falls short where players differ much.
    """
    none = np.zeros(len(grouping.labels), bool)
    if not (runs.has_players and QUIT in runs.blocks[0]):
        return none
    model, blocks = Model([grouping], {}), []
    strata = [
        each.column for each in runs.groupings if each is grouping or each.baseline is not None
    ]
    for block in runs.blocks:
        if (tilted := _with_tilt(block, grouping.column, strata)).height:
            blocks.append(runs.sums(tilted, ["tilt"], model.factors)["tilt"])
    if not blocks:
        return none
    bias = model.linear(blocks, 0)[grouping.name].estimates
    shown = np.maximum(np.abs(risks.estimate) - risks.margin, NEGLIGIBLE)
    return (bias.p_value <= CLAIM_LEVEL) & (np.abs(bias.estimate) + bias.margin > shown / 2)


def _with_tilt(block: pl.DataFrame, group: str, strata: list[str]) -> pl.DataFrame:
    """The runs of repeat players, with a `tilt` whose mean is the bias of a group's log risk.

    It multiplies martingale residuals: the run's own quit, and the deaths of the player's others.
    Both are taken within `strata`, since what the groupings explain is allowed for already.
    """
    died, own, keys = pl.col(Outcome.RISK), ["player", group], [*strata, Outcome.SCORE]
    endings = block.group_by(keys).agg(died.sum(), pl.sum(QUIT), ended=pl.len())
    reached = pl.col("ended").cum_sum(reverse=True)
    quitting = pl.col(QUIT) / (reached - died).clip(1)  # at a tie, runs die first
    hazards = endings.sort(Outcome.SCORE).select(
        *keys,
        deaths=(died / reached).cum_sum().over(strata),
        quits=quitting.cum_sum().over(strata),
        missed=quitting.over(strata),
    )
    repeats = block.filter(pl.len().over(own) > 1)
    residuals = repeats.join(hazards, keys, maintain_order="left").with_columns(
        deaths=died - pl.col("deaths"),
        quits=pl.col(QUIT) - pl.col("quits") + died * pl.col("missed"),
    )
    total = pl.col("deaths").cum_sum().last()  # unlike a sum, in a fixed order
    others = ((total - pl.col("deaths")) / (pl.len() - 1)).over(own)
    tilt = -pl.col("quits") * others / died.mean().over(group)
    return residuals.with_columns(tilt=tilt).filter(pl.col("tilt").is_finite())
