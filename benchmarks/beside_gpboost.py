"""The median player's pass rates, beside GPBoost with crossed effects of player and level."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import logit

import runfit
from benchmarks import inputs
from benchmarks.harness import Row, agree, timed

ROLES = {role: role for role in ("made", "player", "level")}


def _fit(visits: pl.DataFrame) -> tuple[float, np.ndarray]:
    """The sd of skill and each level's log odds, from the counts, which is its quickest way."""
    import gpboost

    model = gpboost.GPModel(
        group_data=visits.select("player", "level").to_numpy(),
        likelihood="binomial_logit",
        weights=visits["tries"].cast(float).to_numpy(),
    )
    model.fit(y=(visits["made"] / visits["tries"]).to_numpy(), X=np.ones((visits.height, 1)))
    effects = np.asarray(model.predict_training_data_random_effects())[:, 1]
    first = np.unique(visits["level"], return_index=True)[1]
    variance, intercept = (np.ravel(each)[0] for each in (model.get_cov_pars(), model.get_coef()))
    return variance**0.5, intercept + effects[first]


def benchmark(scratch: Path, canabalt: Path, players: int = 40_000) -> Iterator[Row]:
    attempts = inputs.level_attempts(players)
    tallying, tallies = timed(lambda: runfit.tally(attempts, **ROLES))
    seconds, tables = timed(lambda: runfit.rate_levels(tallies), repeats=3)
    visits = attempts.group_by("player", "level").agg(pl.col("made").sum(), tries=pl.len())
    peer, (sd, ease) = timed(lambda: _fit(visits.sort("player", "level")))

    agree("the sd of skill", tables["level_players"]["skill_sd"].item(), sd, 0.05)
    rates = tables["levels"].filter(quantity="median_player_pass_rate")
    # The peer shrinks levels toward their mean, which tells on those with few players.
    gap = np.abs(logit(rates["estimate"].to_numpy()) - ease)[rates["players"].to_numpy() >= 300]
    agree("the levels' odds", float(np.exp(gap.max())), 1, 0.1)
    work = f"rate_levels, {attempts.height:,} attempts by {players:,} players; GPBoost"
    note = f"log odds within {gap.max():.3f}; `tally` takes {tallying:.1f} s"
    yield Row(work, seconds, peer, "≥ 20×", note)
