"""Array types and conventions that all the statistics share."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# The probabilities behind `estimate`, `lower` and `upper`, in that order.
LEVELS = np.array([0.5, 0.025, 0.975])
Z_95 = 1.959963984540054
DEVIATES = np.array([0, -Z_95, Z_95])  # the normal quantiles at LEVELS


@dataclass(frozen=True)
class Interval:
    """An estimate with its central 95% interval."""

    estimate: float
    lower: float
    upper: float


def stream(seed: int, *names: str) -> np.random.Generator:
    """Random numbers of their own for one named task, so that no result depends on job order."""
    digest = hashlib.sha256("\0".join(names).encode()).digest()
    return np.random.default_rng([seed, int.from_bytes(digest[:16])])


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The different keys in order, and each one's place among them. None may be negative."""
    if keys.max(initial=0) >= 8 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys) > 0  # which spares the sort
    return np.flatnonzero(present), (present.cumsum() - 1)[keys]


def changes(*keys: NDArray[Any]) -> Bools:
    """Whether any of the keys differs from the row before, as all do in the first."""
    return np.append(True, np.any([key[1:] != key[:-1] for key in keys], axis=0))[: len(keys[0])]


def demeaned(values: NDArray[Any], group: Ints) -> Floats:
    return values - (np.bincount(group, values) / np.bincount(group).clip(1))[group]
