"""What a fitted process identifies, with intervals."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from runfit.analyses.obstacles.endings import Course
from runfit.analyses.obstacles.risk import Risk
from runfit.analyses.obstacles.search import Peak
from runfit.arrays import Z_95, Floats
from runfit.inference.optimise import PROBE, probe
from runfit.inference.panel import Panel

# A peak within this much log-likelihood of the highest is a rival. A single smooth peak would need
# 1.92. But chance favours one of many wrong peaks, and a spacing that only just clears a low bar
# is one that chance has exaggerated.
RIVAL_DROP = 7.0


@dataclass(frozen=True)
class Estimates:
    """Quantities in the units of the scores. Those that the data leave open are None."""

    quantities: dict[str, tuple[float, ...] | None]
    rivals: list[Peak]  # the highest peak, and any that the data do not rule out
    design_effect: float  # of the spacing


def estimate(best: Peak, peaks: list[Peak], panel: Panel) -> Estimates:
    """`best` is the finished form of the first of `peaks`."""
    local = _Local(best, panel)
    effect = local.spacing_effect()
    lowest = peaks[0].log_likelihood - RIVAL_DROP * effect
    rivals = [peak for peak in peaks if peak.log_likelihood >= lowest]
    determined = len(rivals) == 1 and best.width is not None

    centre = _coordinates(best)
    nudges = PROBE * np.eye(len(centre))
    at_best = _scaled(centre, best)
    others = [at_best, *(_scaled(_coordinates(rival), rival) for rival in rivals[1:])]
    quantities: dict[str, tuple[float, ...] | None] = {}
    for name, value in at_best.items():
        slope = [(_scaled(centre + nudge, best)[name] - value) / PROBE for nudge in nudges]
        margin = Z_95 * local.standard_error(np.array(slope))
        values = [other[name] for other in others]
        ends = np.array([value, min(values) - margin, max(values) + margin])
        known = margin < 50 and not best.at_limit
        known &= determined or name not in ("spacing", "death_chance")
        quantities[name] = tuple(_unscaled(name, ends)) if known else None
    return Estimates(quantities, rivals, effect)


def _coordinates(peak: Peak) -> Floats:
    """Logs of the spacing, the scale, and if extended the ramp and 1 + the skill variance."""
    risk = peak.risk
    parts = [np.array([peak.spacing]), risk.scale]
    if risk.ramp is not None and risk.skill_variance is not None:
        parts += [risk.ramp, 1 + risk.skill_variance]
    return np.log(np.concatenate(parts))


def _risk(coordinates: Floats) -> Risk:
    scale, *extension = np.exp(coordinates[1:, None])
    return Risk(scale, extension[0], extension[1] - 1) if extension else Risk(scale)


def _scaled(coordinates: Floats, peak: Peak) -> dict[str, float]:
    """The reported quantities, on scales where their errors are close to normal."""
    spacing, log_step = np.exp(coordinates[0]), np.log(peak.endings.step)
    log_pass = float(_risk(coordinates).log_survival(spacing)[0])
    log_chance = np.log(-np.expm1(min(log_pass, -1e-300)))
    shared = {"spacing": coordinates[0] + log_step, "death_chance": log_chance}
    if len(coordinates) == 2:
        return shared | {"risk_per_unit": log_chance - shared["spacing"]}
    scale, ramp, skill = coordinates[1:]
    return shared | {"scale": scale + log_step, "ramp": ramp, "skill_variance": skill}


def _unscaled(name: str, ends: Floats) -> Floats:
    if name == "skill_variance":
        return np.expm1(np.where(ends > 1e-6, ends, 0.0))
    return np.exp(np.minimum(ends, 0) if name == "death_chance" else ends)


class _Local:
    """The likelihood around a summit. Off a summit, the spacing is held where it is."""

    def __init__(self, peak: Peak, panel: Panel) -> None:
        self.panel, endings = panel, peak.endings
        course = cache(lambda log_spacing: Course.of(endings, np.exp(log_spacing)))
        centre = _coordinates(peak)
        # Probes must stay inside the peak, and clear of a negative skill variance.
        probes = np.r_[(peak.width or 0.0) / 4, np.full(len(centre) - 1, PROBE)]
        centre[3:] = np.maximum(centre[3:], 2 * PROBE)
        self.free, self.runs = probes > 0, endings.runs
        moves = np.diag(probes)[self.free]

        def terms(shift: Floats) -> Floats:
            at = centre + shift @ moves
            return course(at[0]).terms(_risk(at))

        def objective(points: Floats) -> Floats:
            return np.array([(terms(point / PROBE) * self.runs).sum() for point in points])

        self.probes = probes[self.free]
        self.scores = np.array([terms(axis) - terms(-axis) for axis in np.eye(len(moves))]).T / 2
        information = probe(objective, np.zeros(len(moves)))[2] * PROBE**2
        if np.linalg.eigvalsh(information)[0] <= 0:
            # At a limit of the parameters the likelihood need not bend down.
            information = np.einsum("t,ti,tj->ij", self.runs, self.scores, self.scores)
        usable = np.isfinite(information).all() and np.linalg.cond(information) < 1e14
        self.covariance = np.linalg.inv(information) if usable else None
        self.term = endings.term_of(panel)

    def standard_error(self, slope: Floats) -> float:
        """For a quantity with this slope, by the delta method."""
        if self.covariance is None:
            return np.inf
        slope = slope[self.free] * self.probes
        return float(
            np.sqrt(slope @ self.covariance @ slope * self._effect(self.covariance @ slope))
        )

    def spacing_effect(self) -> float:
        return (
            self._effect(self.covariance[0])
            if self.covariance is not None and self.free[0]
            else 1.0
        )

    def _effect(self, response: Floats) -> float:
        return float(self.panel.design_effect((self.scores @ response)[self.term]))
