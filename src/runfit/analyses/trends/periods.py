"""Each period's recorded scores and shares, unpooled so that a change shows at once."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import gammaincinv

from runfit.arrays import LEVELS, Z_95, Floats, Ints
from runfit.inference.shares import beta_shares, share_design
from runfit.tallies.scores import panel_of

# A short period rarely shows the tail, so the others' spread counts as this many of its runs.
_BORROWED_RUNS = 30
# Past this squared coefficient of variation a few runs decide a mean, unless runs are very many.
_HEAVY_SPREAD, _ENOUGH_SHAPE = 6, 1000
_LEAST_SHAPE = 4  # a standard error of half the mean


def period_scores(sample: pl.DataFrame) -> list[pl.DataFrame]:
    """The rows of `trend` for means, and those for medians."""
    periods = sample["period"].unique().sort()
    period = periods.search_sorted(sample["period"]).to_numpy().astype(int)
    # These figures are the sample's own, so its thinning is not made up for.
    panel = replace(panel_of(sample), pair_weight=np.ones(sample.height))
    influence = np.column_stack([panel.score, np.sign(panel.score - np.median(panel.score))])
    effects = panel.design_by_group(influence, period, len(periods)).effect.T
    rows = periods.to_frame().with_columns(n=np.bincount(period))
    return [
        rows.with_columns(quantity=pl.lit("mean"), **_means(panel.score, period, effects[0])),
        rows.with_columns(quantity=pl.lit("median"), **_medians(panel.score, period, effects[1])),
    ]


def _means(score: Floats, period: Ints, design_effect: Floats) -> dict[str, Floats]:
    n = np.bincount(period)
    mean = np.bincount(period, score) / n
    own = np.bincount(period, ((score - mean[period]) / np.where(mean, mean, 1)[period]) ** 2) / n
    common = n @ own / max(n.sum() - len(n), 1)
    spread = np.maximum((n * own + _BORROWED_RUNS * common) / (n - 1 + _BORROWED_RUNS), own)
    # The mean of gamma scores has this interval, which leans upward as heavy tails need.
    shape = n / np.where((spread > 0) & (mean > 0), spread * design_effect, np.nan)
    shape[shape < 1] = np.nan
    lower, upper = mean * shape / gammaincinv(shape, 1 - LEVELS[1:, None])
    reliable = shape >= (_LEAST_SHAPE if common < _HEAVY_SPREAD else _ENOUGH_SHAPE)
    return {"estimate": mean, "lower": lower, "upper": upper, "reliable": reliable | (spread == 0)}


def _medians(score: Floats, period: Ints, design_effect: Floats) -> dict[str, Floats | bool]:
    """Woodruff's interval, between order statistics; NaN where runs are too few."""
    n = np.bincount(period)
    ordered = np.append(score[np.lexsort((score, period))], np.nan)
    middle, reach = np.cumsum(n) - n + (n - 1) / 2, Z_95 * np.sqrt(n * design_effect) / 2

    def at(position: Floats) -> Floats:
        inside = np.abs(position - middle) <= (n - 1) / 2
        return ordered[np.where(inside, position, -1).astype(int)]

    return {
        "estimate": (at(np.floor(middle)) + at(np.ceil(middle))) / 2,
        "lower": at(np.floor(middle - reach + 0.25)),
        "upper": at(np.ceil(middle + reach - 0.25)),
        "reliable": True,
    }


def period_shares(
    days: pl.DataFrame, sample: pl.DataFrame, names: list[str], kinds: int
) -> pl.DataFrame:
    """Each period's share of the causes in `names`, out of `kinds` causes in all."""
    periods = days["period"].unique().sort()
    sample = sample.filter(pl.col("period").is_in(periods.implode()))

    def cells(rows: pl.DataFrame) -> tuple[Ints, Ints]:
        cause = rows["cause"].replace_strict(names, range(len(names)), default=len(names))
        return periods.search_sorted(rows["period"]).to_numpy().astype(int), cause.cast(
            int
        ).to_numpy()

    counts = np.zeros((len(periods), len(names) + 1), dtype=np.int64)
    np.add.at(counts, cells(days), days["runs"].to_numpy())
    period, cause = cells(sample)
    effect = share_design(panel_of(sample), cause, len(names) + 1, period, len(periods)).effect
    runs = counts.sum(axis=1, keepdims=True)
    shares = vars(beta_shares(counts[:, :-1], runs, kinds, effect[:, :-1]))
    figures = {"n": counts[:, :-1], "runs": runs.repeat(len(names), axis=1), **shares}
    rows = periods.to_frame().join(
        pl.DataFrame({"cause": names}), how="cross", maintain_order="left_right"
    )
    return rows.with_columns(**{name: values.ravel() for name, values in figures.items()})
