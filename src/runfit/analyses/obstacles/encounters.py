"""Causes under the obstacle process: whether they ignore the score, and how deadly each is."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from runfit.analyses.obstacles.checks import FEWEST_DEATHS
from runfit.arrays import Floats, Ints
from runfit.inference.association import independence_test
from runfit.inference.shares import dirichlet_shares, share_design
from runfit.ingest.cells import fold
from runfit.labels import MISSING
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies, label_column, panel_of
from runfit.verdicts import CLAIM_LEVEL, Status

_PERMUTATIONS = 1_999

Row = tuple[object, ...]


def independence(tallies: ScoreTallies, rng: np.random.Generator) -> list[Row]:
    """The test that the cause of a death is independent of its score, on one run per player."""
    if tallies.cause is None or tallies.lower_is_better:
        return []
    deaths = _deaths(tallies.counts_of(tallies.cause, solo=tallies.overall(solo=True).n > 1))
    total, test = int(deaths["deaths"].sum()), None
    if total >= FEWEST_DEATHS:
        test = independence_test(_by_band_and_cause(deaths), _PERMUTATIONS, rng)
    if test is None:
        reason = "too few players died at different scores of different causes"
        return [(total, None, None, None, Status.SKIPPED, reason)]
    return [(total, test.statistic, test.p_value, test.samples, Status.OK, None)]


def _by_band_and_cause(rows: pl.DataFrame) -> Ints:
    """The bands of scores hold equal shares of all the deaths."""
    rows = rows.sort("score").select("score", pl.col("cause").rank("dense") - 1, "deaths")
    score, cause, deaths = (column.to_numpy() for column in rows)
    bands = int(np.clip(deaths.sum() // 25, 2, 8))
    tops = np.unique(
        score[deaths.cumsum().searchsorted(np.arange(1, bands + 1) * deaths.sum() / bands)]
    )
    counts = np.zeros((len(tops), cause.max() + 1), dtype=np.int64)
    np.add.at(counts, (np.searchsorted(tops, score), cause), deaths)
    return counts


def encounters(
    tallies: ScoreTallies, frequencies: Mapping[str, float], fitted: Tables
) -> Iterator[Row]:
    """Per obstacle, the chance of dying at one encounter, and its ratio to the average obstacle's.

    Frequencies that add up to less than 1 are shares, and leave the rest to other obstacles.
    """
    died = dict(
        _deaths(tallies.counts_of(tallies.cause)).drop("score").group_by("cause").sum().rows()
    )
    if tallies.cause is None or not died:
        return
    spelling = {fold(cause): cause for cause in sorted(died)}
    total = max(sum(frequencies.values()), 1.0)
    given: dict[str, float] = {}
    for name, frequency in frequencies.items():
        cause = name if name in died else spelling.get(fold(name), name)
        given[cause] = given.get(cause, 0.0) + frequency / total
    causes = sorted(died.keys() | given.keys(), key=lambda cause: (-died.get(cause, 0), cause))
    counts = np.array([died.get(cause, 0) for cause in causes])
    share = np.array([given.get(cause, np.nan) for cause in causes])

    label = pl.col(label_column(tallies.cause))
    sample = tallies.sample.filter(~pl.col("censored"), ~pl.col("won"), label != MISSING)
    category = sample.select(label.cast(pl.Enum(causes)).to_physical().cast(int)).to_numpy()[:, 0]
    shares = dirichlet_shares(
        counts, share_design(panel_of(sample), category, len(causes)).effect[0]
    )
    # Among hundreds of causes, the median share of one that never killed underflows.
    ratios = np.maximum([shares.estimate, shares.lower, shares.upper], 1e-100) / share

    overall = fitted["obstacles"].filter(model="constant", quantity="death_chance")
    chances = np.full((3, len(causes)), np.nan)
    status, reason = Status.UNDETERMINED, "the data do not determine the death chance per obstacle"
    if overall["estimate"].count():
        chances = _product(overall.select("estimate", "lower", "upper").to_numpy().T, ratios)
        status, reason = overall.select("status", "reason").row(0)
    if (fitted["cause_independence"]["p_value"] <= CLAIM_LEVEL).any():
        status, reason = Status.UNRELIABLE, "the mix of causes changes with the score"
    elif np.isnan(share).any() and np.nansum(share) > 1 - 1e-9:
        status, reason = Status.UNRELIABLE, "the frequencies leave out some causes of death"
    elif (chances[1] > 1).any():
        status, reason = Status.UNRELIABLE, "an obstacle kills more often than it appears"

    for at, cause in enumerate(causes):
        verdict = (status, reason) if cause in given else (Status.SKIPPED, "it has no frequency")
        yield cause, counts[at], share[at], *chances[:, at].clip(max=1), *ratios[:, at], *verdict


def _product(first: Floats, second: Floats) -> Floats:
    """Rows of estimates, lower and upper ends, from those of two independent factors."""
    margins = np.hypot(np.log(first / first[0]), np.log(second / second[0]))
    return first[0] * second[0] * np.exp(margins * [[0], [-1], [1]])


def _deaths(counts: pl.DataFrame) -> pl.DataFrame:
    """cause, score, deaths. A death without a cause says nothing about any obstacle."""
    deaths = pl.col("runs") - pl.col("censored") - pl.col("won")
    return counts.filter(deaths > 0, pl.col("group") != MISSING).select(
        "score", cause="group", deaths=deaths
    )
