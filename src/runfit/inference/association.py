"""Whether groups differ in their shares of some categories, such as causes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, kl_div

from runfit.arrays import Floats, Ints
from runfit.inference.panel import DesignEffects, student_p_value

# With this many runs expected in every cell, Pearson's statistic follows its limit.
_DENSE_COUNT = 10
_FEWEST_RUNS = 5
_FIRST_TABLES = 199
_MOST_PERMUTED_CAUSES = 20
_MOST_PERMUTED_CELLS = 400


@dataclass(frozen=True)
class IndependenceTest:
    statistic: float
    p_value: float
    samples: int  # 0 when the table is dense enough for the chi-squared distribution


def independence_test(
    counts: Ints, samples: int, rng: np.random.Generator
) -> IndependenceTest | None:
    """Pearson's test of independent runs, groups × categories; None without two of each.

    A sparse table is compared with random tables of the same margins. Its small groups and rare
    categories are pooled first, which looks at the margins alone and so keeps the test exact.
    """
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return None
    if _expected(counts).min() < _DENSE_COUNT:
        common = np.count_nonzero(counts.sum(axis=0) >= _FEWEST_RUNS)
        counts = _pool_rows(counts.T, int(np.clip(common + 1, 2, _MOST_PERMUTED_CAUSES))).T
    if _expected(counts).min() < _DENSE_COUNT:
        counts = _pool_rows(counts, _MOST_PERMUTED_CELLS // counts.shape[1])
    expected = _expected(counts)
    statistic = float(((counts - expected) ** 2 / expected).sum())
    if expected.min() >= _DENSE_COUNT:
        degrees = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        return IndependenceTest(statistic, float(chdtrc(degrees, statistic)), 0)
    # As in Besag and Clifford's (1991) test, a large p-value needs few tables.
    for tables in (min(samples, _FIRST_TABLES), samples):
        reached = int(np.sum(_permuted_statistics(counts, tables, rng) >= statistic * (1 - 1e-9)))
        if reached > tables / 5:
            break
    return IndependenceTest(statistic, (1 + reached) / (1 + tables), tables)


def _expected(counts: Ints) -> Floats:
    return np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())


def _pool_rows(counts: Ints, most: int) -> Ints:
    if len(counts) <= most:
        return counts
    ranked = counts[np.argsort(-counts.sum(axis=1), kind="stable")]
    return np.vstack([ranked[: most - 1], ranked[most - 1 :].sum(axis=0)])


def _permuted_statistics(counts: Ints, samples: int, rng: np.random.Generator) -> Floats:
    """Deal random tables cell by cell, so that the cost does not grow with the runs."""
    undealt = np.repeat(counts.sum(axis=0)[:, None], samples, axis=1)
    statistics = np.zeros(samples)
    for size, expected in zip(counts.sum(axis=1), _expected(counts), strict=True):
        wanted, later = np.full(samples, size), undealt.sum(axis=0)
        for pile, mean in zip(undealt, expected, strict=True):
            later -= pile
            dealt = rng.hypergeometric(pile, later, wanted)
            pile -= dealt
            wanted -= dealt
            statistics += (dealt - mean) ** 2 / mean
    return statistics


def share_p_values(counts: Ints, runs: Ints, design: DesignEffects) -> Floats:
    """Two-sided, for each group's share against the others'; NaN where a margin is too small.

    `counts` is groups × categories, of each group's `runs`. The likelihood-ratio test with Yates's
    correction is close to Fisher's exact test. Rao and Scott's (1981) divides its counts by their
    design effects.
    """
    total, n = counts.sum(axis=0), runs[:, None]
    rest = np.maximum(n.sum() - n, 1)
    effect = design.of_rest(runs)
    sizes = np.array([n / design.effect, rest / effect])
    hits = np.array([counts / design.effect, (total - counts) / effect])
    expected = sizes * hits.sum(axis=0) / sizes.sum(axis=0)
    hits -= np.clip(hits - expected, -0.5, 0.5)
    misses = np.maximum([sizes - hits, sizes - expected], 0)
    deviance = 2 * (kl_div(hits, expected) + kl_div(*misses)).sum(axis=0)
    margin = np.minimum(np.minimum(n, rest), np.minimum(total, n.sum() - total))
    testable = (margin >= _FEWEST_RUNS) & ~design.one_player[:, None]
    return np.where(testable, student_p_value(np.sqrt(deviance.clip(0)), design.freedom), np.nan)
