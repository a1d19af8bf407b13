"""Families, fit tests and tails, through their tables, figures and report sections."""

import io
import time

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from support import tally_of

from benchmarks.calibration.families import dagum, gamma
from runfit.analyses.distribution import section as distribution
from runfit.analyses.distribution.figures import charts
from runfit.analyses.distribution.goodness_of_fit import check_fit
from runfit.analyses.distribution.ranking import rank_families
from runfit.analyses.suspects import section as outliers
from runfit.analyses.suspects.outliers import fit_tail
from runfit.families.catalogue import FAMILIES
from runfit.inference.survival import product_limits
from runfit.results import Results
from runfit.tallies import cells

# Maximum log-likelihoods of the Canabalt scores, from SciPy's fits with the location fixed at 0.
CANABALT = {
    "dagum": -11215.27,
    "burr12": -11219.66,
    "beta_negative_binomial": -11231.74,
    "loglogistic": -11235.25,
    "gamma": -11250.67,
    "negative_binomial": -11250.67,
    "weibull": -11277.60,
    "lognormal": -11287.56,
    "exponential": -11349.77,
    "lomax": -11349.77,
    "pareto": -12478.26,
    "poisson": -1522101.80,
}


def analyse(tallies, samples=99):
    tables = rank_families(tallies) | fit_tail(tallies)
    return tables | check_fit(tallies, families=tables["families"], test_samples=samples, seed=2011)


def text_of(section):
    return " ".join([*section.findings, *section.paragraphs])


def rng():
    return np.random.default_rng(7)


def rounded(n):
    return np.rint(gamma(rng(), n))


@pytest.fixture(scope="module")
def real(canabalt):
    return analyse(canabalt, 999)


def test_canabalt_ranking(real):
    families = real["families"]
    assert dict(families.select("family", "log_likelihood").rows()) == pytest.approx(
        CANABALT, abs=0.02
    )
    assert families["aic"].is_sorted()
    assert families.filter(pl.col("status") != "ok").select("family", "status").rows() == [
        ("lomax", "boundary")
    ]
    found = real["family_parameters"].filter(family="dagum")["estimate"].to_list()
    assert found == pytest.approx([2.839, 0.570, 4746], rel=1e-3)


def test_canabalt_fit_tests(real):
    tests = real["goodness_of_fit"]

    def overall(family, test="ks"):
        return tests.filter(family=family, grouping="all", test=test).row(0, named=True)

    assert round(overall("gamma")["statistic"], 6) == 0.049852
    assert round(overall("gamma")["p_value_naive"], 4) == 0.0048
    assert (overall("gamma")["p_value"], overall("gamma")["samples"]) == (0.001, 999)
    assert round(overall("dagum")["statistic"], 4) == 0.0219
    assert overall("dagum")["p_value"] == pytest.approx(0.06, abs=0.025)
    assert round(overall("poisson", "dispersion")["statistic"]) == 3358
    assert overall("poisson")["p_value"] == 0.001
    assert (
        tests.filter(pl.col("grouping") != "all").group_by("group").len()["len"].to_list()
        == [4] * 10
    )
    assert not tests.select("family", "grouping", "group", "test").is_duplicated().any()


def test_canabalt_report(real):
    section = distribution.section(Results(real, unit="m"))
    assert section.findings[0].startswith("A typical run reaches 3,401 m (95% interval 3,249 to")
    assert "the Dagum fits best. Even so, the data reject it" in text_of(section)
    assert "3,358 times the variance" in text_of(section)
    assert not outliers.section(Results(real)).findings
    for chart in charts(Results(real)):
        chart.draw().savefig(picture := io.BytesIO(), format="svg")
        assert picture.tell() < 60_000


ODD = {
    "one run": lambda: tally_of([5]),
    "equal": lambda: tally_of([70, 70, 70]),
    "equal group": lambda: tally_of([70.0] * 20 + [*rounded(20)], kind=["a"] * 20 + ["b"] * 20),
    "all zero": lambda: tally_of([0] * 30, resolution=0),
    "zeros": lambda: tally_of([0, 0, 3, 8, 21]),
    "unrounded zeros": lambda: tally_of([0.0] * 20 + [*gamma(rng(), 100)]),
    "two values": lambda: tally_of([0, 1] * 60),
    "tiny": lambda: tally_of(np.linspace(0.021, 0.028, 10).round(4)),
    "all censored": lambda: tally_of(rounded(30), censored=[True] * 30),
    "27 of 30 censored": lambda: tally_of(rounded(30), censored=np.arange(30) > 2),
    "six orders": lambda: tally_of(np.rint(rng().lognormal(6, 3, 300))),
    "overlapping intervals": lambda: tally_of(gamma(rng(), 300), resolution=100),
    "two players": lambda: tally_of(rounded(120), player=["a", "b"] * 60),
}


@pytest.fixture(scope="module")
def usual():
    return analyse(tally_of(rounded(300)))


@pytest.mark.parametrize("case", ODD)
def test_odd_data_give_the_same_tables_and_no_false_number(case, usual):
    tables = analyse(ODD[case]())
    assert {name: table.schema for name, table in tables.items()} == {
        name: table.schema for name, table in usual.items()
    }
    for table in tables.values():
        assert all(column.is_finite().all() for column in table.select(pl.col(pl.Float64)))
    assert sorted(tables["families"]["family"]) == sorted(FAMILIES)
    for name in ("families", "goodness_of_fit", "tail"):
        assert tables[name].filter(pl.col("status") != "ok")["reason"].null_count() == 0
    results = Results(tables)
    assert distribution.section(results).findings
    assert "None" not in text_of(distribution.section(results)) + text_of(outliers.section(results))
    drawn = [chart.draw() for chart in charts(results)]
    if case in ("tiny", "zeros", "six orders"):
        assert len(drawn) == 4
        for figure in drawn:
            figure.savefig(io.BytesIO(), format="svg")


def test_nothing_is_shown_without_the_tables():
    assert distribution.section(Results({})) is outliers.section(Results({})) is None
    assert not list(charts(Results({})))


def test_three_deaths_in_thirty_finish_at_once_and_honestly():
    tallies, started = ODD["27 of 30 censored"](), time.process_time()
    tables = analyse(tallies, 999)
    assert time.process_time() - started < 2
    assert tables["families"].filter(family="dagum")["status"].item() == "skipped"
    assert "cannot tell which family" in text_of(distribution.section(Results(tables)))


def test_no_fitted_percentile_lies_beyond_a_time_limit():
    scores = rounded(500)
    tables = rank_families(tally_of(scores.clip(max=6000), censored=scores > 6000))
    fitted = tables["percentiles"].filter(model="gamma")
    assert fitted["status"].to_list() == ["ok"] + ["beyond the highest score"] * 3
    assert tables["percentiles"].select(pl.max_horizontal("estimate", "upper").max()).item() <= 6000
    assert tables["distribution_quantiles"]["fitted"].max() <= 6000


def test_wins_are_final_scores():
    scores = rounded(200)
    plain, won = rank_families(tally_of(scores)), rank_families(tally_of(scores, won=scores > 5000))
    assert_frame_equal(plain["families"], won["families"])


@pytest.mark.parametrize("factor", [1e6, 1e-6])
def test_unrounded_scores_give_the_same_answers_at_any_scale(factor):
    scores = dagum(rng(), 300)
    plain, scaled = analyse(tally_of(scores)), analyse(tally_of(scores * factor))
    shape = pl.col("parameter").is_in(["shape", "c", "d", "sigma"])
    assert_frame_equal(
        *(t["family_parameters"].filter(shape) for t in (plain, scaled)), rel_tol=1e-4
    )
    assert_frame_equal(plain["goodness_of_fit"], scaled["goodness_of_fit"], rel_tol=1e-4)
    assert_frame_equal(*(t["outliers"].select("expected_count") for t in (plain, scaled)))


def test_binning_is_far_below_the_uncertainty(monkeypatch):
    scores = np.rint(10 * dagum(rng(), 30_000))
    binned = tally_of(scores)
    monkeypatch.setattr(cells, "MOST_SCORES", 10**6)
    exact = tally_of(scores)
    assert binned.binned and not exact.binned
    ours, truth = rank_families(binned), rank_families(exact)
    for table, label in (("family_parameters", "family"), ("percentiles", "model")):
        a, b = (t[table].filter(pl.col(label).is_in(["dagum", "recorded"])) for t in (ours, truth))
        assert ((a["estimate"] - b["estimate"]).abs() < 0.05 * (b["upper"] - b["lower"])).all()
    assert ours["families"]["aic"][0] == pytest.approx(truth["families"]["aic"][0], abs=1)


def test_copies_of_a_players_run_add_no_certainty():
    scores = rounded(300)
    once = analyse(tally_of(scores))
    copies = analyse(tally_of(scores.repeat(5), player=np.arange(300).repeat(5)))

    def widths(tables):
        rows = [
            tables["family_parameters"].filter(family="gamma"),
            tables["tail"],
            tables["percentiles"].filter(
                pl.col("model").is_in(["recorded", "gamma"]), percentile=50
            ),
        ]
        return np.concatenate([table["upper"] - table["lower"] for table in rows])

    np.testing.assert_allclose(widths(copies), widths(once), rtol=0.2)
    assert_frame_equal(*(t["goodness_of_fit"].filter(family="gamma") for t in (once, copies)))


def test_the_tail_agrees_with_scipy():
    scores = dagum(rng(), 3000)
    tail = fit_tail(tally_of(scores), tail_threshold=9000)["tail"]
    shape, _, scale = stats.genpareto.fit(scores[scores > 9000] - 9000, 0.3, floc=0, scale=3000)
    assert tail["estimate"].to_list() == pytest.approx([shape, scale], rel=1e-3)
    assert tail.select("threshold", "runs").row(0) == (9000, (scores > 9000).sum())


def test_the_chosen_threshold_passes_over_a_body_of_another_shape():
    scores = np.r_[rng().uniform(0, 100, 4700), 100 + 50 * rng().pareto(2, 300)]
    shape = fit_tail(tally_of(scores))["tail"].row(0, named=True)
    assert shape["threshold"] > 100
    assert shape["lower"] < 0.5 < shape["upper"]


@pytest.mark.parametrize("cheats", [1, 30])
def test_wild_scores_are_flagged_with_their_lines_and_kept(cheats):
    honest = rounded(1000)
    tables = analyse(tally_of(np.r_[[9_999_999] * cheats, honest]))
    flagged = tables["outliers"].filter("flagged")
    assert flagged["line"].to_list() == list(range(2, 2 + cheats))
    assert flagged["expected_count"].max() < 1e-3
    assert tables["outliers"]["expected_count"][cheats] > 0.1
    assert tables["distribution_runs"]["runs"].item() == 1000 + cheats
    section = outliers.section(Results(tables))
    assert "9,999,999 (runs.csv, line 2)" in section.findings[0]
    assert "very heavy" not in text_of(section)


@pytest.mark.parametrize("runs", [120, 250])
def test_a_constant_risk_seldom_passes_for_a_ceiling(runs):
    samples = np.random.default_rng(0).exponential(1000, (60, runs)).round()
    texts = [text_of(outliers.section(Results(fit_tail(tally_of(each))))) for each in samples]
    assert sum("as at a ceiling" in text or "had a ceiling" in text for text in texts) <= 3


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_empty_simulated_sample_has_a_finite_curve():
    alive, followed = product_limits(*np.zeros((2, 3), dtype=int))
    assert np.isfinite([alive, followed]).all()
