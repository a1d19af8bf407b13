import polars as pl

from benchmarks.calibration import obstacles
from benchmarks.calibration.populations import misses


def test_the_quick_study_meets_its_targets():
    """A few replicates say little alone, so cases with the same target are judged together."""
    rows, weight = pl.DataFrame(obstacles.study(2, seed=2011)), pl.col("replicates")
    pooled = rows.group_by("low", "high").agg(
        weight.sum(), pl.col("value").dot(weight) / weight.sum()
    )
    assert not misses(pooled.to_dicts())
