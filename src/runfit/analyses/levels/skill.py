"""A logistic model with an effect per level and a normal skill per player: Rasch's model.

It is fitted by marginal maximum likelihood, with adaptive Gauss-Hermite quadrature. Players who
leave after failing are missing at random, so the likelihood needs no term for leaving.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from runfit.arrays import Floats, Ints

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_VISITS_IN_CACHE = 2**14
_MOST_BLOCKS = 128
_MOST_STEPS = 100
_LOG_SD = (np.log(0.01), np.log(5))


@dataclass
class Records:
    """Some players' visits, each a player's tries at one level, and the modes of their skills."""

    level: Ints  # these three in the smallest types that hold them
    made: Ints
    tries: Ints
    sizes: Ints  # visits per player
    skill: Floats

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.sizes.cumsum() - self.sizes, axis=-1)

    def spread(self, values: Floats) -> Floats:
        return np.repeat(values, self.sizes, axis=-1)


@dataclass(frozen=True)
class Fit:
    ease: Floats  # each level's log odds of a pass by the median player
    variance: Floats
    own_variance: Floats  # without the error that neighbouring levels share
    sd: float
    visitors: Floats


@dataclass(frozen=True)
class Posterior:
    chance: Floats  # of a pass, per visit
    residual: Floats  # per visit
    information: Floats  # per visit
    variance: Floats  # of skill, per player, in the normal approximation
    skills: Floats  # nodes × players
    weights: Floats


def split_records(visits: pl.DataFrame) -> list[Records]:
    sizes = visits["player"].rle().struct.field("len").to_numpy().astype(np.int64)
    ends = sizes.cumsum()
    cuts = np.flatnonzero(np.diff(ends // _VISITS_IN_CACHE)) + 1
    parts = [
        [part.astype(np.min_scalar_type(part.max())) for part in np.split(column, ends[cuts - 1])]
        for column in map(np.asarray, visits["level", "made", "tries"])
    ]
    return [
        Records(level, made, tries, sizes, np.zeros(len(sizes)))
        for level, made, tries, sizes in zip(*parts, np.split(sizes, cuts), strict=True)
    ]


def posterior(records: Records, ease: Floats, sd: float, visitors: Floats) -> Posterior:
    """Each player's skill given their record. Moves `records.skill` to its mode."""
    # Half a pass and half a failure keep a level that all passed finite, as in Firth (1993). They
    # are shared among its players: at a fixed skill, those of many levels would shift the scale.
    level = records.level.astype(np.intp)
    added, against = 1 / visitors[level], np.exp(-ease)[level]
    made, tries = records.made + added / 2, records.tries + added
    for _ in range(_MOST_STEPS):
        chance = 1 / (1 + against * records.spread(np.exp(-records.skill)))
        precision = records.total(tries * chance * (1 - chance)) + sd**-2
        step = (records.total(made - tries * chance) - records.skill / sd**2) / precision
        records.skill += step.clip(-1, 1)
        if (step**2 * precision).max() < 0.01:
            break
    skills = records.skill + _NODES[:, None] / np.sqrt(precision)
    chances = 1 / (1 + against * records.spread(np.exp(-skills)))
    log = records.total(tries * np.log(chances)) - skills * records.total(tries - made)
    log += (_NODES[:, None] ** 2 - (skills / sd) ** 2) / 2
    weights = _WEIGHTS[:, None] * np.exp(log - log.max(axis=0))
    weights /= weights.sum(axis=0)
    weighted = records.spread(weights) * chances
    chance = weighted.sum(axis=0)
    information = tries * (chance - np.einsum("qv,qv->v", weighted, chances))
    variance = 1 / (records.total(information) + sd**-2)
    return Posterior(chance, made - tries * chance, information, variance, skills, weights)


def fit_skill(everyone: list[Records], ease: Floats, visitors: Floats) -> Fit:
    """Newton's method from a first guess at `ease`, with Louis's (1982) information.

    The information between levels is kept for blocks of neighbours, which up to _MOST_BLOCKS levels
    are the levels themselves. That leaves the estimates exact, and time and memory linear.
    """
    levels, log_sd = len(ease), 0.0
    blocks = min(levels, _MOST_BLOCKS)
    block = np.arange(levels) * blocks // levels
    for _ in range(_MOST_STEPS):
        sd = np.exp(log_sd)
        parts = (_derivatives(records, ease, sd, visitors, block) for records in everyone)
        by_level, shared, for_sd = next(parts)
        for part in parts:
            by_level, shared, for_sd = by_level + part[0], shared + part[1], for_sd + part[2]
        score, complete, observed, squares, cross = by_level
        sd_score, sd_observed, sd_expected = for_sd

        totals = np.bincount(block, complete)
        between = np.linalg.inv(np.diag(totals) - shared)
        step, drag = (
            each / complete + ((between - np.diag(1 / totals)) @ np.bincount(block, each))[block]
            for each in (score, cross)
        )
        # Away from the maximum the profile in sd need not be concave.
        curvature = max(sd_observed - cross @ drag, sd_expected / 4)
        sd_step = np.clip((sd_score - cross @ step) / curvature, -0.7, 0.7)
        sd_step = np.clip(log_sd + sd_step, *_LOG_SD) - log_sd
        step -= drag * sd_step
        ease, log_sd = ease + step.clip(-1, 1), log_sd + sd_step
        if max((step**2 * observed).max(), sd_step**2 * curvature) < 0.01:
            break
    within = 1 / observed - 1 / np.bincount(block, observed)[block]
    variance = within + between.diagonal()[block] + drag**2 / curvature
    # Where players' records at a level vary more than the model allows, theirs is the variance.
    excess = np.maximum(squares / observed - 1, 0) / observed
    return Fit(ease, variance + excess, 1 / observed + excess, float(np.exp(log_sd)), visitors)


def _derivatives(
    records: Records, ease: Floats, sd: float, visitors: Floats, block: Ints
) -> tuple[Floats, Floats, Floats]:
    """Terms of the score and information: by level, between blocks, and for log sd."""
    given = posterior(records, ease, sd, visitors)
    level, residual, information = records.level.astype(np.intp), given.residual, given.information
    squared = (given.skills / sd) ** 2
    mean = (given.weights * squared).sum(axis=0)
    deviations = given.weights * (squared - mean)
    loading = information * records.spread(np.sqrt(given.variance))
    cross = information * records.spread((deviations * given.skills).sum(axis=0))
    terms = (residual, information, information - loading**2, residual**2, cross)

    players, blocks = len(records.sizes), block[-1] + 1
    place = np.repeat(np.arange(players) * blocks, records.sizes) + block[level]
    loadings = np.bincount(place, loading, players * blocks).astype(float, copy=False)
    loadings = loadings.reshape(players, blocks)
    for_sd = (
        (mean - 1).sum(),
        2 * mean.sum() - (deviations * squared).sum(),
        2 * ((1 - given.variance / sd**2) ** 2).sum(),
    )
    by_level = [np.bincount(level, term, len(ease)) for term in terms]
    return np.array(by_level), loadings.T @ loadings, np.array(for_sd)
