"""How far the groups' estimates move under wider and narrower priors."""

from collections.abc import Callable
from functools import partial

import polars as pl

from runfit.analyses.groups.pooled import draw_count, gather_groups, pooled_rows
from runfit.analyses.groups.pooled_model import Groups, draw_pooled
from runfit.analyses.replications.published import fit_published
from runfit.arrays import stream
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies

# Factors on the prior scale of the pooled populations, and on the published priors' variance.
WIDTHS = {"narrower": 0.1, "default": 1.0, "wider": 10.0}
_QUANTITIES = ("mean", "sd", "median")
_DRAWS = 6_000


def vary_priors(tallies: ScoreTallies, *, published: bool = False, seed: int = 2011) -> Tables:
    """The table `prior_sensitivity`, for every grouping.

    `shift` is the estimate's move as a share of the default interval's width, and `width_ratio`
    the interval's width over the default one's.
    """
    fits: list[Callable[[float], pl.DataFrame]] = []
    for grouping in tallies.groupings or [ALL]:
        fits.append(partial(_pooled, tallies, grouping, gather_groups(tallies, grouping), seed))
        if published:
            fits.append(partial(_published, tallies, grouping, seed))
    rows = pl.concat(
        fit(width).with_columns(prior=pl.lit(prior))
        for fit in fits
        for prior, width in WIDTHS.items()
    ).filter(pl.col("quantity").is_in(_QUANTITIES), pl.col("grouping").is_in(tallies.groupings))

    labels = ["model", "grouping", "group", "quantity"]
    estimate, width = pl.col("estimate"), pl.col("upper") - pl.col("lower")
    default = rows.filter(prior="default").select(
        *labels, usual=estimate, usual_width=pl.when(width > 0).then(width)
    )
    table = rows.join(default, on=labels, maintain_order="left").select(
        *labels,
        *("prior", "estimate", "lower", "upper"),
        shift=(estimate - pl.col("usual")) / pl.col("usual_width"),
        width_ratio=width / pl.col("usual_width"),
        status="status",
        effective_draws="effective_draws",
    )
    return {"prior_sensitivity": table}


def _pooled(
    tallies: ScoreTallies, grouping: str, groups: Groups, seed: int, width: float
) -> pl.DataFrame:
    draws, rng = draw_count(len(groups.n), _DRAWS), stream(seed, "priors", grouping)
    drawn = draw_pooled(groups, draws, rng, prior_width=width, quantiles=["median"])
    return pooled_rows(tallies, grouping, groups, drawn)


def _published(tallies: ScoreTallies, grouping: str, seed: int, width: float) -> pl.DataFrame:
    fit = fit_published(tallies, grouping=grouping, seed=seed, prior_width=width, draws=_DRAWS)
    return fit["groups"]
