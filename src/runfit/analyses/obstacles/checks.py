"""Whether a model describes the runs: risk by stretch, and held-out runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, rel_entr

from runfit.analyses.obstacles.endings import Endings
from runfit.analyses.obstacles.search import Peak, search
from runfit.arrays import Z_95, Bools, Floats
from runfit.families.catalogue import FAMILIES
from runfit.families.fitting import Fit, fit_family
from runfit.families.likelihood import Likelihood, floor_of
from runfit.inference.panel import Panel
from runfit.inference.survival import at_risk
from runfit.inference.tally import Tally

FEWEST_DEATHS, _FEWEST_SCORES = 20, 4
# Stretches end at these shares of the deaths, finer at both ends, where models part.
_SHARES = np.array([0.01, 0.04, *np.arange(1, 10) / 10, 0.96, 0.99, 0.998])
_STRETCH_DEATHS = 10
_FOLDS, _MOST_HELD_OUT = 3, 3_000


def has_enough_deaths(tally: Tally) -> bool:
    deaths = tally.counts - tally.censored
    return bool(deaths.sum() >= FEWEST_DEATHS and np.count_nonzero(deaths) >= _FEWEST_SCORES)


@dataclass(frozen=True)
class Stretches:
    """The Kaplan-Meier hazard between consecutive `edges`, with no model."""

    edges: Floats
    deaths: Floats
    hazard: Floats  # minus the log of the chance to get through
    variance: Floats  # Greenwood's, of `hazard`
    design_effect: Floats

    @classmethod
    def of(cls, tally: Tally, panel: Panel) -> "Stretches":
        deaths, reached = tally.counts - tally.censored, at_risk(tally.counts).astype(float)
        so_far, ends, done = deaths.cumsum(), [], 0
        for end in np.searchsorted(so_far, _SHARES * so_far[-1]):
            if min(so_far[end] - done, reached[end] - deaths[end]) >= _STRETCH_DEATHS:
                ends.append(end)
                done = so_far[end]
        passed = np.maximum(reached - deaths, 1)
        died, hazard, variance = (
            np.diff(np.cumsum(terms)[ends], prepend=0.0)
            for terms in (deaths, np.log(reached / passed), deaths / reached / passed)
        )
        edges = np.r_[floor_of(tally), tally.upper[ends]]
        effect = np.ones(len(ends))
        if panel.has_repeats and ends:
            stretch = np.searchsorted(edges[1:], panel.score, side="right")[:, None]
            fatal = (stretch == np.arange(len(ends))) & ~(panel.censored | panel.won)[:, None]
            covered = ((panel.score[:, None] - edges[:-1]) / np.diff(edges)).clip(0, 1)
            effect = panel.design_effect(fatal - covered * hazard)
        return cls(edges, died, hazard, variance, effect)

    def expected(self, log_reach: Callable[[Floats], Floats]) -> Floats:
        """A model's `hazard`."""
        return np.maximum(-np.diff(log_reach(self.edges)), 0.0)

    def bounds(self) -> tuple[Floats, Floats]:
        factor = np.exp(Z_95 * np.sqrt(self.variance * self.design_effect) / self.hazard)
        return self.hazard / factor, self.hazard * factor

    def p_value(self, expected: Floats) -> float:
        """Binomial deviances of getting through each stretch, which are independent.

        No degrees of freedom are given up for the fit, which used finer data than these: the true
        limit lies below this one (Chernoff and Lehmann), so the test errs towards the model.
        """
        if not len(expected):
            return 1.0
        trials = np.expm1(self.hazard) / self.variance
        deviance = rel_entr(-np.expm1(-self.hazard), -np.expm1(-expected))
        deviance += np.exp(-self.hazard) * (expected - self.hazard)
        return float(chdtrc(len(expected), (2 * trials * deviance / self.design_effect).sum()))


def extension_p_value(constant: Peak, extended: Peak, panel: Panel) -> float:
    """The likelihood-ratio test of constant risk, over the design effect of the runs' gains."""
    gain = 2 * max(extended.log_likelihood - constant.log_likelihood, 0.0)
    before, after = (peak.terms_of(peak.endings, panel) for peak in (constant, extended))
    return float(chdtrc(2, gain / panel.design_effect(after - before)))


def held_out(whole: Tally, panel: Panel, rng: np.random.Generator) -> dict[str, tuple[float, ...]]:
    """Per model: the runs held out, their log-likelihood, and its gain over the gamma's.

    Each fold is scored by fits, the search for the spacing included, that never saw its players.
    """
    if len(panel.score) > _MOST_HELD_OUT:
        chosen = np.sort(rng.choice(len(panel.score), _MOST_HELD_OUT, replace=False))
        panel = panel.take(chosen)
    owner = panel.player if panel.players >= _FOLDS else np.arange(len(panel.score))
    owners, index = np.unique(owner, return_inverse=True)
    fold = (rng.permutation(len(owners)) % _FOLDS)[index]
    survived = panel.censored | panel.won

    def tally(at: Bools) -> Tally:
        return Tally.of(
            panel.score[at],
            censored=survived[at],
            resolution=whole.resolution,
            min_score=whole.min_score,
        )

    scored = {name: np.zeros(len(fold)) for name in ("constant", "extended", "gamma")}
    for at in (fold == number for number in range(_FOLDS)):
        training, test = tally(~at), tally(at)
        if not has_enough_deaths(training) or survived[at].all():
            return {}
        gamma = fit_family(FAMILIES["gamma"], training)
        if not isinstance(gamma, Fit):
            return {}
        found = search(training, candidates=2)
        for name, peak in (("constant", found.constant[0]), ("extended", found.extended[0])):
            scored[name][at] = peak.terms_of(Endings.of(test, peak.endings.step), panel.take(at))
        likelihood = Likelihood.of(test)
        term = likelihood.term_of(test, panel.take(at), survived[at])
        scored["gamma"][at] = likelihood.terms(gamma.model.at(gamma.point))[term]

    def summary(terms: Floats) -> tuple[float, ...]:
        gains = terms - scored["gamma"]
        margin = Z_95 * np.sqrt(len(gains) * gains.var() * panel.design_effect(gains))
        return len(fold), terms.sum(), gains.sum(), gains.sum() - margin, gains.sum() + margin

    finite = {name: terms for name, terms in scored.items() if np.isfinite(terms).all()}
    return {name: summary(terms) for name, terms in finite.items() if "gamma" in finite}
