"""Whether streaks end as a constant chance would end them."""

import polars as pl

from runfit.arrays import stream
from runfit.results import Tables
from runfit.streaks.compositions import Blocks
from runfit.streaks.geometric import check_lengths
from runfit.tallies.streaks import StreakTallies

_TEST = {
    "streaks": pl.Int64,
    "statistic": pl.Float64,
    "degrees_of_freedom": pl.Int64,
    "p_value": pl.Float64,
    "method": pl.String,
    "samples": pl.Int64,
    "reason": pl.String,
}
_UNTESTABLE = "too few streaks, or too few successes, to arrange in different ways"


def check_geometric(tallies: StreakTallies, *, seed: int = 2011) -> Tables:
    """`streak_lengths` and `geometric_test`."""
    blocks = Blocks(tallies.blocks["streaks"].to_numpy(), tallies.blocks["excess"].to_numpy())
    excess, counts = tallies.lengths["excess"].to_numpy(), tallies.lengths["streaks"].to_numpy()
    check = check_lengths(blocks, excess, counts, stream(seed, "geometric"))
    lengths = pl.DataFrame({"length": check.edges + tallies.shortest}).with_columns(
        up_to=pl.col("length").shift(-1) - 1,
        observed=check.observed,
        expected=check.expected,
        sd=check.sd,
    )
    tested = check.p_value is not None
    test = (
        int(counts.sum()),
        check.statistic,
        check.degrees,
        check.p_value,
        ("shuffles" if check.samples else "chi-square") if tested else None,
        check.samples or None,
        None if tested else _UNTESTABLE,
    )
    return {
        "streak_lengths": lengths,
        "geometric_test": pl.DataFrame([test], schema=_TEST, orient="row"),
    }
