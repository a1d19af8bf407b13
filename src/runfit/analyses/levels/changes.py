"""Levels that were made easier or harder: a score test for a step, at every day of each level.

Only a player's first day at a level counts, since its later days are played by those who are stuck.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np
import polars as pl
from scipy.special import chdtrc

from runfit.analyses.levels.skill import Fit, fit_skill, posterior, split_records
from runfit.analyses.levels.visits import visits_of, whole_players
from runfit.analyses.practice.history import regress
from runfit.analyses.trends.timeline import Timeline
from runfit.arrays import Floats
from runfit.verdicts import CLAIM_LEVEL

_LEAST_PLAYERS = 30  # on either side of a step, for its normal approximation
_LEAST_STEP = np.log(1.5)  # in the odds of a pass
_STEP_OVER_DRIFT = 2 * np.log(8)  # Royall's fairly strong evidence, a likelihood ratio of 8
_LATEST_DAYS = 400  # that are searched for a step in all levels
_SUMS = ("passes", "attempts", "players", "residual", "information", "squares")


def find_changes(cells: pl.LazyFrame, fit: Fit | None, recorded: Floats) -> pl.DataFrame:
    """`level_changes`, with levels by number."""
    days = (_daily_residuals(visits_of(batch), fit, recorded) for batch in whole_players(cells))
    changes = _best_steps(reduce(_added, days).sort("level", "day"))
    return _confirmed(changes, cells, fit) if fit and changes.height > 1 else changes


def find_common_steps(cells: pl.LazyFrame, fit: Fit, changed: pl.Series) -> Iterator[pl.DataFrame]:
    """Steps in all the levels but those `changed`, which only players who span the day can show.

    They are sought as for scores, within the players of the first batch.
    """
    visits = visits_of(next(whole_players(cells)))
    visits = visits.with_columns(chance=_chances(visits, fit)).filter(
        pl.col("day").rank("dense", descending=True) <= _LATEST_DAYS,
        ~pl.col("level").is_in(changed.implode()),
    )
    visits = visits.filter(pl.col("day").n_unique().over("player") > 1)
    if visits["player"].n_unique() < 2 * _LEAST_PLAYERS:
        return
    made, tries, chance = visits["first_made", "first_tries", "chance"].to_numpy().T
    dates, day = np.unique(visits["day"].to_physical(), return_inverse=True)
    player = visits["player"].rle_id().to_numpy().astype(np.int64)
    excess = (made - tries * chance) / np.mean(tries * chance * (1 - chance))  # in log odds
    timeline = Timeline(dates, day, player, {}, [excess])
    tests = 2 * len(dates) * len(fit.ease)  # as for one more level
    curve = timeline.find_steps(0, CLAIM_LEVEL / tests)
    terms = {"day": (day, timeline.columns(curve.degree, curve.steps))}
    sizes = regress(excess, player, terms, within=True)
    for step, size, by_player in zip(curve.steps, sizes.estimate, sizes.p_value, strict=False):
        p_value = tests * np.maximum(by_player, curve.p_value(timeline.without(0, curve, step)))
        if p_value <= CLAIM_LEVEL and abs(size) >= _LEAST_STEP:
            row = {"day": dates[step], "dated": True, "easier": size > 0, "p_adjusted": p_value}
            for side, at in {"before": day < step, "after": day >= step}.items():
                row |= {f"passes_{side}": made[at].sum(), f"attempts_{side}": tries[at].sum()}
            yield pl.DataFrame([row])


def _added(so_far: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([so_far, more]).group_by("level", "day").sum()


def _confirmed(changes: pl.DataFrame, cells: pl.LazyFrame, fit: Fit) -> pl.DataFrame:
    """The changes that remain in a model that has them all, each as a new level from its day on.

    One level made easier makes later players look stronger, and so the other levels look harder.
    """
    old, new = changes["level"].to_numpy(), len(fit.ease) + np.arange(changes.height)
    steps = changes.select("level", since="day", new=new)
    level = pl.when(pl.col("day") >= pl.col("since")).then("new").otherwise("level")
    records, visitors = [], np.zeros(new[-1] + 1)
    for batch in whole_players(cells):
        visits = visits_of(batch).join(steps, on="level", how="left", maintain_order="left")
        visits = visits.with_columns(level=level)
        records += split_records(visits)
        visitors += np.bincount(visits["level"], minlength=len(visitors))
    ease = fit_skill(records, np.append(fit.ease, fit.ease[old]), visitors).ease
    return changes.filter(pl.col("step").sign() * (ease[new] - ease[old]) >= _LEAST_STEP)


def _daily_residuals(visits: pl.DataFrame, fit: Fit | None, recorded: Floats) -> pl.DataFrame:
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


def _best_steps(days: pl.DataFrame) -> pl.DataFrame:
    """Each level's clearest step, where that is significant and large enough to matter."""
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
    # A step's likelihood is averaged over the days, or the choice would favour it over drift.
    statistic = pl.col("statistic")
    any_day = statistic.max() + 2 * ((statistic - statistic.max()) / 2).exp().mean().log()
    best = (
        splits.with_columns(step=step, statistic=step**2 / (1 / before + 1 / after) / excess)
        .filter(statistic.is_finite())
        .with_columns(any_day=any_day.over("level"))
        .sort("statistic", "level", "day", descending=[True, False, False])
        .unique("level", keep="first", maintain_order=True)
    )
    # Bonferroni's bound over every split, with half of the topic's allowance left for the walls.
    return best.with_columns(
        # Sums differ in their last digits with the number of cores.
        p_adjusted=pl.Series(
            2 * splits.height * chdtrc(1, best["statistic"].to_numpy())
        ).round_sig_figs(6),
        dated=pl.col("any_day") - pl.col("drift") >= _STEP_OVER_DRIFT,
        easier=pl.col("step") > 0,
    ).filter(pl.col("p_adjusted") <= CLAIM_LEVEL, pl.col("step").abs() >= _LEAST_STEP)
