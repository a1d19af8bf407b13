"""How figures and reports read the table `groups`."""

import polars as pl

from runfit.results import Results

QUANTITY_NAMES = {
    "mean": "mean",
    "sd": "standard deviation",
    "median": "median",
    "p90": "90th percentile",
    "shape": "shape",
    "rate": "rate",
}

# The share of runs in groups with unreliable means, from which a grouping is compared by medians.
_MOST_UNRELIABLE = 0.25


def compared_groupings(results: Results, model: str = "pooled") -> list[str]:
    """The groupings for which a model has estimates of at least two groups."""
    if "groups" not in results.tables:
        return []
    means = results.tables["groups"].filter(model=model, quantity="mean").drop_nulls("estimate")
    return [name for name in results.groupings if means.filter(grouping=name).height > 1]


def estimates(
    results: Results, grouping: str, quantity: str, model: str = "pooled"
) -> pl.DataFrame:
    """One quantity's rows, in order of label."""
    return results.tables["groups"].filter(model=model, grouping=grouping, quantity=quantity)


def compared_quantities(results: Results, grouping: str) -> tuple[str, str]:
    """The level and the spread to show: mean and sd, unless a heavy tail rules them out."""
    means = estimates(results, grouping, "mean")
    unreliable = means.filter(status="unreliable")["n"].sum()
    heavy = int(unreliable) > _MOST_UNRELIABLE * int(means["n"].sum())
    return ("median", "p90") if heavy else ("mean", "sd")
