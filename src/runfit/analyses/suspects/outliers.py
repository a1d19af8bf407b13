"""The tail of the scores, the runs that stand apart from it, and what they change."""

import numpy as np
import polars as pl

from runfit.analyses.suspects import OUTLIERS, SUSPECT_INFLUENCE, SUSPECTS
from runfit.analyses.suspects.tail import tail_of
from runfit.arrays import stream
from runfit.inference.tally import Tally
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.tallies.screen import Ranking

_LISTED = 10


def fit_tail(
    tallies: ScoreTallies, *, tail_threshold: float | None = None, seed: int = 2011
) -> Tables:
    """The suspect runs and what they change, and a generalized Pareto tail of the others."""
    side = -1 if tallies.lower_is_better else 1
    ranking, trusted = Ranking.of(tallies, side), tallies.without_suspects()
    suspect = ranking.suspect
    chances = _chances(ranking)
    top = tallies.extremes.join(chances, on="score", how="left", maintain_order="left")
    top = top.with_columns(flagged=suspect)

    every, kept = (each.overall() for each in (tallies, trusted))
    if tallies.lower_is_better:
        every, kept = (each.without(censored=each.censored) for each in (every, kept))
    flagged = side * every.values > side * ranking.fence
    runs = int(every.counts[flagged].sum())
    scores = (None, None, None)
    if runs:
        scores = (every.values[flagged][::side][0], top["score"][0], kept.values[::side][-1])
    chance = chances.filter(suspect)["gap_chance"].min()
    named = ranking.suspect_players if tallies.has_players else None
    before, after = (_summary(each) if kept.n < every.n else {} for each in (every, kept))
    return {
        "tail": tail_of(trusted, tail_threshold, stream(seed, "tail")),
        "outliers": OUTLIERS.from_frames([top.head(max(_LISTED, runs + 1))]),
        "suspects": SUSPECTS.from_rows([(runs, named, *scores, chance, every.n - kept.n - runs)]),
        "suspect_influence": SUSPECT_INFLUENCE.from_rows(
            (name, before[name], after[name]) for name in before
        ),
    }


def _chances(ranking: Ranking) -> pl.DataFrame:
    """Each ranked score, judged by the players below it; those of suspects have no say."""
    suspects = ranking.runs.filter(ranking.suspect)["player"].n_unique()
    scores, (ahead, below) = ranking.runs["score"].to_numpy(), ranking.rivals
    merit, tails = ranking.log_merit(scores), ranking.tails(np.maximum(ahead, suspects))
    players = tails.players + np.maximum(ahead - suspects - 1, 0)
    judged = pl.DataFrame(
        {
            "score": scores[:-1],
            "expected_count": players * tails.chance(merit[:-1] - ranking.log_merit(tails.start)),
            "gap_chance": ranking.tails(ahead).chance(merit[:-1] - merit[below]),
            "threshold": tails.start,
        }
    )
    return judged.sort("gap_chance", maintain_order=True).unique("score", keep="first")


def _summary(tally: Tally) -> dict[str, float]:
    mean = (tally.values * tally.counts).sum() / tally.n
    ends = {"lowest": tally.values[0], "highest": tally.values[-1]}
    return {"runs": tally.n, "mean": mean, "median": tally.quantile(0.5), **ends}
