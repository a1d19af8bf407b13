"""95% intervals for what a fit estimates, and for percentiles without any fit."""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from scipy.special import betainc

from runfit.arrays import DEVIATES, LEVELS, Floats
from runfit.families.fitting import Fit
from runfit.inference.optimise import PROBE
from runfit.inference.panel import Panel
from runfit.inference.tally import Tally


def parameter_intervals(fit: Fit, panel: Panel | None) -> dict[str, Floats]:
    """Estimate, lower and upper, on a log scale. An end that is not determined is NaN."""
    estimates = fit.model.at(fit.point).parameters()

    def logs(points: Floats) -> Floats:
        return np.log(np.column_stack(list(fit.model.at(points).parameters().values())))

    with np.errstate(all="ignore"):
        errors = _standard_errors(fit, logs, panel)
        factors = np.exp(np.where(errors > 0, errors, np.nan)[:, None] * DEVIATES)
    factors[:, 0] = 1.0
    return {name: estimates[name] * row for name, row in zip(estimates, factors, strict=True)}


def fitted_percentiles(fit: Fit, shares: Floats, panel: Panel | None) -> Floats:
    """Estimate, lower and upper for each share, from the error in the chance to get that far."""
    scores = fit.quantiles(shares)
    passed = scores + fit.tally.resolution / 2 * fit.model.family.discrete
    with np.errstate(all="ignore"):
        errors = _standard_errors(fit, lambda at: np.log(-fit.log_reach(passed, at)), panel)
        ends = -np.expm1(np.log1p(-shares[:, None]) * np.exp(errors[:, None] * DEVIATES[1:]))
    known = (ends > 0) & (ends < 1)
    found = fit.quantiles(np.where(known, ends, 0.5).ravel()).reshape(ends.shape)
    return np.column_stack([scores, np.where(known, found, np.nan)])


def recorded_percentiles(tally: Tally, shares: Floats, panel: Panel | None) -> Floats:
    """Estimate, lower and upper from order statistics; NaN where they fall outside the runs."""
    n, ranks = tally.n, tally.counts.cumsum()

    def ranked(rank: int) -> float:
        if not 1 <= rank <= n:
            return np.nan
        at, step = np.searchsorted(ranks, rank), tally.resolution
        if not tally.binned or tally.counts[at] == 1:
            return float(tally.values[at])
        from_top = (ranks[at] - rank + 0.5) / tally.counts[at]
        score = tally.upper[at] - from_top * (tally.upper[at] - tally.lower[at])
        return float(np.rint(score / step) * step if step else score)

    def first_rank_above(share: float, chance: float, effect: float) -> int:
        """The lowest rank with this chance of lying above the true percentile."""

        def above(rank: int) -> float:
            return betainc((n - rank + 0.5) / effect + 0.5, (rank - 0.5) / effect + 0.5, 1 - share)

        return 1 + bisect_left(range(1, n + 1), chance, key=above)

    rows = []
    for share in shares:
        estimate = ranked(math.ceil(n * share - 1e-9))
        effect = (
            1.0 if panel is None else float(panel.design_effect(np.sign(panel.score - estimate)))
        )
        lower, upper = (first_rank_above(share, chance, effect) for chance in LEVELS[1:])
        enough = share == 0.5 or n * min(share, 1 - share) > 1 - 1e-9
        rows.append([estimate if enough else np.nan, ranked(lower - 1), ranked(upper)])
    return np.array(rows)


def _standard_errors(
    fit: Fit, quantities: Callable[[Floats], Floats], panel: Panel | None
) -> Floats:
    """By the delta method, widened by the design effect of each quantity's influence."""
    size = fit.model.size
    probes = fit.point + PROBE * np.concatenate([np.eye(size), -np.eye(size)])

    def slopes(values: Floats) -> Floats:
        return (values[:size] - values[size:]) / (2 * PROBE)

    gradient = slopes(quantities(probes))
    if fit.covariance is None:
        return np.full(gradient.shape[1], np.nan)
    response = fit.covariance @ gradient
    variance = (gradient * response).sum(axis=0)
    if panel is not None and panel.has_repeats:
        likelihood, tally = fit.likelihood, fit.tally
        term = likelihood.term_of(tally, panel, panel.censored)
        influence = np.einsum("pt,pq->tq", slopes(likelihood.terms(fit.model.at(probes))), response)
        fitted = panel.score >= tally.lower[0]
        variance *= panel.design_effect(
            (np.nan_to_num(influence).T.take(term * fitted, axis=1) * fitted).T
        )
    return np.sqrt(variance)
