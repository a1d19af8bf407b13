"""Calibration of the pooled model, its claims, and the design effect of repeat players."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import gammaincinv, ndtr, ndtri

from runfit.analyses.groups.pooled import fit_pooled
from runfit.arrays import LEVELS, Z_95, stream
from runfit.inference.panel import Panel
from runfit.tallies.reduce import tally_scores
from runfit.verdicts import CLAIM_LEVEL

REPLICATES = 1_000

# The runs per cause of death in Canabalt, with the smallest raised to 2.
SIZES = (2, 4, 7, 13, 14, 17, 19, 21, 22, 37, 40, 86, 243, 684)
SMALL = 20
COVERAGE = (0.92, 0.98)


# Scores as functions of a normal variable, through which a player's runs can be correlated.
def gamma(z):
    return gammaincinv(1.8, ndtr(z))


def dagum(z):
    """As fitted to Canabalt."""
    return np.expm1(-np.log(ndtr(z)) / 0.57) ** (-1 / 2.84)


def lognormal(z):
    return np.exp(2 * z)


def roguelike(z):
    """Like NetHack: 8% zeros, and 2% wins that hold most of the points."""
    return np.where(z > 2.05, 1000 * z, np.exp(1.9 * z)) * (z > -1.4)


@dataclass(frozen=True)
class Case:
    name: str
    scores: Callable[[np.ndarray], np.ndarray]
    sizes: tuple[int, ...] = SIZES
    players: str | None = None  # "across" groups, or "within" one each
    spread: float = 0.3  # of the groups' log levels
    heavy: bool = False

    @cached_property
    def truth(self) -> dict[str, float]:
        z = np.linspace(-8, 8, 40_001)
        weight, score = np.exp(-(z**2) / 2), self.scores(z)
        mean = np.average(score, weights=weight)
        sd = np.sqrt(np.average((score - mean) ** 2, weights=weight))
        median, p90 = self.scores(ndtri([LEVELS[0], 0.9]))
        return {"mean": mean, "sd": sd, "median": median, "p90": p90}

    def simulate(self, rng: np.random.Generator) -> tuple[dict[str, pl.DataFrame], np.ndarray]:
        """The pooled model's tables, and each group's true level."""
        group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        level = 1000 * np.exp(self.spread * rng.normal(size=len(self.sizes)))
        z, columns = rng.normal(size=len(group)), {}
        if self.players:
            player = busy_players(len(group), rng)
            player = rng.permutation(player) if self.players == "across" else player
            z = np.sqrt(0.6) * z + np.sqrt(0.4) * rng.normal(size=len(group))[player]
            columns = {"player": player.astype(str)}
        rows = pl.LazyFrame(
            {"score": level[group] * self.scores(z), "g": [f"{j:03}" for j in group], **columns}
        ).with_columns(file=pl.lit("simulated"), line=pl.int_range(pl.len()))
        seed = int(rng.integers(2**31))
        tallies = tally_scores(rows, groups=["g"], cause=None, seed=seed)
        return fit_pooled(tallies, grouping="g", seed=seed, draws=2_000), level


def busy_players(n: int, rng: np.random.Generator) -> np.ndarray:
    """The players of `n` runs in a row: most have one or two, and a few have dozens."""
    played = np.ceil(np.exp(1.2 * rng.normal(size=n)).clip(max=50)).astype(int)
    return np.repeat(np.arange(n), played)[:n]


CASES = (
    Case("gamma", gamma),
    Case("Dagum", dagum),
    Case("repeat players across groups", gamma, players="across"),
    Case("repeat players within groups", gamma, players="within"),
    Case("three groups, Dagum", dagum, sizes=(12, 189, 735)),
    Case("mostly one to six runs", gamma, sizes=(1, 2, 3, 6) * 7 + (25, 40)),
    Case("lognormal, σ = 2", lognormal, heavy=True),
    Case("roguelike", roguelike, heavy=True),
)
NO_DIFFERENCE = (
    Case("Dagum, 66 pairs", dagum, sizes=SIZES[2:], spread=0),
    Case("repeat players within groups", dagum, players="within", spread=0),
    Case("lognormal, 3 groups, repeat players", lognormal, (60, 189, 400), "within", spread=0),
)


def coverage(case: Case, replicates: int, seed: int) -> Iterator[tuple[str, float, float, float]]:
    rng, fits, ratios = stream(seed, "groups", case.name), [], []
    for _ in range(replicates):
        tables, level = case.simulate(rng)
        index = pl.col("group").cast(pl.Int64)
        fits.append(
            tables["groups"]
            .filter(pl.col("quantity").is_in(case.truth))
            .with_columns(
                truth=pl.lit(pl.Series(level)).gather(index)
                * pl.col("quantity").replace_strict(case.truth),
                raw=pl.lit(tables["group_runs"]["mean"]).gather(index),
            )
        )
        totals = level * case.sizes
        rest = (totals.sum() - totals) / np.maximum(sum(case.sizes) - np.array(case.sizes), 1)
        pairs = (level[:, None] / level)[np.triu_indices(len(level), 1)]
        contrasts = tables["contrasts"]
        ratios.append(contrasts.with_columns(truth=level / rest if len(level) > 12 else pairs))

    covered = pl.col("truth").is_between("lower", "upper")
    rows, marked = pl.concat(fits), pl.col("status") == "unreliable"
    small = pl.col("n") < SMALL
    for quantity in case.truth:
        for size, chosen in (("small", small), ("large", ~small)):
            part = rows.filter(chosen, quantity=quantity)
            if case.heavy and quantity in ("mean", "sd"):
                share = part.select((covered | marked).mean()).item()
                yield f"{quantity} covered or marked, {size} groups", share, COVERAGE[0], 1
            else:
                share = part.select(covered.mean()).item()
                yield f"{quantity} covered, {size} groups", share, *COVERAGE
    if not case.heavy:
        means = rows.filter(quantity="mean")
        error = means.select(((pl.col("estimate", "raw") - pl.col("truth")) ** 2).sum())
        yield "squared error over that of raw means", error[0, 0] / error[0, 1], 0, 1
        yield "means marked unreliable", means.select(marked.mean()).item(), 0, 0.05
        yield "ratio of means covered", pl.concat(ratios).select(covered.mean()).item(), *COVERAGE


def false_claims(case: Case, replicates: int, seed: int) -> float:
    rng = stream(seed, "claims", case.name)
    least = [case.simulate(rng)[0]["contrasts"]["p_adjusted"].min() for _ in range(replicates)]
    return float(np.mean(np.array(least) <= CLAIM_LEVEL))


def design_effect_coverage(n: int, correlation: float, replicates: int, seed: int) -> float:
    """Of a plain mean of gamma scores, widened by `Panel.design_effect`."""
    rng, covered = stream(seed, "design effect", str(n)), []
    for _ in range(replicates):
        player = busy_players(n, rng)
        skill, luck = rng.normal(size=(2, n))
        score = gamma(np.sqrt(correlation) * skill[player] + np.sqrt(1 - correlation) * luck)
        never = np.zeros(n, dtype=bool)
        effect = Panel(score, never, never, player, np.ones(n)).design_effect(score)
        covered.append(abs(score.mean() - 1.8) < Z_95 * np.sqrt(effect * score.var(ddof=1) / n))
    return float(np.mean(covered))


def study(replicates: int, seed: int) -> list[dict]:
    rows = [
        (case.name, *result, replicates)
        for case in CASES
        for result in coverage(case, replicates, seed)
    ]
    for case in NO_DIFFERENCE:
        share = false_claims(case, replicates, seed)
        rows.append((case.name, "claims a difference", share, 0, CLAIM_LEVEL, replicates))
    for n in (100, 900):
        for correlation in (0.0, 0.4):
            share = design_effect_coverage(n, correlation, 5 * replicates, seed)
            name = f"{n} runs, correlation {correlation} within players"
            rows.append((name, "plain mean covered", share, *COVERAGE, 5 * replicates))
    columns = ("case", "measure", "value", "low", "high", "replicates")
    return [dict(zip(columns, row, strict=True)) for row in rows]
