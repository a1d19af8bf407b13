"""Each level's pass rate, the attempts that it takes, and the players that it loses."""

import numpy as np
import polars as pl
from scipy.special import expit, logit, stdtrit

from runfit.analyses.levels import (
    EVERY_LEVEL,
    LEVEL_CHANGES,
    LEVEL_PLAYERS,
    LEVEL_WALLS,
    LEVELS,
    Quantity,
)
from runfit.analyses.levels.changes import find_changes, find_common_steps
from runfit.analyses.levels.funnel import FollowUp, count_fates, follow_up, shares, trace_funnel
from runfit.analyses.levels.skill import Fit, Records, fit_skill, split_records
from runfit.analyses.levels.visits import visits_of, whole_players
from runfit.analyses.levels.walls import find_walls
from runfit.arrays import Z_95, Floats
from runfit.errors import InputError
from runfit.results import Tables
from runfit.tallies.streaks import StreakTallies, level_names

_LEAST_PLAYERS = 10  # to speak of a median player


def rate_levels(tallies: StreakTallies) -> Tables:
    """`levels`, `level_walls`, `level_changes` and `level_players`."""
    cells = tallies.cells
    if not (names := level_names(cells)):
        raise InputError("No attempt has a level. Name the column that holds it as `level`.")
    records: list[Records] = []
    window, fates, outcomes = follow_up(cells) if tallies.has_players else FollowUp(), [], []
    for batch in whole_players(cells):
        visits = visits_of(batch)
        outcomes.append(visits.group_by("level", "made", "tries", "to_pass").len())
        if tallies.has_players:
            records += split_records(visits if tallies.has_counts else _without_replays(visits))
            fates.append(count_fates(visits, len(names), window))
    counts = pl.concat(outcomes).sort(pl.all())
    players = sum(len(each.sizes) for each in records)

    made, tries, visitors, design_effect = _totals(counts, by_player=players > 1)
    found = {Quantity.PASS_RATE: shares(made, tries, design_effect).with_columns(count=made)}
    rate = (made + 0.5) / (tries + 1)
    ease, variance = logit(rate), design_effect / ((tries + 1) * rate * (1 - rate))
    reason: str | None = "the data do not name several players"
    fit = None
    # One attempt each says nothing of how players differ.
    if players >= _LEAST_PLAYERS and tries.sum() > players:
        fit = fit_skill(records, ease, visitors)
        found[Quantity.MEDIAN_PLAYER] = _median_player(fit, players).with_columns(count=made)
        ease, variance = fit.ease, fit.own_variance
    if tallies.has_players:
        found[Quantity.ATTEMPTS] = _attempts_to_pass(counts)
    if players > 1:
        funnel, reason = trace_funnel(pl.concat(fates), len(names))
        found |= funnel
    changes = []
    if "day" in cells.collect_schema():
        records.clear()
        changed = find_changes(cells, fit, rate)
        if fit:
            common_steps = find_common_steps(cells, fit, changed["level"])
            changes += [step.with_columns(level=pl.lit(EVERY_LEVEL)) for step in common_steps]
        changes.append(changed.with_columns(level=pl.Series(names).gather(changed["level"])))

    common = {"level": names, "attempts": tries, "players": visitors if players else None}
    table = LEVELS.from_frames(
        pl.DataFrame(common).with_columns(*rows, quantity=pl.lit(quantity.value))
        for quantity, rows in found.items()
    )
    walls = [find_walls(ease, variance).with_columns(level=pl.Series(names))] if names[2:] else []
    return {
        "levels": table.sort(pl.col("level").cast(pl.Enum(names)), maintain_order=True),
        "level_walls": LEVEL_WALLS.from_frames(walls),
        "level_changes": LEVEL_CHANGES.from_frames(changes),
        "level_players": LEVEL_PLAYERS.from_rows([(fit and fit.sd, window.quiet_days, reason)]),
    }


def _without_replays(visits: pl.DataFrame) -> pl.DataFrame:
    """Where most players move on once they pass, a replay has another aim, such as a third star."""
    passed = visits.filter(pl.col("made") > 0)
    if 2 * (passed["tries"] > passed["to_pass"]).sum() > passed.height:
        return visits
    return visits.with_columns(made=pl.col("made").clip(0, 1), tries="to_pass")


def _totals(counts: pl.DataFrame, *, by_player: bool) -> tuple[Floats, Floats, Floats, Floats]:
    """Each level's passes, tries and visits, and the design effect of its pass rate.

    A player has one visit, so the covariance by player (CR2) is a plain sum over the visits.
    """
    level, times = counts["level"].to_numpy(), counts["len"].to_numpy()
    own_made, own_tries = counts["made"].to_numpy(), counts["tries"].to_numpy()
    made, tries, visits = (
        np.bincount(level, times * each).astype(float) for each in (own_made, own_tries, 1.0)
    )
    rate, leverage = made / tries, own_tries / tries[level]
    squares = (own_made - rate[level] * own_tries) ** 2 / np.where(leverage < 1, 1 - leverage, 1)
    binomial = made * (1 - rate)
    effect = np.bincount(level, times * squares) / np.where(binomial > 0, binomial, np.inf)
    few = stdtrit(visits - 1, 0.975) / Z_95 if by_player else 1
    return made, tries, visits, np.maximum(effect, 1) * few**2


def _median_player(fit: Fit, players: int) -> pl.DataFrame:
    margin = stdtrit(players - 1, 0.975) * np.sqrt(fit.variance)
    ends = {"estimate": fit.ease, "lower": fit.ease - margin, "upper": fit.ease + margin}
    return pl.DataFrame({name: expit(ease) for name, ease in ends.items()})


def _attempts_to_pass(counts: pl.DataFrame) -> pl.DataFrame:
    """The Kaplan-Meier median, with Brookmeyer and Crowley's interval on Peto's variance."""
    passed, at_risk, waiting = pl.col("passed"), pl.col("at_risk"), pl.col("waiting")
    curves = (
        counts.group_by("level", "to_pass")
        .agg(pl.col("len").sum(), passed=(pl.col("len") * (pl.col("made") > 0)).sum())
        .sort("level", "to_pass")
        .with_columns(at_risk=pl.col("len").cum_sum(reverse=True).over("level"))
        .with_columns(waiting=(1 - passed / at_risk).cum_prod().over("level"))
        .with_columns(
            margin=Z_95 / 2 * (waiting.shift(fill_value=1).over("level") / at_risk).sqrt()
        )
    )

    def first_below(half: pl.Expr) -> pl.Expr:
        return pl.col("to_pass").filter(waiting <= half + 1e-12).min()

    half, margin = pl.lit(0.5), pl.col("margin")
    # Where the curve never comes near a half, more attempts are needed than anyone has made.
    lower = first_below(half + margin).fill_null(pl.col("to_pass").max() + 1)
    ends = {"estimate": first_below(half), "upper": first_below(half - margin)}
    return (
        curves.group_by("level", maintain_order=True)
        .agg(
            **ends,
            lower=pl.when(margin.first() < half).then(lower).otherwise(1),
            count=passed.sum(),
        )
        .drop("level")
    )
