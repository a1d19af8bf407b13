import pytest

from benchmarks.calibration import groups
from benchmarks.calibration.populations import misses


@pytest.mark.parametrize("case", groups.CASES, ids=lambda case: case.name)
def test_the_quick_study_meets_its_targets(case):
    assert not misses(groups.as_rows(case.name, groups.coverage(case, 20, seed=2011)))


def test_groups_that_do_not_differ_get_no_clear_ratio():
    assert groups.false_differences(groups.NO_DIFFERENCE[1], 20, seed=2011) <= 0.05
