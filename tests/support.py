import polars as pl

from runfit.tallies.reduce import tally_scores

ROLES = {"cause", "player", "time", "censored", "won"}


def tally_of(score, *, resolution=None, min_score=None, seed=2011, **columns):
    """Tallies of arrays. Columns other than the roles are groupings; the cause's is `death`."""
    rows = pl.LazyFrame({"score": score, **columns}).with_columns(
        pl.col("score").cast(pl.Float64),
        pl.col(set(columns) - {"time", "censored", "won"}).cast(pl.String),
        file=pl.lit("runs.csv"),
        line=pl.int_range(pl.len()) + 2,
    )
    return tally_scores(
        rows,
        groups=[name for name in columns if name not in ROLES],
        cause="death" if "cause" in columns else None,
        resolution=resolution,
        min_score=min_score,
        seed=seed,
    )
