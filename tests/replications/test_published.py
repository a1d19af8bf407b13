import numpy as np
import polars as pl
import pytest
from support import tally_of

from runfit.analyses.replications import hierarchy
from runfit.analyses.replications.gamma import fit_gamma
from runfit.analyses.replications.published import fit_published


def assert_matches_reference(canabalt, shared, grouping, seed):
    reference = pl.read_csv(shared / "reference/canabalt_published.csv").filter(grouping=grouping)
    rows = fit_published(canabalt, grouping=grouping, seed=seed)["groups"]
    paired = rows.join(reference, on=["group", "n", "quantity"])
    assert paired.height == reference.height
    for column, tolerance in (("estimate", 0.02), ("lower", 0.05), ("upper", 0.05)):
        expected = paired[f"{column}_right"].to_numpy()
        assert paired[column].to_numpy() == pytest.approx(expected, rel=tolerance)
    assert rows["effective_draws"].min() > 7000


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("grouping", ["device", "death"])
def test_canabalt_matches_the_reference(canabalt, shared, grouping, seed):
    assert_matches_reference(canabalt, shared, grouping, seed)


def test_the_quadrature_for_many_groups_matches_it_too(canabalt, shared, monkeypatch):
    monkeypatch.setattr(hierarchy, "_MOST_DRAWN", 0)
    assert_matches_reference(canabalt, shared, "device", 1)


@pytest.mark.parametrize("shape", [0.2, 2])
def test_one_group_has_nearly_the_posterior_of_one_gamma(shape):
    tallies = tally_of(np.random.default_rng(1).gamma(shape, 500, 200))
    rows = fit_published(tallies, grouping="all")["groups"].sort("quantity")
    exact = fit_gamma(tallies)["gamma"].sort("quantity")
    ends = ["estimate", "lower", "upper"]
    assert rows[ends].to_numpy() == pytest.approx(exact[ends].to_numpy(), rel=0.03)


def test_two_thousand_groups_from_the_model_are_covered():
    rng = np.random.default_rng(2)
    shape, rate = rng.gamma(8, 0.25, 2000), rng.gamma(5, 1e-4, 2000)
    group = np.repeat(np.arange(2000), 12)
    tallies = tally_of(rng.gamma(shape[group], 1 / rate[group]), g=[f"{j:04}" for j in group])
    rows = fit_published(tallies, grouping="g")["groups"]
    for quantity, truth in (("shape", shape), ("mean", shape / rate)):
        lower, upper = rows.filter(quantity=quantity)["lower", "upper"].to_numpy().T
        assert np.mean((lower < truth) & (truth < upper)) == pytest.approx(0.95, abs=0.018)


def test_zeros_are_left_out_and_equal_scores_converge():
    scores = [0.0, 0, 70, 70, 70, 0, *np.random.default_rng(3).gamma(2, 50, 40).round() + 1]
    tallies = tally_of(scores, g=list("zzeeea") + list("ab") * 20)
    rows = fit_published(tallies, grouping="g")["groups"].filter(quantity="mean")
    assert rows["n", "status"].rows() == [(20, "ok"), (20, "ok"), (3, "ok"), (0, "all zero")]


def test_a_fit_that_does_not_converge_shows_no_estimates(canabalt, monkeypatch):
    monkeypatch.setattr(hierarchy, "_ENOUGH_SHARE", 100)
    rows = fit_published(canabalt, grouping="device", draws=1000)["groups"]
    assert rows["status", "estimate"].unique().rows() == [("failed", None)]
