"""How far the groups' estimates move under wider and narrower priors."""

import polars as pl

from runfit.analyses.groups import GROUPS, PRIOR_SENSITIVITY
from runfit.analyses.groups.pooled import fit_model, gather, pooled_rows
from runfit.analyses.replications.published import fit_published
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
    fits = [GROUPS.from_frames([]).with_columns(prior=pl.lit(""))]
    screened = tallies.without_suspects()
    for grouping in tallies.groupings:
        ranks, recorded = gather(tallies, screened, grouping)
        for prior, width in WIDTHS.items():
            both = [pooled_rows(grouping, ranks.groups, *fit_model(ranks, recorded, width))]
            if published:
                both += fit_published(
                    tallies, grouping=grouping, seed=seed, prior_width=width, draws=_DRAWS
                ).values()
            fits += [fit.with_columns(prior=pl.lit(prior)) for fit in both]

    def default(value: pl.Expr) -> pl.Expr:
        chosen = pl.when(pl.col("prior") == "default").then(value)
        return chosen.max().over("model", "grouping", "group", "quantity")

    estimate, span = pl.col("estimate"), pl.col("upper") - pl.col("lower")
    rows = pl.concat(fits).filter(pl.col("quantity").is_in(_QUANTITIES))
    rows = rows.with_columns(
        shift=(estimate - default(estimate)) / default(span), width_ratio=span / default(span)
    )
    return {"prior_sensitivity": PRIOR_SENSITIVITY.from_frames([rows])}
