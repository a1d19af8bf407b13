"""Where runs ended, in whole steps, and the likelihood of that at a given spacing."""

from dataclasses import dataclass, replace

import numpy as np

from runfit.analyses.obstacles.mixture import Mixture, ending_at, reaching
from runfit.analyses.obstacles.risk import Risk
from runfit.arrays import Bools, Floats, Ints
from runfit.families.likelihood import floor_of, log_between
from runfit.inference.panel import Panel
from runfit.inference.tally import Tally

# Above this score, a rounding interval of a few units is lost in the digits of a survival chance.
_HIGHEST_ROUNDED = 1e9
# A difference of survival chances cannot show a chance below this share of them.
_LEAST_DIFFERENCE = 1e-15
_POOLS = 200


def without_wins(tally: Tally) -> Tally:
    """A winner passed every obstacle up to their score, which is all that a censored run says."""
    return replace(tally, censored=tally.censored + tally.won, won=np.zeros_like(tally.won))


def possible_steps(tally: Tally) -> list[float]:
    """What the Poisson gaps might count: scores in hundreds are scaled up, or else rounded."""
    step = tally.resolution
    rounded = step > 1 and step == round(step) and tally.values[-1] <= _HIGHEST_ROUNDED
    return [step, 1.0] if rounded else [step]


def in_steps(edges: Floats, step: float) -> Floats:
    """The first whole number of steps at or above each edge."""
    return np.ceil(edges / step - 1e-6) + 0.0


@dataclass(frozen=True)
class Endings:
    """Deaths from `first` up to but not including `beyond`, and survivors who `reached` a score."""

    step: float
    first: Floats
    beyond: Floats
    deaths: Floats
    reached: Floats
    survivors: Floats
    floor: float
    constant: float  # takes a bin's probability to that of one score in it

    @classmethod
    def of(cls, tally: Tally, step: float) -> "Endings":
        deaths = tally.counts - tally.censored
        died, survived = deaths > 0, tally.censored > 0
        first, beyond = in_steps(tally.lower, step), in_steps(tally.upper, step)
        beyond = np.maximum(beyond, first + 1)
        spans = np.log(np.maximum((tally.upper - tally.lower) / tally.resolution, 1))
        return cls(
            step,
            first[died],
            beyond[died],
            deaths[died].astype(float),
            beyond[survived],
            tally.censored[survived].astype(float),
            floor=float(in_steps(np.array(floor_of(tally)), step)),
            constant=-float((deaths * spans).sum()) if tally.binned else 0.0,
        )

    @property
    def middles(self) -> Floats:
        return (self.first + self.beyond - 1) / 2

    @property
    def runs(self) -> Floats:
        """How many runs share each term of the likelihood."""
        return np.concatenate([self.deaths, self.survivors])

    @property
    def exposure(self) -> float:
        """The steps covered by all runs together."""
        covered = np.concatenate([self.middles, self.reached]) - self.floor
        return max(float((self.runs * covered).sum()), 1.0)

    def term_of(self, runs: Panel) -> Ints:
        """The term of the likelihood that stands for each of these runs."""
        steps = np.rint(runs.score / self.step)
        death = np.searchsorted(self.beyond, steps, side="right").clip(max=len(self.deaths) - 1)
        survivor = np.searchsorted(self.reached, steps, side="right")
        survivor = survivor.clip(max=len(self.reached) - 1) + len(self.deaths)
        return np.where(runs.censored | runs.won, survivor, death)

    def pooled(self, kept: int) -> "Endings":
        """Fewer terms: the `kept` lowest death scores, where ripples are clearest, then pools."""
        pooled = self
        if len(self.deaths) > kept + _POOLS:
            starts = np.r_[np.arange(kept), kept + _pool_starts(self.beyond[kept:])]
            first = self.first[starts]
            beyond = np.r_[self.beyond[:kept], first[kept + 1 :], self.beyond[-1]]
            deaths = np.add.reduceat(self.deaths, starts)
            pooled = replace(pooled, first=first, beyond=beyond, deaths=deaths)
        if len(self.survivors) > 2 * _POOLS:
            starts = _pool_starts(self.reached)
            survivors = np.add.reduceat(self.survivors, starts)
            reached = np.add.reduceat(self.survivors * self.reached, starts) / survivors
            pooled = replace(pooled, reached=np.rint(reached), survivors=survivors)
        return pooled


def _pool_starts(scores: Floats) -> Ints:
    """Pools of equal width on a log scale."""
    edges = np.geomspace(scores[0], scores[-1], _POOLS, endpoint=False)
    return np.unique(np.r_[0, np.searchsorted(scores, edges[1:] * (1 - 1e-12))])


@dataclass(frozen=True)
class Course:
    """The likelihood of some endings at one spacing, ready for any risk."""

    endings: Endings
    spacing: float  # in steps
    single: Bools  # the deaths whose exact score is known
    ending: Mixture
    reach: Mixture | None
    edge: Ints  # in `reach`: the floor, the lower then upper ends of wide deaths, the survivors

    @classmethod
    def of(cls, endings: Endings, spacing: float) -> "Course":
        single = endings.beyond - endings.first == 1
        wide = [endings.first[~single], endings.beyond[~single]]
        edges, edge = np.unique(
            np.concatenate([[endings.floor], *wide, endings.reached]), return_inverse=True
        )
        reach = reaching(edges, spacing) if edges.any() else None
        return cls(endings, spacing, single, ending_at(endings.first[single], spacing), reach, edge)

    def __call__(self, risk: Risk) -> Floats:
        return (self.terms(risk) * self.endings.runs).sum(axis=-1) + self.endings.constant

    @np.errstate(all="ignore")
    def terms(self, risk: Risk) -> Floats:
        """The log-likelihood of one run of each term."""
        exact = self.ending.log_sums(lambda obstacle: risk.log_death(obstacle, self.spacing))
        if self.reach is None:
            return exact
        reach = self.reach.log_sums(lambda passed: risk.log_survival(passed * self.spacing))
        reach, wide = reach.take(self.edge, axis=-1), np.count_nonzero(~self.single)
        lower, upper = reach[..., 1 : 1 + wide], reach[..., 1 + wide : 1 + 2 * wide]
        deaths = np.empty((*reach.shape[:-1], len(self.single)))
        deaths[..., self.single] = exact
        deaths[..., ~self.single] = lower + log_between(
            np.zeros(1), np.minimum(upper - lower, -_LEAST_DIFFERENCE)
        )
        return np.concatenate([deaths, reach[..., 1 + 2 * wide :]], axis=-1) - reach[..., :1]
