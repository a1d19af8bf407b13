"""Allowing for many tests."""

import numpy as np

from runfit.arrays import Floats


def holm(p_values: Floats) -> Floats:
    """Holm's adjusted p-values, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
