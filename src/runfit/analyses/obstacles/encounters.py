"""Causes under the obstacle process: whether they ignore the score, and how deadly each is."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from runfit.analyses.frames import INTERVAL, Row, codes
from runfit.analyses.obstacles.checks import FEWEST_DEATHS, cross_causes
from runfit.analyses.obstacles.estimates import encounter_chances
from runfit.arrays import Interval
from runfit.inference.association import independence_test
from runfit.inference.shares import Shares, dirichlet_shares, share_design_effects
from runfit.ingest.cells import fold
from runfit.labels import MISSING
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies, label_column, panel_of

_PERMUTATIONS = 1_999

INDEPENDENCE = {
    "deaths": int,
    "statistic": float,
    "p_value": float,
    "samples": int,
    "status": str,
    "reason": str,
}
ENCOUNTERS = {
    "cause": str,
    "deaths": int,
    "frequency": float,
    **INTERVAL,
    **dict.fromkeys(("relative", "relative_lower", "relative_upper"), float),
    "status": str,
    "reason": str,
}


def independence(tallies: ScoreTallies, rng: np.random.Generator) -> list[Row]:
    """The test that the cause of a death is independent of its score, on one death per player."""
    if tallies.cause is None:
        return []
    deaths = _deaths(tallies)
    if tallies.has_players and tallies.panel().players > 1:
        sample = _sampled_deaths(tallies, tallies.cause)
        deaths = (
            sample[rng.permutation(sample.height)]
            .unique("player", keep="first", maintain_order=True)
            .with_columns(deaths=pl.lit(1, pl.Int64))
        )
    total = int(deaths["deaths"].sum())
    if total < FEWEST_DEATHS:
        whose = ", each of a different player" if tallies.has_players else ""
        reason = f"it takes at least {FEWEST_DEATHS} deaths with a cause{whose}"
        return [(total, None, None, None, "skipped", reason)]
    cause = codes(deaths["cause"], deaths["cause"].unique().sort())
    counts = cross_causes(deaths["score"].to_numpy(), cause, deaths["deaths"].to_numpy())
    test = independence_test(counts, _PERMUTATIONS, rng)
    if test is None:
        return [(total, None, None, None, "skipped", "nearly all deaths share a cause or a score")]
    return [(total, test.statistic, test.p_value, test.samples, "ok", None)]


def encounters(
    tallies: ScoreTallies, frequencies: Mapping[str, float], fitted: Tables, level: float
) -> Iterator[Row]:
    """Per obstacle, the chance of dying at one encounter, and its ratio to the average obstacle's.

    Frequencies that add up to less than 1 are shares, and leave the rest to other obstacles.
    """
    died = dict(_deaths(tallies).group_by("cause").agg(pl.col("deaths").sum()).iter_rows())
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

    sample = _sampled_deaths(tallies, tallies.cause)
    category = codes(sample["cause"], pl.Series(causes))
    shares = dirichlet_shares(
        counts, share_design_effects(panel_of(sample), category, len(causes))[0]
    )
    # Among hundreds of causes, the median share of one that never killed underflows.
    ratios = Shares(
        np.maximum(shares.estimate, 1e-100) / share, shares.lower / share, shares.upper / share
    )

    overall = (
        fitted["obstacles"].filter(model="constant", quantity="death_chance").drop_nulls("estimate")
    )
    chances = np.full((3, len(causes)), np.nan)
    status, reason = "undetermined", "the data do not determine the death chance per obstacle"
    if overall.height:
        chances = encounter_chances(Interval(*overall.select(*INTERVAL).row(0)), ratios)
        status, reason = overall.select("status", "reason").row(0)
    if (fitted["cause_independence"]["p_value"] <= level).any():
        status, reason = "unreliable", "the mix of causes changes with the score"
    elif np.isnan(share).any() and np.nansum(share) > 1 - 1e-9:
        status, reason = "unreliable", "the frequencies leave out some causes of death"
    elif (chances[1] > 1).any():
        status, reason = (
            "unreliable",
            "an obstacle kills more often than the frequencies let it appear",
        )

    for at, cause in enumerate(causes):
        relative = ratios.estimate[at], ratios.lower[at], ratios.upper[at]
        verdict = (status, reason) if cause in given else ("skipped", "it has no frequency")
        yield cause, counts[at], share[at], *np.minimum(chances[:, at], 1), *relative, *verdict


def _deaths(tallies: ScoreTallies) -> pl.DataFrame:
    """cause, score, deaths. A death without a cause says nothing about any obstacle."""
    return (
        tallies.counts.filter(pl.col("grouping").eq_missing(tallies.cause))
        .select("score", cause="group", deaths=pl.col("runs") - pl.col("censored") - pl.col("won"))
        .filter(pl.col("deaths") > 0, pl.col("cause") != MISSING)
    )


def _sampled_deaths(tallies: ScoreTallies, cause: str) -> pl.DataFrame:
    runs = tallies.sample.with_columns(cause=label_column(cause))
    return runs.filter(~pl.col("censored"), ~pl.col("won"), pl.col("cause") != MISSING)
