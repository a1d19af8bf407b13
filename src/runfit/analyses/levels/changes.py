"""Levels that were made easier or harder: a score test for a step, at every day of each level.

Only a player's first day at a level counts, since its later days are played by those who are stuck.
"""

import numpy as np
import polars as pl
from scipy.special import chdtrc

from runfit.analyses.levels.skill import Fit, posterior, split_records
from runfit.arrays import Floats
from runfit.verdicts import CLAIM_LEVEL

_LEAST_PLAYERS = 30  # on either side of a step, for its normal approximation
_LEAST_STEP = np.log(1.5)  # in the odds of a pass
_STEP_OVER_DRIFT = 2 * np.log(8)  # Royall's fairly strong evidence, a likelihood ratio of 8
_SUMS = ("passes", "attempts", "players", "residual", "information", "squares")


def daily_residuals(visits: pl.DataFrame, fit: Fit | None, recorded: Floats) -> pl.DataFrame:
    """Per level and day, the passes beyond those expected of the players who came."""
    made, tries = pl.col("first_made"), pl.col("first_tries")
    if fit is None:
        visits = visits.with_columns(chance=recorded[visits["level"]])
    else:
        visits = visits.with_columns(chance=_chances(visits, fit))
    residual = made - tries * pl.col("chance")
    return (
        visits.drop_nulls("day")
        .group_by("level", "day")
        .agg(
            passes=made.sum(),
            attempts=tries.sum(),
            players=pl.len().cast(pl.Int64),
            residual=residual.sum(),
            information=(tries * pl.col("chance") * (1 - pl.col("chance"))).sum(),
            squares=(residual**2).sum(),
        )
    )


def _chances(visits: pl.DataFrame, fit: Fit) -> Floats:
    """Given the player's record, and with a mean skill for those who began on the same day."""
    parts = []
    for records in split_records(visits):
        given = posterior(records, fit.ease, fit.sd, fit.visitors)
        skill = (given.skills * given.weights).sum(axis=0)
        parts.append((given.chance, records.sizes, skill, given.variance / fit.sd**2))
    chance, sizes, skill, shrinkage = map(np.concatenate, zip(*parts, strict=True))
    began = visits["day"].gather(sizes.cumsum() - sizes).to_physical().fill_null(0)
    cohort = np.unique(began, return_inverse=True)[1]
    mean = np.bincount(cohort, skill) / np.bincount(cohort, 1 - shrinkage)
    lift = np.repeat(np.exp((mean[cohort] * shrinkage).clip(-5, 5)), sizes)
    return chance * lift / (1 - chance + chance * lift)


def find_changes(days: pl.DataFrame) -> pl.DataFrame:
    """`level_changes`, with levels by number."""
    days = days.group_by("level", "day").sum().sort("level", "day")
    sums, weight, residual = pl.col(_SUMS), pl.col("information"), pl.col("residual")
    time = pl.col("day").to_physical().cast(float)
    time -= (time * weight).sum() / weight.sum()
    excess = (pl.col("squares").sum() / weight.sum()).clip(1)
    splits = days.with_columns(
        (sums.cum_sum() - sums).over("level").name.suffix("_before"),
        sums.cum_sum(reverse=True).over("level").name.suffix("_after"),
        drift=((time * residual).sum() ** 2 / (time**2 * weight).sum() / excess).over("level"),
    ).filter(pl.min_horizontal("players_before", "players_after") >= _LEAST_PLAYERS)

    def of(name: str) -> tuple[pl.Expr, pl.Expr]:
        return pl.col(f"{name}_before"), pl.col(f"{name}_after")

    (early, late), (before, after) = of("residual"), of("information")
    excess = (pl.sum_horizontal(of("squares")) / (before + after)).clip(1)
    step = late / after - early / before
    best = (
        splits.with_columns(step=step, statistic=step**2 / (1 / before + 1 / after) / excess)
        .filter(pl.col("statistic").is_finite())
        .sort("statistic", "level", "day", descending=[True, False, False])
        .unique("level", keep="first", maintain_order=True)
    )
    # Bonferroni's bound over every split, with half of the topic's allowance left for the walls.
    return best.with_columns(
        p_adjusted=2 * splits.height * chdtrc(1, best["statistic"].to_numpy()),
        dated=pl.col("statistic") - pl.col("drift") >= _STEP_OVER_DRIFT,
        easier=pl.col("step") > 0,
    ).filter(pl.col("p_adjusted") <= CLAIM_LEVEL, pl.col("step").abs() >= _LEAST_STEP)
