"""The families of distributions. Ranking, tests and figures all follow from `FAMILIES`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from runfit.arrays import Floats
from runfit.families import distributions as formulas
from runfit.families.gamma_posterior import rough_shape
from runfit.families.likelihood import intervals_of, log_moments, typical_scores
from runfit.inference.tally import Tally


@dataclass(frozen=True)
class Summary:
    """What first guesses are made from."""

    tally: Tally
    centre: float  # the geometric mean
    spread: float  # the sd of the log scores

    @classmethod
    def of(cls, tally: Tally) -> "Summary":
        centre, spread = log_moments(tally)
        return cls(tally, float(np.exp(centre)), spread)

    def mean(self, power: float = 1.0) -> float:
        powers = power * np.log(typical_scores(self.tally))
        top = powers.max()
        mean = (self.tally.counts * np.exp(powers - top)).sum() / self.tally.n
        return float(np.exp((top + np.log(mean)) / power))

    def score_at(self, places: Floats) -> Floats:
        """Place 0 is the centre, and ±8 are further out than any fit goes."""
        return self.centre * np.exp((self.spread * np.sinh(places)).clip(-200, 200))


@dataclass(frozen=True)
class Family:
    """A family's functions take positive working parameters: a scale, then any shapes.

    Choose them so that one alone runs off when the family tends to a simpler one.
    """

    name: str
    label: str
    log_density: Callable[..., Floats]
    log_survival: Callable[..., Floats]
    start: Callable[[Summary], tuple[float, ...]]
    parameters: Callable[..., dict[str, Floats]]  # as published, from the working ones
    discrete: bool = False  # on 0, 1, 2, ... steps; the scale is then in steps too
    fixed_scale: bool = False  # `start` gives the estimate, which lies on an edge of the data


def _gamma_start(scores: Summary) -> tuple[float, float]:
    mean = scores.mean()
    gap = max(np.log(mean / scores.centre), min(scores.spread, 1) ** 2 / 4)
    return mean, float(rough_shape(np.array(gap)))


def _pareto_start(scores: Summary) -> tuple[float, float]:
    """The minimum that gives the lowest interval its share of the runs, as far as it can."""
    tally = scores.tally
    final = tally.counts - tally.censored
    first = int(np.argmax(final > 0))
    lower, upper = (float(edges[first]) for edges in intervals_of(tally))
    excess = (tally.counts * np.log(np.maximum(tally.values / upper, 1))).sum()
    shape = final[first + 1 :].sum() / max(excess, 1e-9)
    beyond = 1 - final[first] / tally.counts[first:].sum()
    return max(lower, upper * beyond ** (1 / shape)), shape


def _burr_start(scores: Summary) -> tuple[float, float, float]:
    """The log-logistic, which both Burr families contain."""
    return scores.centre, 1.81 / scores.spread, 1.0


_ONE = np.ones(1)

_FAMILIES = (
    Family(
        "poisson",
        "Poisson",
        formulas.poisson_mass,
        formulas.poisson_survival,
        lambda scores: (scores.mean(),),
        lambda mean: {"mean": mean},
        discrete=True,
    ),
    Family(
        "exponential",
        "exponential",
        lambda x, mean: -x / mean - np.log(mean),
        lambda x, mean: -x / mean,
        lambda scores: (scores.mean(),),
        lambda mean: {"mean": mean},
    ),
    Family(
        "gamma",
        "gamma",
        formulas.gamma_density,
        formulas.gamma_survival,
        _gamma_start,
        lambda mean, shape: {"shape": shape, "rate": shape / mean},
    ),
    Family(
        "weibull",
        "Weibull",
        formulas.weibull_density,
        formulas.weibull_survival,
        lambda scores: (scores.mean(1.28 / scores.spread), 1.28 / scores.spread),
        lambda scale, shape: {"shape": shape, "scale": scale},
    ),
    Family(
        "lognormal",
        "lognormal",
        formulas.lognormal_density,
        formulas.lognormal_survival,
        lambda scores: (scores.centre, scores.spread),
        lambda median, sigma: {"sigma": sigma, "scale": median},
    ),
    Family(
        "loglogistic",
        "log-logistic",
        lambda x, scale, c: formulas.burr_density(x, scale, c, _ONE),
        lambda x, scale, c: formulas.burr_survival(x, scale, c, _ONE),
        lambda scores: _burr_start(scores)[:2],
        lambda scale, c: {"c": c, "scale": scale},
    ),
    Family(
        "dagum",
        "Dagum",
        formulas.dagum_density,
        formulas.dagum_survival,
        _burr_start,
        lambda scale, c, d: {"c": c, "d": d, "scale": scale * d ** (-1 / c)},
    ),
    Family(
        "burr12",
        "Burr XII",
        formulas.burr_density,
        formulas.burr_survival,
        _burr_start,
        lambda scale, c, d: {"c": c, "d": d, "scale": scale * d ** (1 / c)},
    ),
    Family(
        "lomax",
        "Lomax",
        lambda x, scale, shape: -(shape + 1) * np.log1p(x / (scale * shape)) - np.log(scale),
        lambda x, scale, shape: -shape * np.log1p(x / (scale * shape)),
        lambda scores: (1.5 * scores.centre, 3.0),
        lambda scale, shape: {"shape": shape, "scale": scale * shape},
    ),
    Family(
        "pareto",
        "Pareto",
        formulas.pareto_density,
        formulas.pareto_survival,
        _pareto_start,
        lambda minimum, shape: {"shape": shape, "minimum": minimum},
        fixed_scale=True,
    ),
    Family(
        "negative_binomial",
        "negative binomial",
        formulas.negative_binomial_mass,
        formulas.negative_binomial_survival,
        _gamma_start,
        lambda mean, size: {"size": size, "mean": mean},
        discrete=True,
    ),
    Family(
        "beta_negative_binomial",
        "beta negative binomial",
        formulas.beta_negative_binomial_mass,
        formulas.beta_negative_binomial_survival,
        lambda scores: (1.2 * scores.centre, *np.add(0.5, np.divide([1.3, 5], scores.spread**2))),
        lambda scale, r, alpha: {"r": r, "alpha": alpha, "beta": scale * alpha / r},
        discrete=True,
    ),
)
FAMILIES = {family.name: family for family in _FAMILIES}
