"""Pseudo-observations (Andersen, Klein and Rosthøj, 2003), by the infinitesimal jackknife.

They stand in for what censored runs would have come to, so that least squares can take no notice of
censoring. Their mean is the Kaplan-Meier one, and without censoring they are the values themselves.
"""

import numpy as np

from runfit.arrays import Bools, Floats, Ints
from runfit.inference.survival import at_risk, product_limits


def pseudo_observations(
    values: Floats, score: Floats, censored: Bools, stratum: Ints | None = None
) -> Floats:
    """`values` (runs × quantities) are known where a run ended. The highest runs count as ended.

    Each `stratum` has its own chance of censoring, as in Rubin and van der Laan's (2007) doubly
    robust transformation.
    """
    if not censored.any():
        return values
    scores, place = np.unique(score, return_inverse=True)
    ended = ~censored | (score == scores[-1])
    weight = _weights(place, ended)
    counted = np.column_stack([values, np.ones(len(score))]) * (ended * weight[place])[:, None]
    sums = np.array([np.bincount(place, column) for column in counted.T])
    beyond = at_risk(sums)[:, 1:]
    # What a run that passes each score comes to, on average.
    outlook = np.pad(beyond[:-1] / beyond[-1], ((0, 0), (0, 1))).T
    filled = np.where(ended[:, None], values, outlook[place])
    stratum = np.zeros_like(place) if stratum is None else stratum
    for runs in (stratum == each for each in np.unique(stratum)):
        places, own = np.unique(place[runs], return_inverse=True)
        weight = _weights(own, ended[runs])
        owed = outlook[places] * np.diff(weight, append=weight[-1])[:, None]
        filled[runs] = weight[own, None] * filled[runs] - (owed.cumsum(axis=0) - owed)[own]
    return filled


def _weights(place: Ints, ended: Bools) -> Floats:
    """One over the chance not to have been censored before each place."""
    endings, stops = (np.bincount(place, which).astype(int) for which in (ended, ~ended))
    return 1 / product_limits(endings, stops)[1][:-1]
