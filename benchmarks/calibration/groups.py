"""Calibration of the pooled model and its ratios, on simulated and on resampled real scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import gammaincinv, ndtr, ndtri

from benchmarks.calibration.reports import tally_of
from runfit.analyses.groups.pooled import fit_pooled
from runfit.arrays import stream
from runfit.verdicts import CLAIM_LEVEL

REPLICATES = 1_000
REAL_DATA = Path(__file__).parents[3] / "shared/data"  # not part of the project, and optional

# The runs per cause of death in Canabalt, with the smallest raised to 2.
SIZES = (2, 4, 7, 13, 14, 17, 19, 21, 22, 37, 40, 86, 243, 684)
SMALL = 20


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
    players: str | None = None  # "across" groups, "within" one each, or "eight" in all
    spread: float = 0.3  # of the groups' log levels
    wins_from: float = np.inf  # on the scale of the normal variable

    @cached_property
    def truth(self) -> dict[str, float]:
        z = np.linspace(-8, 8, 40_001)
        weight, score = np.exp(-(z**2) / 2), self.scores(z)
        mean = np.average(score, weights=weight)
        sd = np.sqrt(np.average((score - mean) ** 2, weights=weight))
        median, p90 = self.scores(ndtri([0.5, 0.9]))
        return {"mean": mean, "sd": sd, "median": median, "p90": p90}

    def simulate(self, rng: np.random.Generator) -> tuple[dict[str, pl.DataFrame], np.ndarray]:
        """The pooled model's tables, and each group's true level."""
        runs, level = self.draw(rng)
        return fit_pooled(tally_of(**runs), grouping="g"), level

    def draw(self, rng: np.random.Generator) -> tuple[dict, np.ndarray]:
        group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        level = 1000 * np.exp(self.spread * rng.normal(size=len(self.sizes)))
        z, player = rng.normal(size=len(group)), None
        if self.players:
            player = np.arange(len(z)) % 8 if self.players == "eight" else busy_players(len(z), rng)
            player = player if self.players == "within" else rng.permutation(player)
            z = np.sqrt(0.6) * z + np.sqrt(0.4) * rng.normal(size=len(group))[player]
        labels, score = [f"{j:04}" for j in group], level[group] * self.scores(z)
        runs = {"score": score, "g": labels, "won": z > self.wins_from}
        return runs | ({"player": player} if self.players else {}), level


def busy_players(n: int, rng: np.random.Generator) -> np.ndarray:
    """The players of `n` runs in a row: most have one or two, and a few have dozens."""
    played = np.ceil(np.exp(1.2 * rng.normal(size=n)).clip(max=50)).astype(int)
    return np.repeat(np.arange(n), played)[:n]


CASES = (
    Case("gamma", gamma),
    Case("repeat players within groups", gamma, players="within"),
    Case("mostly one to six runs", gamma, sizes=(1, 2, 3, 6) * 7 + (25, 40)),
    Case("Dagum", dagum),
    Case("repeat players across groups", gamma, players="across"),
    Case("three groups, Dagum", dagum, sizes=(12, 189, 735)),
    Case("lognormal, σ = 2", lognormal),
    Case("roguelike", roguelike, wins_from=2.05),
)
NO_DIFFERENCE = (
    Case("Dagum, 66 pairs", dagum, sizes=SIZES[2:], spread=0),
    Case("repeat players within groups", dagum, players="within", spread=0),
    Case("lognormal, 3 groups, repeat players", lognormal, (60, 189, 400), "within", spread=0),
)
COVERED = pl.col("truth").is_between(
    pl.col("lower").fill_null(-np.inf), pl.col("upper").fill_null(np.inf)
)


def coverage(case: Case, replicates: int, seed: int) -> Iterator[tuple]:
    """Measure, value, its target's ends, and the intervals behind it."""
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
        rest = (totals.sum() - totals) / (sum(case.sizes) - np.array(case.sizes))
        pairs = (level[:, None] / level)[np.triu_indices(len(level), 1)]
        ratios.append(
            tables["contrasts"].with_columns(truth=level / rest if len(level) > 12 else pairs)
        )

    rows, small = pl.concat(fits).drop_nulls("estimate"), pl.col("n") < SMALL
    parts = [("ratio of means", pl.concat(ratios), 0.92)]
    for quantity in case.truth:
        parts.append((f"{quantity}, small groups", rows.filter(small, quantity=quantity), 0.90))
        parts.append((f"{quantity}, large groups", rows.filter(~small, quantity=quantity), 0.92))
    marked = pl.col("status") == "unreliable"
    for name, part, least in parts:
        if part.height:
            share = part.select((COVERED | marked).mean()).item()
            yield f"{name}: covered or marked", share, least, 1, part.height
    means = rows.filter(quantity="mean")
    error = means.select(((pl.col("estimate", "raw") - pl.col("truth")) ** 2).sum())
    yield "squared error over that of raw means", error[0, 0] / error[0, 1], 0, 1, replicates
    if case.scores in (gamma, dagum):
        yield "means marked", means.select(marked.mean()).item(), 0, 0.05, replicates
    if case.scores is gamma and max(case.sizes) > 100:
        spreads = rows.filter(quantity="sd")
        yield "sds marked", spreads.select(marked.mean()).item(), 0, 0.1, replicates


def false_differences(case: Case, replicates: int, seed: int) -> float:
    """The share of data sets with a usable ratio that differs from 1 at the level of a claim."""
    rng, found = stream(seed, "claims", case.name), []
    for _ in range(replicates):
        tables = case.simulate(rng)[0]
        ratios = pl.concat([tables["contrasts"], tables["median_contrasts"]])
        found.append(ratios.filter(pl.col("p_adjusted") <= CLAIM_LEVEL, status="ok").height > 0)
    return float(np.mean(found))


def real_runs(folder: Path) -> dict[str, pl.DataFrame]:
    """Each game's score, player (or run) and won, and its groupings."""
    names = ["score", "death", "device", "player", "time"]
    canabalt = pl.read_csv(folder / "canabalt_players.csv", has_header=False, new_columns=names)
    lines = (folder / "nethack.xlog").read_text().splitlines()
    nethack = pl.DataFrame([dict(f.split("=", 1) for f in line.split("\t")) for line in lines])
    spire = pl.read_ndjson(folder / "slay_the_spire.jsonl").unique("play_id", maintain_order=True)
    won = pl.col("death") == "ascended"
    return {
        "Canabalt": canabalt.unique(names[3:], maintain_order=True).select(names[:4], won=False),
        "NetHack": nethack.select(
            "role", "race", score=pl.col("points").cast(float), player="name", won=won
        ),
        "Slay the Spire": spire.select(
            "score", "character_chosen", player="play_id", won="victory"
        ),
    }


def resampled(name: str, runs: pl.DataFrame) -> Case:
    scores = runs["score"].sort().to_numpy()
    return Case(
        f"resampled from {name}",
        lambda z: scores[(ndtr(z) * len(scores)).astype(int).clip(max=len(scores) - 1)],
        wins_from=ndtri(1 - runs["won"].mean()),
    )


def held_out_loss(runs: pl.DataFrame, grouping: str, replicates: int, seed: int) -> float:
    """The absolute log error of pooled medians on the other half of the players, over recorded."""
    losses = np.zeros(2)
    for split in range(replicates):
        fitted = pl.col("player").hash(seed + split) % 2 == 0
        tables = fit_pooled(tally_of(**runs.filter(fitted).to_dict()), grouping=grouping)
        medians = tables["groups"].filter(quantity="median").join(tables["group_runs"], "group")
        held = runs.filter(~fitted).join(medians, left_on=grouping, right_on="group")
        error = pl.col("estimate", "median").log1p() - pl.col("score").log1p()
        losses += held.drop_nulls("estimate").select(error.abs().sum()).row(0)
    return losses[0] / losses[1]


def as_rows(name: str, results) -> list[dict]:
    columns = ("case", "measure", "value", "low", "high", "replicates")
    return [dict(zip(columns, (name, *result), strict=True)) for result in results]


def study(replicates: int, seed: int) -> list[dict]:
    real, rows = real_runs(REAL_DATA) if REAL_DATA.is_dir() else {}, []
    few = Case("eight players in every group", gamma, (15, 60, 200, 400), "eight")
    for case in (*CASES, few, *(resampled(*game) for game in real.items())):
        rows += as_rows(case.name, coverage(case, replicates, seed))
    for case in NO_DIFFERENCE:
        share = false_differences(case, replicates, seed)
        rows += as_rows(case.name, [("a ratio differs from 1", share, 0, 0.05, replicates)])
    for name, runs in real.items():
        for grouping in runs.drop("score", "player", "won").columns:
            loss = held_out_loss(runs, grouping, splits := replicates // 5, seed)
            rows += as_rows(name, [(f"held-out loss of medians by {grouping}", loss, 0, 1, splits)])
    return rows
