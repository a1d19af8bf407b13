"""The chance of passing obstacles: constant, or changing with distance and between players."""

from dataclasses import dataclass

import numpy as np

from runfit.arrays import Floats


@dataclass(frozen=True)
class Risk:
    """A player of frailty u gets past distance d with chance exp(−u (d / scale)^ramp).

    Frailty is gamma with mean 1 and variance `skill_variance`, and obstacle g counts as standing
    at g × spacing. Without `ramp` and `skill_variance`, risk is constant. Parameters may be arrays
    with a last axis of 1.
    """

    scale: Floats
    ramp: Floats | None = None
    skill_variance: Floats | None = None

    def log_survival(self, distance: Floats) -> Floats:
        if self.ramp is None or self.skill_variance is None:
            return -distance / self.scale
        variance = np.maximum(self.skill_variance, 1e-100)
        return -np.log1p(variance * (distance / self.scale) ** self.ramp) / variance

    def log_death(self, obstacle: Floats, spacing: float) -> Floats:
        """The log of the chance that this obstacle, counted from 1, is the fatal one."""
        before = (obstacle - 1) * spacing
        if self.ramp is None or self.skill_variance is None:
            return np.log(-np.expm1(-spacing / self.scale)) - before / self.scale
        # The hazard added by one obstacle among billions would be lost in a plain difference.
        variance = np.maximum(self.skill_variance, 1e-100)
        total = np.exp(self.ramp * (np.log(obstacle * spacing) - np.log(self.scale)))
        shrink = self.ramp * np.log1p(-1 / obstacle)
        earlier, added = variance * total * np.exp(shrink), -variance * total * np.expm1(shrink)
        hazard = np.log1p(added / (1 + earlier)) / variance
        return np.log(-np.expm1(-hazard)) - np.log1p(earlier) / variance
