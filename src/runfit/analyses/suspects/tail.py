"""The generalized Pareto tail, and the runs that lie too far beyond it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from runfit.arrays import Bools, Floats, Ints
from runfit.families.catalogue import Family
from runfit.families.fit_test import FitTest, refitted_test
from runfit.families.fitting import Fit, Member, NoFit, fit_family
from runfit.families.likelihood import Likelihood, floor_of
from runfit.inference.panel import Panel
from runfit.inference.tally import Tally

FEWEST_TAIL_RUNS = 20
# A tail is accepted when Anderson-Darling gives more than this.
_PLAUSIBLE = 0.1
_WIDEST_SHARE = 0.2
# Below this shape the likelihood is irregular: scores run into a ceiling.
_LOWEST_SHAPE = -0.5

# A gap between neighbouring top scores is suspect when it is this unlikely.
GAP_LEVEL = 0.005
_JUDGING_RUNS = (30, 500)
_FEWEST_JUDGING_RUNS = 5
_IMPOSSIBLE = -1e100  # a log chance that, unlike −∞, can be multiplied by 0
_SHAPES = np.geomspace(1 + _LOWEST_SHAPE, 6, 56) - 1
_SHAPE_PRIOR = (0.25, 0.75)  # mean and sd


def _log_survival(x: Floats, scale: Floats, raised_shape: Floats) -> Floats:
    shape = raised_shape + _LOWEST_SHAPE
    return -np.log1p(np.maximum(shape * x / scale, -1.0)) / shape


# It describes the excess over a threshold, so it is not ranked with the families of whole scores.
GENERALIZED_PARETO = Family(
    "generalized_pareto",
    "generalized Pareto",
    lambda x, scale, raised: (
        (1 + raised + _LOWEST_SHAPE) * _log_survival(x, scale, raised) - np.log(scale)
    ),
    _log_survival,
    lambda excess: (1.5 * excess.centre, 0.2 - _LOWEST_SHAPE),
    # The log of 1 + shape has a constant variance, which makes for the best interval.
    lambda scale, raised: {"shape_plus_one": 1 + raised + _LOWEST_SHAPE, "scale": scale},
)


@dataclass(frozen=True)
class Excess:
    """The runs above a threshold, measured from where its rounding interval ends."""

    tally: Tally
    origin: float

    @classmethod
    def of(cls, tally: Tally, threshold: float) -> "Excess":
        first, step = int(np.searchsorted(tally.values, threshold, side="right")), tally.resolution
        origin = (np.floor(threshold / step + 1e-9) + 0.5) * step if step else threshold
        origin = max(origin, floor_of(tally), tally.upper[:first].max(initial=0.0))
        origin = float(min(origin, tally.lower[first:].min(initial=np.inf)))
        values, lower, upper = (
            np.array([tally.values, tally.lower, tally.upper])[:, first:] - origin
        )
        counts, censored, won = np.array([tally.counts, tally.censored, tally.won])[:, first:]
        return cls(
            Tally(values, lower, upper, counts, censored, won, step, 0, tally.binned), origin
        )

    def shift(self, panel: Panel) -> Panel:
        return replace(panel, score=panel.score - self.origin)

    def fit(self) -> Fit | NoFit:
        if (self.tally.counts - self.tally.censored).sum() < FEWEST_TAIL_RUNS:
            return NoFit("skipped", f"fewer than {FEWEST_TAIL_RUNS} final scores are in the tail")
        return fit_family(GENERALIZED_PARETO, self.tally)


def score_below_top(tally: Tally, runs: float) -> float:
    """The highest score with at least this many runs above it, or else the lowest score."""
    above = tally.n - tally.counts.cumsum()
    return float(tally.values[max(int(np.count_nonzero(above >= runs)) - 1, 0)])


def check_tail(tally: Tally, threshold: float, rng: np.random.Generator) -> FitTest | NoFit:
    fit = Excess.of(tally, threshold).fit()
    return refitted_test(fit, 199, rng, sequential=True) if isinstance(fit, Fit) else fit


def choose_threshold(
    tally: Tally, independent: Tally, rng: np.random.Generator
) -> tuple[float, FitTest | NoFit]:
    """The widest of the top 20%, 10%, 5%, ... that fits the `independent` runs.

    Failing that, the narrowest that can be tested.
    """
    tried: list[tuple[float, FitTest | NoFit]] = []
    for threshold in _candidates(tally):
        test = check_tail(independent, threshold, rng)
        if isinstance(test, FitTest) and test.p_values[1] > _PLAUSIBLE:
            return threshold, test
        tried.append((threshold, test))
    return next((pair for pair in tried[::-1] if isinstance(pair[1], FitTest)), tried[0])


def _candidates(tally: Tally) -> Iterator[float]:
    runs = _WIDEST_SHARE * tally.n
    yield score_below_top(tally, runs)
    while (runs := runs / 2) >= 1.5 * FEWEST_TAIL_RUNS:
        yield score_below_top(tally, runs)


@dataclass(frozen=True)
class Verdicts:
    """Per top score; NaN where too few other runs are left to judge it by."""

    expected_count: Floats  # of runs at least this high
    gap_chance: Floats  # that a run which passes the next lower score gets this far
    flagged: Bools
    threshold: float


def judge_top_scores(
    tally: Tally, scores: Floats, panel: Panel | None, lowest_threshold: float = 0.0
) -> Verdicts:
    """Judge `scores`, highest first and as recorded, each by a tail that has not seen its value.

    Each gap is judged as if the run above it were the highest, so that several wild scores cannot
    vouch for one another. Chances are averaged over the tail's posterior.
    """
    fewest, most = _JUDGING_RUNS
    runs = min(max(_WIDEST_SHARE * tally.n, fewest), most, tally.n / 2)
    threshold = max(score_below_top(tally, runs), lowest_threshold)
    excess = Excess.of(replace(tally, censored=np.zeros_like(tally.censored)), threshold)
    top = excess.tally
    place = np.searchsorted(top.upper, scores - excess.origin)
    below = np.r_[0, top.counts.cumsum()][place]
    judged = np.count_nonzero((place >= 2) & (below >= max(top.n / 2, _FEWEST_JUDGING_RUNS)))
    expected, gap = np.full((2, len(scores)), np.nan)
    if not judged:
        return Verdicts(expected, gap, np.zeros(len(scores), dtype=bool), threshold)

    last, below = place[:judged] - 1, below[:judged]
    median = score_below_top(top, top.n / 2)
    tails, log_prior = _posterior_grid(median, top)
    likelihood = Likelihood.of(top)
    terms = likelihood.terms(tails)[:, likelihood.final_term]
    seen = (np.fmax(terms, _IMPOSSIBLE) * top.counts).cumsum(axis=1)[:, last]
    passing = np.fmax(tails.log_survival(top.upper[last]), _IMPOSSIBLE)
    reaching = tails.log_survival(scores[:judged] - excess.origin - top.resolution / 2)
    effect = 1.0 if panel is None else _design_effect(excess.shift(panel), median)

    def posterior(unseen: Ints | int) -> Floats:
        """Given the runs below each gap, and that `unseen` more passed them."""
        return softmax((seen + unseen * passing) / effect + log_prior, axis=0)

    gap[:judged] = (posterior(1) * np.exp(np.minimum(reaching - passing, 0))).sum(axis=0)
    # Whatever lies above a suspect gap is suspect too, and has no say in what the tail expects.
    suspects = int(np.flatnonzero(gap < GAP_LEVEL).max(initial=-1)) + 1
    trusted = below[suspects - 1] if suspects else top.n
    weights = posterior(np.maximum(trusted - below, 0))
    weights[:, :suspects] = weights[:, [suspects - 1]]
    expected[:judged] = trusted * (weights * np.exp(reaching)).sum(axis=0)
    return Verdicts(expected, gap, np.arange(len(scores)) < suspects, threshold)


def _posterior_grid(median: float, top: Tally) -> tuple[Member, Floats]:
    """Tails by shape and median excess, which the data determine almost independently."""
    offsets = np.linspace(-8, 8, 33) / np.sqrt(top.n)
    shape, offset = (axis.reshape(-1, 1) for axis in np.meshgrid(_SHAPES, offsets))
    stretch = np.maximum(1 + shape / 2, 1.0)
    scale = median * np.exp(offset * stretch) * shape / (2**shape - 1)
    mean, sd = _SHAPE_PRIOR
    log_prior = np.log((1 + shape) * stretch) - ((shape - mean) / sd) ** 2 / 2
    return Member(GENERALIZED_PARETO, (scale, shape - _LOWEST_SHAPE), top.resolution), log_prior


def _design_effect(excess: Panel, median: float) -> float:
    return float(excess.design_effect(np.sign(excess.score - median) * (excess.score > 0)))
