"""How much spread a sample may lack, because it has not yet met the rare high runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runfit.arrays import Floats
from runfit.inference.tally import Tally

_TOP = 0.2
# At 0.5 the variance is infinite, and no allowance would do.
_HEAVIEST = 0.42
_TOO_HEAVY = 0.3
# One sample in 40 has no run among the top 3.7 / n of its population.
_MISSED_RUNS = np.log(40)


@dataclass(frozen=True)
class TailShape:
    """A generalized Pareto shape and its standard error."""

    estimate: float
    error: float

    @classmethod
    def of(cls, tallies: Sequence[Tally], means: Floats, effect: float) -> "TailShape":
        """From the L-moments of the top fifth of all runs, each over its group's mean."""
        relative = [t.values / (mean or 1) for t, mean in zip(tallies, means, strict=True)]
        values, index = np.unique(np.concatenate(relative), return_inverse=True)
        counts = np.bincount(index, np.concatenate([tally.counts for tally in tallies]))
        first = int(np.searchsorted(np.cumsum(counts), (1 - _TOP) * counts.sum())) + 1
        runs = counts[first:].sum()
        if len(values) - first < 3:
            return cls(0.0, np.sqrt(effect / max(_TOP * counts.sum(), 1)))
        # Halfway, since rounded scores stand for those on both sides of them.
        excess, counts = values[first:] - values[first - 1 : first + 1].mean(), counts[first:]
        rank = (2 * np.cumsum(counts) - counts - runs) / (runs - 1)
        return cls(float(2 - counts @ excess / (counts @ (rank * excess))), np.sqrt(effect / runs))

    @property
    def too_heavy(self) -> bool:
        """Whether the variance may well be infinite."""
        return self.estimate - self.error > _TOO_HEAVY

    def allowance(self, runs: float) -> float:
        """What to add to the upper end of a log sd that assumes an exponential tail.

        A sample without high runs also looks lighter than it is, so this takes the heaviest shape
        that the runs allow.
        """
        shape = min(self.estimate + 2 * self.error, _HEAVIEST)
        top, light = min(_MISSED_RUNS / runs, _TOP), 1e-3
        return 0.5 * float(np.log(_kept(light, top) / _kept(max(shape, light), top)))


def _kept(shape: float, top: float) -> float:
    """The share of a generalized Pareto's variance left when its `top` share of runs is capped."""
    scale = top**-shape
    above_mean = (scale - 1) / shape - 1 / (1 - shape)
    return float(1 - 2 * top * scale * (1 - shape) * (above_mean * (1 - 2 * shape) + scale))
