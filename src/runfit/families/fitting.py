"""Maximum-likelihood fits of a family to a tally."""

from dataclasses import dataclass

import numpy as np

from runfit.arrays import Floats
from runfit.families.catalogue import Family, Summary
from runfit.families.likelihood import Likelihood, floor_of
from runfit.inference.optimise import maximise
from runfit.inference.tally import Tally
from runfit.verdicts import Status

# A shape stays within a factor of e^12, or 160,000, of its first guess.
BOUND = 12.0
# With less information than this in some direction, the likelihood is still rising towards a limit.
_FLAT = 2e-3


@dataclass(frozen=True)
class Member:
    """One distribution of a family, or an array of them."""

    family: Family
    working: tuple[Floats, ...]
    step: float

    @np.errstate(all="ignore")
    def log_density(self, scores: Floats) -> Floats:
        if self.family.discrete:
            return self.family.log_density(scores / self.step, *self.working) - np.log(self.step)
        return self.family.log_density(scores, *self.working)

    @np.errstate(all="ignore")
    def log_survival(self, scores: Floats) -> Floats:
        if self.family.discrete:
            scores = np.ceil(scores / self.step - 1e-6) + 0.0  # the sum turns −0 into 0
        return self.family.log_survival(scores, *self.working)

    @np.errstate(all="ignore")
    def parameters(self) -> dict[str, Floats]:
        return {
            name: value[..., 0] for name, value in self.family.parameters(*self.working).items()
        }


@dataclass(frozen=True)
class Model:
    """A family in coordinates that start at 0 and mean the same at any scale of the scores."""

    family: Family
    summary: Summary
    origin: Floats
    units: Floats

    @classmethod
    def of(cls, family: Family, tally: Tally) -> "Model":
        summary = Summary.of(tally)
        origin = np.array(family.start(summary))
        if family.discrete:
            origin[0] /= tally.resolution
        units = np.ones(len(origin))
        if len(origin) > 1:
            units[0] = min(summary.spread, 2.0)
        # Censoring can put the scale far above every score seen.
        units[0] *= np.sqrt(tally.n / (tally.n - tally.censored.sum()))
        return cls(family, summary, origin, units)

    @property
    def size(self) -> int:
        return len(self.origin) - self.family.fixed_scale

    def at(self, points: Floats) -> Member:
        if self.family.fixed_scale:
            points = np.concatenate([np.zeros_like(points[..., :1]), points], axis=-1)
        working = self.origin * np.exp(self.units * points)
        columns = tuple(working[..., i : i + 1] for i in range(len(self.origin)))
        return Member(self.family, columns, self.summary.tally.resolution)


@dataclass(frozen=True)
class Fit:
    """A family fitted to a tally. At a boundary the likelihood is a limit, with no covariance."""

    model: Model
    likelihood: Likelihood
    point: Floats
    log_likelihood: float
    covariance: Floats | None

    @property
    def status(self) -> Status:
        return Status.BOUNDARY if self.covariance is None else Status.OK

    @property
    def reason(self) -> str | None:
        limit = "the best fit lies at a limit of the family, so its parameters are not determined"
        return limit if self.covariance is None else None

    @property
    def aic(self) -> float:
        return 2 * len(self.model.origin) - 2 * self.log_likelihood

    @property
    def tally(self) -> Tally:
        return self.model.summary.tally

    def log_reach(self, scores: Floats, points: Floats | None = None) -> Floats:
        """The log of the chance that a recorded run reaches each score, here or at `points`."""
        member = self.model.at(self.point if points is None else points)
        reach = member.log_survival(np.concatenate([[floor_of(self.tally)], scores]))
        return np.minimum(reach[..., 1:] - reach[..., :1], 0.0)

    def quantiles(self, shares: Floats, rounds: int = 12) -> Floats:
        """The scores below which these shares of recorded runs fall, to about 10 digits.

        Each round cuts the bracket around every answer in eight.
        """
        scores, target = self.model.summary.score_at, np.log1p(-shares)
        low, width = np.full(len(shares), -8.0), 16.0
        for _ in range(rounds):
            width /= 8
            trials = low[:, None] + width * np.arange(1, 8)
            reach = self.log_reach(scores(trials.ravel())).reshape(trials.shape)
            low = low + width * (reach > target[:, None]).sum(axis=1)
        found, step = scores(low + width / 2), self.tally.resolution
        return np.rint(found / step) * step if self.model.family.discrete else found


@dataclass(frozen=True)
class NoFit:
    status: Status
    reason: str


def fit_family(family: Family, tally: Tally, tolerance: float = 1e-7) -> Fit | NoFit:
    """Fit in bounded time, to within `tolerance` of the highest log-likelihood."""
    final = tally.counts - tally.censored
    if family.discrete and not tally.resolution:
        return NoFit(Status.SKIPPED, "the scores are not whole steps")
    if not final.any():
        return NoFit(Status.SKIPPED, "no run has a final score")
    if np.count_nonzero(final) < 2:
        return NoFit(Status.SKIPPED, "the final scores are all the same")
    model = Model.of(family, tally)
    if np.count_nonzero(final) < len(model.origin) or final.sum() <= len(model.origin):
        return NoFit(Status.SKIPPED, f"too few final scores for {len(model.origin)} parameters")
    likelihood = Likelihood.of(tally, discrete=family.discrete)
    found = maximise(
        lambda points: likelihood(model.at(points)),
        np.zeros(model.size),
        BOUND,
        tolerance=tolerance,
    )
    point, value, curvature = found.point, found.value, found.curvature
    if not np.isfinite(value):
        return NoFit(Status.FAILED, "some scores are impossible under this family")
    # Towards a limit with a sharp edge, a shape grows until the probes no longer resolve it.
    runaway = np.abs(point).max() > BOUND / 3
    if not found.converged and not runaway:
        return NoFit(Status.FAILED, "the search for the best fit did not settle")
    flat = np.linalg.eigvalsh(curvature)[0] < _FLAT
    at_limit = flat or not found.converged or np.abs(point).max() >= BOUND
    covariance = None if at_limit else np.linalg.inv(curvature).astype(float)
    return Fit(model, likelihood, point, value, covariance)
