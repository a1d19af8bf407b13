"""Levels that are much harder than their neighbours."""

import numpy as np
import polars as pl
from scipy.special import expit, ndtr

from runfit.arrays import Z_95, Floats
from runfit.inference.multiplicity import holm
from runfit.verdicts import CLAIM_LEVEL

WALL = 1.5  # times the attempts per pass of the neighbours
_ODDS = 2  # and their odds of a pass, as a multiple of a wall's
_SIDE = 3  # levels
_SLOPE = 5  # levels that set the trend at either end of the game


def find_walls(ease: Floats, variance: Floats) -> pl.DataFrame:
    """`level_walls`, from each level's log odds of a pass.

    A level is set against the middle one of its neighbours on the harder side, so that no steady
    rise or step in difficulty makes a wall, and no wall hides another.
    """
    before, after = _preceding(ease, variance), _preceding(ease[::-1], variance[::-1])[:, ::-1]
    reference, its_variance = np.where(before[0] < after[0], before, after)
    rate, neighbours = expit(ease), expit(reference)
    log_ratio = np.log(neighbours / rate)
    error = np.sqrt((1 - rate) ** 2 * variance + (1 - neighbours) ** 2 * its_variance)
    p_value = np.nan_to_num(2 * ndtr(-np.abs(log_ratio) / error), nan=1)
    adjusted = holm(p_value)
    high = (log_ratio >= np.log(WALL)) & (reference - ease >= np.log(_ODDS))
    return pl.DataFrame(
        {
            "rate": rate,
            "neighbours": neighbours,
            "estimate": np.exp(log_ratio),
            "lower": np.exp(log_ratio - Z_95 * error),
            "upper": np.exp(np.minimum(log_ratio + Z_95 * error, 700)),
            "p_value": p_value,
            "p_adjusted": adjusted,
            "wall": high & (adjusted <= CLAIM_LEVEL),
        }
    )


def _preceding(ease: Floats, variance: Floats) -> Floats:
    """The ease and variance of the middle one of the levels before each.

    The first level has none, and gets the trend of the following ones, carried back.
    """
    places = (np.arange(len(ease))[:, None] - np.arange(1, _SIDE + 1)).clip(0)
    middle = np.take_along_axis(places, ease[places].argsort(axis=1), axis=1)[:, _SIDE // 2]
    found = np.array([ease[middle], variance[middle]])
    slope = np.median(np.diff(ease[1 : _SLOPE + 1]))
    following = np.arange(1, min(_SIDE + 1, len(ease)))
    # Carrying a trend on adds about the variance of two more levels.
    found[:, 0] = np.median(ease[following] - slope * following), 3 * variance[following].mean()
    return found
