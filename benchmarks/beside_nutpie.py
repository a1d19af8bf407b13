"""White's hierarchy per cause, beside PyMC with nutpie on sufficient statistics."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import runfit
from benchmarks.harness import Row, agree, timed

SEEDS = (1, 2, 3)
# Starting near the posterior, with smaller steps, keeps the chains out of the funnel's neck.
TUNED_START = {"a": 20.0, "b": 10.0, "c": 2.0, "d": 2000.0}


def _sample(
    sums: pl.DataFrame, start: dict[str, float], **tuning: Any
) -> tuple[float, Counter[str], np.ndarray]:
    """Seconds and least effective draws, added over the seeds, and each seed's group means."""
    import arviz
    import nutpie
    import pymc
    from pytensor import tensor

    n, mean, sum_log = sums.select("n", "mean", "sum_log").to_numpy().T
    with pymc.Model() as model:
        a, b, c, d = (pymc.Gamma(name, 0.0001, 0.0001, initval=start.get(name)) for name in "abcd")
        shape = pymc.Gamma("shape", a, b, shape=len(n))
        rate = pymc.Gamma("rate", c, d, shape=len(n))
        constant = shape * tensor.log(rate) - tensor.gammaln(shape)
        pymc.Potential("scores", n * constant + (shape - 1) * sum_log - rate * n * mean)
    sample = partial(
        nutpie.sample,
        nutpie.compile_pymc_model(model),
        chains=4,
        tune=1000,
        draws=10_000,
        low_rank_modified_mass_matrix=True,
        progress_bar=False,
        **tuning,
    )
    seconds, effective, means = 0.0, Counter(), []
    for seed in SEEDS:
        spent, trace = timed(partial(sample, seed=seed))
        draws = np.array([trace.posterior[name] for name in ("shape", "rate")])
        seconds += spent
        of_groups = min(arviz.ess(each[..., j]) for each in draws for j in range(len(n)))
        of_all = min(of_groups, *(arviz.ess(np.array(trace.posterior[name])) for name in "abcd"))
        effective.update({"all parameters": of_all, "groups' parameters": of_groups})
        means.append(np.median(draws[0] / draws[1], axis=(0, 1)))
    return seconds, effective, np.array(means)


def benchmark(scratch: Path, canabalt: Path) -> Iterator[Row]:
    tallies = runfit.tally(canabalt, cause="death")
    seconds, tables = timed(lambda: runfit.fit_published(tallies, grouping="death"), repeats=5)
    means = tables["groups"].filter(quantity="mean")
    # Every parameter of a draw has the same weight, so this figure serves for them all.
    ours = means["effective_draws"].to_numpy().min() / seconds
    settings = {"default start": ({}, {}), "tuned": (TUNED_START, {"target_accept": 0.9})}
    for name, (start, tuning) in settings.items():
        spent, effective, theirs = _sample(tallies.moments_of("death"), start, **tuning)
        gap = np.abs(theirs / means["estimate"].to_numpy() - 1).max()
        # From the default start its chains may not converge, so there the gap is only reported.
        if start:
            for (group, mean), peer in zip(
                means["group", "estimate"].rows(), theirs.T, strict=True
            ):
                agree(group, mean, peer.mean(), 0.02)
        for scope, least in effective.items():
            note = f"{ours:,.0f} against {least / spent:,.0f} a second; means within {gap:.1%}"
            work = f"The published hierarchy, 1,000 effective draws of {scope}; nutpie, {name}"
            yield Row(
                work,
                1000 / ours,
                1000 * spent / least,
                "≥ 300×" if scope == "all parameters" else "≥ 2×",
                note,
            )
