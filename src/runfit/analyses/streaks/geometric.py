"""Whether streaks end as a constant chance would end them."""

from typing import Any

import polars as pl

from runfit.analyses.streaks import GEOMETRIC_TEST, STREAK_LENGTHS, TESTS
from runfit.analyses.streaks.geometric_test import check_hazards, check_lengths
from runfit.analyses.streaks.rivals import rival_in
from runfit.arrays import stream
from runfit.inference.compositions import Blocks
from runfit.results import Tables
from runfit.tallies.streaks import StreakTallies

# Limits on length leave a small error in each player's joined streaks, which adds up as players²
# over streaks. These are the values at which it shows, for one fixed limit and for varied ones.
_FIXED_LIMIT_SHOWS, _VARIED_LIMITS_SHOW = 5, 100
_MANY_PLAYERS = 30
_UNTESTABLE = "too few streaks, or too few successes, to arrange in different ways"


def check_geometric(tallies: StreakTallies, *, seed: int = 2011) -> Tables:
    """`streak_lengths` and `geometric_test`."""
    rival = rival_in(tallies)
    blocks = Blocks(tallies.blocks["streaks"].to_numpy(), tallies.blocks["excess"].to_numpy())
    excess, counts = tallies.lengths["excess"].to_numpy(), tallies.lengths["streaks"].to_numpy()
    check = check_lengths(blocks, excess, counts, stream(seed, "geometric"))
    lengths = pl.DataFrame({"length": check.edges + tallies.shortest}).with_columns(
        up_to=pl.col("length").shift(-1) - 1,
        observed=check.observed,
        expected=check.expected,
        sd=check.sd,
    )
    test: dict[str, Any] = {"streaks": counts.sum(), "reason": rival or _UNTESTABLE}
    if check.p_value is not None and not rival:
        method = "shuffles" if check.samples else "chi-square"
        p_value, method = _allow_for_limits(tallies, check.p_value, method)
        test |= {"statistic": check.statistic, "degrees_of_freedom": check.degrees, "reason": None}
        test |= {"p_value": p_value, "p_adjusted": min(TESTS * p_value, 1), "method": method}
        test["samples"] = check.samples if method == "shuffles" else None
    return {
        "streak_lengths": STREAK_LENGTHS.from_frames([lengths]),
        "geometric_test": GEOMETRIC_TEST.from_rows([list(map(test.get, GEOMETRIC_TEST.columns))]),
    }


def _allow_for_limits(tallies: StreakTallies, p_value: float, method: str) -> tuple[float, str]:
    if tallies.interrupted < _MANY_PLAYERS:
        return p_value, method
    player, excess, unfinished, counts = (column.to_numpy() for column in tallies.unjoined)
    error = tallies.interrupted**2 / counts[~unfinished].sum()
    by_hazards = check_hazards(player, excess, unfinished, counts), "hazards"
    at_limit = counts[unfinished & (excess == excess.max())].sum() > counts[unfinished].sum() / 2
    if at_limit and error > _FIXED_LIMIT_SHOWS:
        return by_hazards
    # Varied limits look like the ends of sessions, so a misfit must hold either way.
    return max((p_value, method), by_hazards) if error > _VARIED_LIMITS_SHOW else (p_value, method)
