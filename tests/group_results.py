"""The tables about groups, gathered as the workflow gathers them."""

import polars as pl

from runfit.analyses.groups.pooled import fit_pooled
from runfit.analyses.groups.priors import vary_priors
from runfit.analyses.replications.gamma import fit_gamma
from runfit.analyses.replications.published import fit_published
from runfit.results import Results


def group_results(tallies, *, published=True, priors=True, **settings):
    parts = [fit_gamma(tallies)]
    parts += [fit_pooled(tallies, grouping=name) for name in ["all", *tallies.groupings]]
    if published:
        parts += [fit_published(tallies, grouping=name) for name in tallies.groupings]
    if priors:
        parts.append(vary_priors(tallies, published=published))
    names = dict.fromkeys(name for part in parts for name in part)
    return Results(
        {name: pl.concat(part[name] for part in parts if name in part) for name in names},
        groupings=tallies.groupings,
        cause=tallies.cause,
        has_players=tallies.has_players,
        **settings,
    )
