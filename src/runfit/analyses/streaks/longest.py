"""The longest streaks so far, and those to come."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
from scipy.special import expit

from runfit.analyses.ability.posterior import Betas
from runfit.analyses.declaration import INTERVAL
from runfit.analyses.streaks import (
    LONGEST,
    LONGEST_AHEAD,
    LONGEST_DISTRIBUTION,
    STREAK_FORECAST,
    STREAK_REACH,
    TESTS,
)
from runfit.analyses.streaks.longest_run import Records, chance_of_streak, longest_possible
from runfit.analyses.streaks.rivals import rival_in
from runfit.arrays import Ints
from runfit.inference.multiplicity import holm
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.streaks import StreakTallies
from runfit.verdicts import CLAIM_LEVEL

_NOTHING = pl.lit(None, pl.Float64)
_MOST_LENGTHS = 60
_RARE = 1e-4  # distributions are tabulated out to this chance
_LOGITS = np.linspace(-20, 20, 8_001)


def judge_longest(
    tallies: StreakTallies,
    *,
    prior: Sequence[float] = (1, 1),
    next_attempts: int = 100,
    target_length: int = 10,
) -> Tables:
    """`longest`, `longest_distribution`, `streak_forecast`, `longest_ahead` and `streak_reach`."""
    owner, streaks, excess = (column.to_numpy() for column in tallies.sessions)
    everyone = Records(np.zeros_like(owner), streaks, excess)
    longest, shortest = tallies.players["longest"].to_numpy(), tallies.shortest
    record = longest.max(keepdims=True)
    rival = rival_in(tallies, wary=TESTS * everyone.reach(record - shortest).item() <= CLAIM_LEVEL)

    def judged(records: Records, lengths: Ints) -> pl.DataFrame:
        rows = pl.DataFrame({"longest": lengths}).with_columns(reason=pl.lit(rival, pl.String))
        if rival:
            return rows.with_columns(**dict.fromkeys([*INTERVAL, "p_value", "p_holm"], _NOTHING))
        p_value = records.reach(lengths - shortest)
        usual = dict(zip(INTERVAL, records.quantiles() + shortest, strict=True))
        return rows.with_columns(**usual, p_value=p_value, p_holm=holm(p_value))

    rows = judged(Records(owner, streaks, excess), longest)
    if tallies.has_players:
        rows = pl.concat([rows, judged(everyone, record).with_columns(p_holm=_NOTHING)])
    rows = rows.with_columns(player=tallies.labels).with_columns(
        p_adjusted=pl.when(player=ALL).then((pl.col("p_value") * TESTS).clip(0, 1))
    )
    tables = {LONGEST: rows}
    if not rival:
        tables[LONGEST_DISTRIBUTION] = _distribution(everyone, shortest)
    if not tallies.has_levels:
        ability = Betas.after(tallies.column("hits"), tallies.column("misses"), prior)
        overall = ability.quantiles()[:, -1]
        tables[STREAK_FORECAST] = _forecast(rows["player"], ability, next_attempts, target_length)
        tables[LONGEST_AHEAD] = _ahead(float(overall[0]), next_attempts)
        tables[STREAK_REACH] = _reach(overall.tolist(), next_attempts)
    return {
        table.name: table.from_frames([tables[table]] if table in tables else [])
        for table in (LONGEST, LONGEST_DISTRIBUTION, STREAK_FORECAST, LONGEST_AHEAD, STREAK_REACH)
    }


def _distribution(everyone: Records, shortest: int) -> pl.DataFrame:
    (first,), (last,) = everyone.quantiles(np.array([_RARE, 1 - _RARE]))
    levels = np.arange(first, last + 1, (last - first) // _MOST_LENGTHS + 1)
    reach = cache(lambda level: everyone.reach(np.array([level])).item())
    return LONGEST_DISTRIBUTION.from_rows(
        (at + shortest, max(reach(at) - reach(at + 1), 0.0), reach(at)) for at in levels
    )


def _forecast(players: pl.Series, ability: Betas, attempts: int, length: int) -> pl.DataFrame:
    # The chance of a streak rises with ability, so it has the same quantiles.
    summary = chance_of_streak(length, attempts, ability.quantiles())
    curve = chance_of_streak(length, attempts, expit(_LOGITS))
    return pl.DataFrame({"player": players}).with_columns(
        attempts=attempts,
        length=length,
        chance=ability.average(_LOGITS, curve).clip(0, 1),
        **dict(zip(INTERVAL, summary, strict=True)),
    )


def _ahead(ability: float, attempts: int) -> pl.DataFrame:
    lengths = np.arange(1, longest_possible(attempts, ability, 1e-14) + 1)
    reach = chance_of_streak(lengths, attempts, ability)
    variance = max(reach @ (2.0 * lengths - 1) - reach.sum() ** 2, 0)
    return LONGEST_AHEAD.from_rows([(attempts, ability, reach.sum(), variance**0.5)])


def _reach(abilities: list[float], attempts: int) -> pl.DataFrame:
    last = longest_possible(attempts, max(abilities), 100 * _RARE)
    lengths = np.unique(np.geomspace(1, last, 2 * _MOST_LENGTHS).round().astype(np.int64))
    summary = chance_of_streak(lengths, attempts, np.array(abilities)[:, None])
    return pl.DataFrame({"length": lengths, **dict(zip(INTERVAL, summary, strict=True))})
