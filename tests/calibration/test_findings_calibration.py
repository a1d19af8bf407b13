import numpy as np

from benchmarks.calibration import findings
from benchmarks.calibration.populations import misses


def test_the_quick_study_meets_its_target():
    assert not misses(findings.study(2, seed=2011))


def test_the_study_recognises_every_kind_of_claim():
    """Otherwise a reworded finding would pass for a report without claims."""
    rng = np.random.default_rng(1)
    runs = findings.simulate(rng, None, 0)
    ramped = findings.claims(runs | {"score": np.ceil(1000 * rng.weibull(2, findings.RUNS))}, 1)
    assert ramped.pop("risk changes along the run")

    late = runs["time"] > np.datetime64("2025-02-05")
    runs["score"] *= (1 + 2 * late) * (1 + runs["platform"])
    runs["score"][:60], runs["score"][60] = 500, 1e9
    runs["cause"][(runs["device"] == 1) & ~runs["won"]] = "5"
    planted = findings.claims(runs, 1)
    assert [kind for kind in ramped if not planted[kind]] == []
