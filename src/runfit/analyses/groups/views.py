"""How figures and reports read the table `groups`."""

import polars as pl

from runfit.formatting import PERCENT, quoted
from runfit.report.listing import ranged
from runfit.results import Results
from runfit.verdicts import Status


def compared_groupings(results: Results, model: str = "pooled") -> list[str]:
    """The groupings for which a model has estimates of at least two groups."""
    means = results.tables["groups"].filter(model=model, quantity="mean").drop_nulls("estimate")
    return [name for name in results.groupings if means.filter(grouping=name).height > 1]


def by_group(results: Results, grouping: str, model: str = "pooled") -> pl.DataFrame:
    """`group_runs`, the largest group first, with `fit_mean`, `fit_sd` and so on, as ranges.

    `unreliable_mean` and the like say which of those are marked so.
    """
    fits = results.tables["groups"].filter(model=model, grouping=grouping)
    fits = fits.with_columns(fit=ranged(), unreliable=pl.col("status") == Status.UNRELIABLE)
    wide = fits.pivot("quantity", index="group", values=["fit", "unreliable"])
    recorded = results.tables["group_runs"].filter(grouping=grouping)
    return recorded.join(wide, on="group", how="left").sort("n", "group", descending=[True, False])


def on_priors(results: Results, model: str) -> list[str]:
    """How far a model's estimates move under other priors; empty where that is not known."""
    rows = results.tables["prior_sensitivity"].filter(status=Status.OK, model=model)
    rows = rows.filter(pl.col("prior") != "default").drop_nulls(["shift", "width_ratio"])
    if rows.is_empty():
        return []
    most = rows.sort(pl.col("shift").abs(), maintain_order=True).row(-1, named=True)
    return [
        f"Priors ten times wider or narrower move no estimate by more than "
        f"{PERCENT(abs(most['shift']))} of its interval's width (the {most['quantity']} of "
        f"{quoted(most['group'])}), and leave intervals {PERCENT(min(rows['width_ratio']))} to "
        f"{PERCENT(max(rows['width_ratio']))} as wide."
    ]
