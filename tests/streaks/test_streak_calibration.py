from benchmarks.calibration.streaks import study


def test_a_quick_study_meets_its_targets_within_binomial_error():
    for row in study(40, seed=1):
        slack = 3 * (0.05 * 0.95 / row["replicates"]) ** 0.5
        assert row["low"] - slack <= row["value"] <= row["high"] + slack, row
