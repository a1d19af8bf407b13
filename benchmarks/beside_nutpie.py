"""White's hierarchy per cause, beside PyMC with nutpie on sufficient statistics."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import runfit
from benchmarks.harness import Row, agree, timed


def benchmark(scratch: Path, canabalt: Path) -> Iterator[Row]:
    import arviz
    import nutpie
    import pymc
    from pytensor import tensor

    tallies = runfit.tally(canabalt, cause="death")
    seconds, tables = timed(lambda: runfit.fit_published(tallies, grouping="death"), repeats=5)
    groups = tables["groups"]

    sums = tallies.moments.filter(grouping="death")
    n, mean, sum_log = sums.select("n", "mean", "sum_log").to_numpy().T
    with pymc.Model() as model:
        a, b, c, d = (pymc.Gamma(name, 0.0001, 0.0001) for name in "abcd")
        shape = pymc.Gamma("shape", a, b, shape=len(n))
        rate = pymc.Gamma("rate", c, d, shape=len(n))
        constant = shape * pymc.math.log(rate) - tensor.gammaln(shape)
        pymc.Potential("scores", n * constant + (shape - 1) * sum_log - rate * n * mean)
    compiled = nutpie.compile_pymc_model(model)
    peer_seconds, trace = timed(
        lambda: nutpie.sample(
            compiled,
            chains=4,
            tune=1000,
            draws=10_000,
            seed=2011,
            low_rank_modified_mass_matrix=True,
            progress_bar=False,
        )
    )
    shapes, rates = (trace.posterior[name].to_numpy() for name in ("shape", "rate"))
    means = np.median(shapes / rates, axis=(0, 1))
    for group, theirs in zip(sums["group"], means, strict=True):
        agree(group, groups.filter(group=group, quantity="mean")["estimate"].item(), theirs, 0.05)
    # Both sides are judged on the groups' parameters alone.
    effective = min(
        float(arviz.ess(draws[..., group])) for draws in (shapes, rates) for group in range(len(n))
    )
    ours = float(groups["effective_draws"].to_numpy().min())
    yield Row(
        "The published hierarchy, per 1,000 effective draws; nutpie",
        1000 * seconds / ours,
        1000 * peer_seconds / effective,
        "≥ 300×",
        f"{ours:,.0f} in {seconds:.2f} s against {effective:,.0f} in {peer_seconds:.1f} s",
    )
