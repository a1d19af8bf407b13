import math

from benchmarks.calibration import groups

REPLICATES = 15


def test_the_quick_study_meets_its_targets():
    missed = []
    for row in groups.study(REPLICATES, seed=2011):
        # A replicate holds several groups on each side of SMALL, except in the case of three.
        trials = row["replicates"] * (
            3 if "groups" in row["measure"] and "three" not in row["case"] else 1
        )
        slack = 3 * math.sqrt(0.05 * 0.95 / trials)
        if not row["low"] - slack <= row["value"] <= row["high"] + slack:
            missed.append(row)
    assert not missed
