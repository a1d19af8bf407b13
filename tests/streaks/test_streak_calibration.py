from benchmarks.calibration.populations import misses
from benchmarks.calibration.streaks import study


def test_a_quick_study_meets_its_targets_within_chance():
    assert not misses(study(40, seed=1))
