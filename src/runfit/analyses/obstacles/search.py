"""Maximum-likelihood fits of the process, whose likelihood has many peaks in the spacing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from runfit.analyses.obstacles.endings import Course, Endings, in_steps, possible_steps
from runfit.analyses.obstacles.mixture import reaching
from runfit.analyses.obstacles.risk import Risk
from runfit.analyses.obstacles.screen import Screen, lock_on, screen, widest_spacing
from runfit.arrays import Floats
from runfit.inference.optimise import maximise
from runfit.inference.panel import Panel
from runfit.inference.tally import Tally

# In steps. Here the scores are all but geometric, as they are at any narrower spacing.
NARROWEST = 0.25
# Peaks are compared on this many of the lowest death scores, with the rest in pools.
KEPT_SCORES = 1_200
_LOG_STEEPEST_RAMP = np.log(10)
_BOUND = 40.0
# A start this far below the best log-likelihood gets only one round of climbing.
_HOPELESS = 20.0


@dataclass(frozen=True)
class Peak:
    """The best risk at one spacing. `point` has one coordinate if risk is constant, else three."""

    endings: Endings
    spacing: float  # in steps
    point: Floats
    log_likelihood: float
    converged: bool
    width: float | None = None  # at a summit, the standard error of the log spacing

    @property
    def risk(self) -> Risk:
        return _risk(self.point)

    @property
    def distance(self) -> float:
        """The spacing in the units of the scores."""
        return self.spacing * self.endings.step

    @property
    def at_limit(self) -> bool:
        """Whether the risk ran off to the end of what the search allows."""
        steep = np.abs(self.point[1:2]) > 3 * _LOG_STEEPEST_RAMP
        return bool(steep.any() or np.abs(self.point).max() >= _BOUND)

    def terms_of(self, endings: Endings, runs: Panel) -> Floats:
        """The log-likelihood of each of these runs, which are among the endings."""
        return Course.of(endings, self.spacing).terms(self.risk)[endings.term_of(runs)]

    def log_reach(self, scores: Floats) -> Floats:
        """The log of the chance to reach each of these rising scores."""
        mixture = reaching(in_steps(scores, self.endings.step), self.spacing)
        return mixture.log_sums(lambda passed: self.risk.log_survival(passed * self.spacing))


@dataclass(frozen=True)
class Search:
    """Each model's peaks, highest first. Among them is the narrowest spacing, summit or not."""

    constant: list[Peak]
    extended: list[Peak]
    screens: dict[float, Screen]  # by step


def search(tally: Tally, candidates: int = 10) -> Search:
    """Climb the exact likelihood from the screen's best `candidates`, on pooled endings."""
    summits: list[Peak] = []
    rippled, limits, screens = [], [], {}
    for step in possible_steps(tally):
        whole = Endings.of(tally, step)
        endings = whole.pooled(KEPT_SCORES)
        found = screens[step] = screen(whole, KEPT_SCORES)
        gaps = np.gradient(np.log(found.spacings))
        by_ripples = found.peaks(found.ripples, candidates // 2)
        starts: list[float] = []
        for at in dict.fromkeys([*found.peaks(found.profile, candidates), *by_ripples]):
            spacing = found.spacings[at]
            spacing, stride = lock_on(whole, found.used, spacing) or (spacing, gaps[at] / 2)
            if any(abs(np.log(spacing / start)) < stride for start in starts):
                continue
            starts.append(spacing)
            summit = _promising(tune(endings, spacing), stride, summits)
            summits += summit
            rippled += summit if at in by_ripples else []
        limits.append(tune(endings, NARROWEST))
        summits += _promising(tune(endings, 2.0), 0.3, summits)
    constant = _distinct([*summits, *limits])

    extended: list[Peak] = []
    start = np.array([constant[0].point[0], 0.0, 0.5])
    for peak in _distinct([constant[0], *rippled, *limits]):
        if extended:
            leader = max(extended, key=lambda other: other.log_likelihood)
            start = _restart(leader, peak.endings)
        extended.append(replace(tune(peak.endings, peak.spacing, start), width=peak.width))
    return Search(constant, _distinct(extended), screens)


def _promising(start: Peak, stride: float, summits: list[Peak]) -> list[Peak]:
    """The summit near `start`, unless there is none and it lies far below one already found."""
    best = max((summit.log_likelihood for summit in summits), default=-np.inf)
    if start.log_likelihood > best - _HOPELESS:
        return [climb(start, stride)]
    summit = climb(start, stride, rounds=1)
    return [summit] if abs(np.log(summit.spacing / start.spacing)) < 1.5 * stride else []


def finish(peak: Peak, tally: Tally) -> Peak:
    """The nearby summit, with the likelihood of every score and none pooled."""
    whole = Endings.of(tally, peak.endings.step)
    if len(peak.point) == 1:
        peak = replace(tune(whole, peak.spacing), width=peak.width)
        return climb(peak, peak.width / 8) if peak.width else peak
    # Tuning three parameters at each spacing is affordable only on the pooled endings.
    peak = climb(peak, peak.width) if peak.width else peak
    final = replace(tune(whole, peak.spacing, peak.point), width=peak.width)
    if peak.width and len(whole.runs) > len(peak.endings.runs):
        return climb(final, peak.width / 2, hold_risk=True)
    return final


def tune(endings: Endings, spacing: float, start: Floats | None = None) -> Peak:
    """The best risk at this spacing, from `start`; without one, the best constant risk."""
    if start is None:
        chance = min(endings.deaths.sum() * spacing / endings.exposure, 0.99)
        start = np.log([-spacing / np.log1p(-chance)])
    course = Course.of(endings, spacing)
    found = maximise(
        lambda points: course(_risk(points)), start, _BOUND, tolerance=1e-5, most_steps=40
    )
    return Peak(endings, spacing, found.point, found.value, found.converged)


def climb(peak: Peak, stride: float, *, rounds: int = 12, hold_risk: bool = False) -> Peak:
    """The nearest summit of the profile likelihood, by parabolas in the log spacing."""
    widest, width = widest_spacing(peak.endings), None

    def moved(by: float) -> Peak:
        spacing = float(np.clip(peak.spacing * np.exp(by), NARROWEST, widest))
        if hold_risk:
            value = float(Course.of(peak.endings, spacing)(peak.risk))
            return replace(peak, spacing=spacing, log_likelihood=value)
        return tune(peak.endings, spacing, peak.point if len(peak.point) > 1 else None)

    for _ in range(rounds):
        left, right = moved(-stride), moved(stride)
        slope = (right.log_likelihood - left.log_likelihood) / (2 * stride)
        bend = (2 * peak.log_likelihood - left.log_likelihood - right.log_likelihood) / stride**2
        width = float(bend**-0.5) if bend > 1 else None
        shift = np.clip(slope / bend if bend > 0 else np.sign(slope), -2 * stride, 2 * stride)
        before = peak
        peak = max(peak, left, right, moved(shift), key=lambda other: other.log_likelihood)
        gain = peak.log_likelihood - before.log_likelihood
        if peak.spacing == NARROWEST:
            return replace(peak, width=None)
        if gain < 0.01 and stride <= (width or np.inf):
            break
        stride = min(width / 2 if width else np.inf, 2 * stride if gain else stride / 2, 0.5)
    return replace(peak, width=width)


def profile(found: Search, points: int = 20) -> list[Peak]:
    """A constant risk's exact profile, by rising spacing, mostly where the screen finds it high."""
    endings = found.constant[0].endings
    screened = found.screens[endings.step]
    summits = [peak for peak in found.constant if peak.endings is endings]
    flanks = (summits[0].width or 0.0) * np.array([-10, -5, -2, 2, 5, 10])
    spacings = np.r_[
        screened.spacings[np.argsort(-screened.profile, kind="stable")[:points]],
        np.geomspace(2 * NARROWEST, screened.spacings[-1], 10),
        (summits[0].spacing * np.exp(flanks)).clip(NARROWEST, screened.spacings[-1]),
    ]
    others = np.setdiff1d(spacings, [peak.spacing for peak in summits])
    peaks = [*summits, *(tune(endings, spacing) for spacing in others)]
    return sorted(peaks, key=lambda peak: peak.spacing)


def _risk(points: Floats) -> Risk:
    """The ramp stays within a factor of ten, and the skill variance can reach 0."""
    scale = np.exp(points[..., :1])
    if points.shape[-1] == 1:
        return Risk(scale)
    ramp = np.exp(_LOG_STEEPEST_RAMP * np.tanh(points[..., 1:2] / _LOG_STEEPEST_RAMP))
    return Risk(scale, ramp, points[..., 2:] ** 2)


def _restart(peak: Peak, endings: Endings) -> Floats:
    """A start for other endings. No skill variance at all is a saddle that Newton cannot leave."""
    scale, ramp, skill = peak.point
    return np.array([scale + np.log(peak.endings.step / endings.step), ramp, max(abs(skill), 0.1)])


def _distinct(peaks: Iterable[Peak]) -> list[Peak]:
    """Highest first, without those that are the same peak as a higher one."""
    kept: list[Peak] = []
    for peak in sorted(peaks, key=lambda peak: -peak.log_likelihood):
        if not any(_same(peak, higher) for higher in kept):
            kept.append(peak)
    return kept


def _same(peak: Peak, higher: Peak) -> bool:
    apart = abs(np.log(peak.distance / higher.distance))
    return bool(apart <= (higher.width or 0.0) * (peak.spacing > NARROWEST))
