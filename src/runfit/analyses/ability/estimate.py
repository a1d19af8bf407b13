"""Each player's chance of success."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
import polars as pl

from runfit.analyses.ability import ABILITY, ABILITY_SPREAD, STREAK_INFORMATION, STREAK_RECORDING
from runfit.analyses.ability.hierarchy import fit_hierarchy
from runfit.analyses.ability.posterior import Betas
from runfit.arrays import Floats, Ints
from runfit.results import Tables
from runfit.tallies.streaks import StreakTallies


def estimate_ability(tallies: StreakTallies, *, prior: Sequence[float] = (1, 1)) -> Tables:
    """`ability`, `ability_spread`, `streak_information` and `streak_recording`."""
    hits, misses = tallies.column("hits"), tallies.column("misses")
    separate, players = Betas.after(hits, misses, prior), tallies.players.height

    def rows(model: str, posterior: Betas, best: Floats) -> pl.DataFrame:
        best = np.append(best, np.full(len(hits) - len(best), np.nan))
        named = {"model": model, "player": tallies.labels, "probability_best": best}
        return pl.DataFrame(named | posterior.columns() | {"hits": hits, "misses": misses})

    spread = []
    if tallies.has_levels:
        # The strong reach harder levels, so their rates do not rank the players.
        models = [rows("separate", separate, np.empty(0))]
    elif players == 1:
        best = np.ones(int(tallies.has_players))
        models = [rows(model, separate, best) for model in ("separate", "pooled")]
    else:
        own = hits[:players], misses[:players]
        fit = fit_hierarchy(*own, (prior[0], prior[1]))
        models = [
            rows("separate", separate, Betas.after(*own, prior).probability_best()),
            rows("pooled", Betas.joined([fit.players, fit.mean]), fit.probability_best),
        ]
        spread.append(astuple(fit.sd))
    return {
        "ability": ABILITY.from_frames(models),
        "ability_spread": ABILITY_SPREAD.from_rows(spread),
        "streak_information": STREAK_INFORMATION.from_frames(
            _information(tallies, separate, prior)
        ),
        "streak_recording": STREAK_RECORDING.from_rows([_recording(tallies)]),
    }


def _information(
    tallies: StreakTallies, whole: Betas, prior: Sequence[float]
) -> list[pl.DataFrame]:
    """Posteriors from every attempt, and from streaks, which show only what follows a hit."""
    if tallies.kind != "attempts" or tallies.has_counts or tallies.has_levels:
        return []
    hits, misses, runs, open_runs = map(tallies.column, ("hits", "misses", "runs", "open_runs"))

    def rows(recorded: str, posterior: Betas, used: Ints, kept: Floats | float) -> pl.DataFrame:
        labels = {"recorded": recorded, "player": tallies.labels}
        amounts = {"attempts_used": used, "information_kept": kept}
        return pl.DataFrame(labels | posterior.columns() | amounts)

    streaks = Betas.after(hits - runs, runs - open_runs, prior)
    return [
        rows("attempts", whole, hits + misses, 1.0),
        rows("streaks", streaks, hits - open_runs, whole.quantiles()[0]),
    ]


def _recording(tallies: StreakTallies) -> tuple[int | None, ...]:
    players, sessions = tallies.players, tallies.sessions
    counts: tuple[Any, ...] = (None, None, None)
    if tallies.kind == "streaks":
        counts = None, sessions["streaks"].sum(), players["unfinished"].sum()
    elif not tallies.has_counts:
        counts = sessions.height, players["runs"].sum(), players["open_runs"].sum()
    return players.height, *counts, tallies.zeros_recorded, tallies.zeros_dropped
