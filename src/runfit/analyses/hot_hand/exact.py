"""What follows k hits or k misses in one shuffled session, exactly.

A shuffle alternates runs of hits and of misses. Given the numbers of runs and the last attempt,
the two sides are independent, and each is a uniform split of its attempts among its runs. So all
that is needed is, for one side, the distribution of the share of its transitions that extend a run.
The difference between the two shares of hits is the sum of the two sides' shares, less 1.
"""

from functools import cache

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from runfit.arrays import Floats, Ints

MOST_ATTEMPTS = 128  # the tables grow with the fourth power of a session's length
TIE = 1e-12  # differences this close are equal but for rounding
_FEW = 8  # beyond this many differences, it pays to tabulate every pair of shares

_COUNTS = np.arange(MOST_ATTEMPTS + 2)
_GAPS = np.subtract.outer(_COUNTS, _COUNTS)
_CHOOSE = np.exp(gammaln(_COUNTS + 1)[:, None] - gammaln(_COUNTS + 1) - gammaln(_GAPS + 1))
# The ways to split a total among runs that each get at least 1: total × runs.
_SPLITS = np.zeros_like(_CHOOSE)
_SPLITS[0, 0], _SPLITS[1:, 1:] = 1, _CHOOSE[:-1, :-1]


def _cells(total: int, k: int) -> tuple[Ints, Floats, Floats, Floats]:
    """One side's arrangements that have a share: runs, that share, and the ways.

    The ways are counted twice: for a session that ends on the other side, and on this one.
    """
    runs = long = np.arange(1, total + 1)
    left, ways = total - runs, np.ones(total)
    for _ in range(k - 1):
        # Take one attempt from every run, and choose the runs that still have some.
        options = np.minimum(long, left)
        parent = np.repeat(np.arange(len(runs)), options)
        longer = np.arange(len(parent)) - (np.cumsum(options) - options)[parent] + 1
        ways = ways[parent] * _CHOOSE[long[parent], longer]
        runs, left, long = runs[parent], left[parent] - longer, longer
    ways = ways * _SPLITS[left + long, long]
    # A long run that ends the session has one transition fewer.
    ends_long = ways * long / runs * (left + long > 1)
    return (
        np.tile(runs, 2),
        np.append(left / (left + long), left / np.maximum(left + long - 1, 1)),
        np.append(ways, np.zeros_like(ways)),
        np.append(ways * (1 - long / runs), ends_long),
    )


@cache
def _side_moments(total: int, k: int) -> Floats:
    """Ways times the share's powers 0 and 1: powers × ending × runs."""
    runs, share, *endings = _cells(total, k)
    size = len(_COUNTS)
    return np.array([[np.bincount(runs, ways * at, size) for ways in endings] for at in (1, share)])


def _partners(side: Floats) -> Floats:
    """Rearrange one side's table, ending × runs last, by the other side's ending and runs.

    The side that ends the session has as many runs as the other, or one more.
    """
    other_ends, own_end = side[..., 0, :], side[..., 1, :]
    return np.stack(
        [own_end + np.roll(own_end, -1, axis=-1), other_ends + np.roll(other_ends, 1, axis=-1)],
        axis=-2,
    )


@cache
def _sums(attempts: int, k: int) -> Floats:
    """Over all sequences with both shares, their sum's powers 0 and 1: powers × hits."""
    sides = np.array([_side_moments(total, k) for total in range(attempts + 1)])
    cross = np.einsum("hier,hjer->ijh", sides, _partners(sides[::-1]))
    return np.array([cross[0, 0], cross[1, 0] + cross[0, 1]])


def _sequence_chances(attempts: int, chance: Floats | float) -> Floats:
    hits, hit = np.arange(attempts + 1), np.asarray(chance)[..., None]
    return np.exp(xlogy(hits, hit) + xlog1py(attempts - hits, -hit))


def difference_bias(attempts: int, k: int, chance: Floats) -> Floats:
    """The expected difference for independent attempts, where it exists (Miller and Sanjurjo)."""
    exists, shares = _sums(attempts, k) @ _sequence_chances(attempts, chance).T
    return shares / exists - 1


def _by_share(total: int, k: int, most_runs: int) -> tuple[Floats, Floats]:
    """One side's distinct shares, ascending, and their ways: shares × ending × runs."""
    runs, share, *endings = _cells(total, k)
    possible = runs <= most_runs
    values, rank = np.unique(share[possible], return_inverse=True)
    width = most_runs + 2
    cell = rank * width + runs[possible]
    ways = [np.bincount(cell, each[possible], len(values) * width) for each in endings]
    return values, np.stack([each.reshape(-1, width) for each in ways], axis=1)


def exact_test(hits: int, misses: int, k: int, differences: Floats) -> Floats:
    """One-sided p-values of sessions with these counts, over the shuffles with both shares."""
    most_runs = min(hits, misses) + 1
    hot_shares, hot = _by_share(hits, k, most_runs)
    cold_shares, cold = _by_share(misses, k, most_runs)
    at_least = _partners(np.concatenate([cold, np.zeros_like(cold[:1])])[::-1].cumsum(axis=0)[::-1])
    distinct, case = np.unique(differences, return_inverse=True)
    needed = np.searchsorted(cold_shares, 1 + distinct[:, None] - TIE - hot_shares)
    if len(distinct) > _FEW:
        pairs = np.tensordot(at_least, hot, axes=([1, 2], [1, 2]))
        reaching = pairs[needed, np.arange(len(hot))].sum(axis=1)
    else:
        reaching = np.einsum("dser,ser->d", at_least[needed], hot)
    return np.minimum(reaching / _sums(hits + misses, k)[0, hits], 1)[case]
