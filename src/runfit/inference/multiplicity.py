"""Allowing for many tests."""

import numpy as np

from runfit.arrays import Floats


def holm(p_values: Floats) -> Floats:
    """Holm's adjusted p-values, in the order given. NaN is no test, and stays NaN."""
    order = np.argsort(p_values, kind="stable")[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
