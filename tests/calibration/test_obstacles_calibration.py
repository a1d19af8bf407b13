from collections import defaultdict

from scipy import stats

from benchmarks.calibration import obstacles


def test_the_quick_study_meets_its_targets():
    """Two replicates say little alone, so cases with the same target are judged together."""
    totals = defaultdict(lambda: [0, 0])
    for row in obstacles.study(2, seed=2011):
        totals[row["low"], row["high"]][0] += round(row["value"] * row["replicates"])
        totals[row["low"], row["high"]][1] += row["replicates"]
    for (low, high), (held, trials) in totals.items():
        assert stats.binom.ppf(0.005, trials, low) <= held <= stats.binom.ppf(0.995, trials, high)
