"""Each player's chance of success."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from runfit.analyses.streaks import STREAK_RECORDING
from runfit.analyses.streaks.hierarchy import fit_hierarchy
from runfit.analyses.streaks.posterior import Betas
from runfit.arrays import Floats, Ints
from runfit.results import Tables
from runfit.tallies.streaks import StreakTallies

_SUMMARY = dict.fromkeys(("estimate", "lower", "upper"), pl.Float64)
_BETA = {"alpha": pl.Float64, "beta": pl.Float64, **_SUMMARY, "mean": pl.Float64}
_INFORMATION = {
    "recorded": pl.String,
    "player": pl.String,
    **_BETA,
    "attempts_used": pl.Int64,
    "information_kept": pl.Float64,
}


def estimate_ability(tallies: StreakTallies, *, prior: Sequence[float] = (1, 1)) -> Tables:
    """`ability`, `ability_spread`, `streak_information` and `streak_recording`."""
    hits, misses = tallies.column("hits"), tallies.column("misses")
    separate = pooled = Betas.after(hits, misses, prior)
    players = tallies.players.height
    own = slice(players)
    separate_best = pooled_best = np.ones(players) if tallies.has_players else np.full(1, np.nan)
    spread = pl.DataFrame(schema=_SUMMARY)
    if players > 1:
        separate_best = Betas(separate.alpha[own], separate.beta[own]).probability_best()
        fit = fit_hierarchy(hits[own], misses[own], (prior[0], prior[1]))
        pooled = Betas(
            np.append(fit.players.alpha, fit.mean.alpha), np.append(fit.players.beta, fit.mean.beta)
        )
        pooled_best, spread = fit.probability_best, pl.DataFrame([fit.sd])

    def rows(model: str, posterior: Betas, best: Floats) -> pl.DataFrame:
        return pl.DataFrame(
            {"model": model, "player": tallies.labels, **posterior.columns()}
        ).with_columns(
            probability_best=pl.Series(best, nan_to_null=True).extend_constant(
                None, len(hits) - players
            ),
            hits=hits,
            misses=misses,
        )

    return {
        "ability": pl.concat(
            [rows("separate", separate, separate_best), rows("pooled", pooled, pooled_best)]
        ),
        "ability_spread": spread,
        "streak_information": _information(tallies, separate, prior),
        "streak_recording": _recording(tallies),
    }


def _information(tallies: StreakTallies, whole: Betas, prior: Sequence[float]) -> pl.DataFrame:
    """Posteriors from every attempt, and from streaks, which show only what follows a hit."""
    if tallies.kind != "attempts" or tallies.has_counts:
        return pl.DataFrame(schema=_INFORMATION)
    hits, misses, runs, open_runs = map(tallies.column, ("hits", "misses", "runs", "open_runs"))

    def rows(recorded: str, posterior: Betas, used: Ints, kept: Floats | float) -> pl.DataFrame:
        labels = {"recorded": recorded, "player": tallies.labels}
        amounts = {"attempts_used": used, "information_kept": kept}
        return pl.DataFrame(labels | posterior.columns() | amounts, schema=_INFORMATION)

    streaks = Betas.after(hits - runs, runs - open_runs, prior)
    return pl.concat(
        [
            rows("attempts", whole, hits + misses, 1.0),
            rows("streaks", streaks, hits - open_runs, whole.quantiles()[0]),
        ]
    )


def _recording(tallies: StreakTallies) -> pl.DataFrame:
    if tallies.has_counts:
        return STREAK_RECORDING.from_rows([(tallies.players.height, None, None, None, True, 0)])
    listed = tallies.kind == "streaks"
    streaks = tallies.sessions["streaks"] if listed else tallies.players["runs"]
    return pl.DataFrame(
        {
            "players": tallies.players.height,
            "sessions": pl.Series([None if listed else tallies.sessions.height], dtype=pl.Int64),
            "streaks": streaks.sum(),
            "unfinished": tallies.players["unfinished" if listed else "open_runs"].sum(),
            "zeros_recorded": tallies.zeros_recorded,
            "zeros_dropped": tallies.zeros_dropped,
        }
    ).cast({pl.Int32: pl.Int64})
