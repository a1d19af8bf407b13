"""Pseudo-observations (Andersen, Klein and Rosthøj, 2003), by the infinitesimal jackknife.

They stand in for what censored runs would have come to, so that least squares can take no notice of
censoring. Their mean is the Kaplan-Meier one, and without censoring they are the values themselves.
"""

import numpy as np

from runfit.arrays import Bools, Floats
from runfit.inference.survival import at_risk, product_limits


def pseudo_observations(values: Floats, score: Floats, censored: Bools) -> Floats:
    """`values` (runs × quantities) are known where a run ended. The highest runs count as ended."""
    if not censored.any():
        return values
    scores, place = np.unique(score, return_inverse=True)
    ended = ~censored | (score == scores[-1])
    endings, stops = (np.bincount(place[which], minlength=len(scores)) for which in (ended, ~ended))
    weight = 1 / product_limits(endings, stops)[1]
    counted = np.column_stack([values, np.ones(len(score))]) * (ended * weight[place])[:, None]
    sums = np.array([np.bincount(place, column) for column in counted.T])
    beyond = at_risk(sums)[:, 1:]
    # What a run that passes each score comes to, on average.
    outlook = np.pad(beyond[:-1] / beyond[-1], ((0, 0), (0, 1))).T
    owed = outlook * np.diff(weight)[:, None]
    known = np.where(ended[:, None], values, outlook[place])
    return weight[place, None] * known - (owed.cumsum(axis=0) - owed)[place]
