import numpy as np

from benchmarks.calibration import findings
from benchmarks.calibration.populations import misses


def test_the_quick_study_meets_its_target():
    """Of these 24 reports, six with a false claim fail it."""
    assert not misses(findings.study(6, seed=2011))


def test_the_check_fails_a_study_that_misses():
    row = {"low": 0, "high": 0.05, "replicates": 24}
    assert misses([row | {"value": 6 / 24}])
    assert not misses([row | {"value": 2 / 24}])


def test_the_study_sees_every_kind_of_claim():
    """Otherwise a topic that was left out would pass for one without false claims."""
    rng = np.random.default_rng(1)
    runs = findings.simulate(rng, None, 0)
    late = runs["time"] > np.datetime64("2025-02-05")
    runs["score"] *= (1 + 2 * late) * (1 + runs["platform"])
    runs["score"][:60], runs["score"][60] = rng.integers(500, 503, 60), 1e9
    runs["cause"][(runs["device"] == 1) & ~runs["won"]] = "5"
    assert findings.claimed(runs, 1) >= {"groups", "causes", "spikes", "outliers", "trend"}

    player, number = np.divmod(np.arange(800), 10)
    practised = {"score": (rng.gamma(4, 100, 800) * (number + 1) ** 0.4).round(), "player": player}
    assert findings.claimed(practised, 1) == {"practice"}
