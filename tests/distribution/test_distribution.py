"""Families, percentiles and fit tests, through their tables, findings, figures and sections."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import evidence_of, results_of, tally_of, unsupported_numbers

from benchmarks.calibration.families import dagum, gamma
from benchmarks.calibration.suspects import time_trial
from runfit.analyses.distribution.figures import charts
from runfit.analyses.distribution.ranking import rank_families
from runfit.analyses.distribution.section import sections
from runfit.families.catalogue import FAMILIES
from runfit.formatting import CLOCK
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


def analyse(tallies):
    return results_of(tallies, "distribution", "suspects").tables


def text_of(tables):
    return " ".join(text for section in sections(Results(tables)) for text in section.paragraphs)


def typical(tables):
    return tables["findings"].filter(topic="typical").row(0, named=True)


def rng():
    return np.random.default_rng(7)


def rounded(n):
    return np.rint(gamma(rng(), n))


@pytest.fixture(scope="module")
def real(canabalt):
    return analyse(canabalt)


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
    assert real["findings"].select("topic", "estimate").rows() == [("typical", 3401)]
    assert not unsupported_numbers(Results(real, unit="m"))
    assert "the Dagum has the best AIC. The data reject it" in text_of(real)
    assert "3,358 times" in text_of(real)
    assert set(real["percentiles"].filter(status="ok")["model"]) == {"recorded"}


def test_slay_the_spire_is_fitted_without_its_wins_and_within_its_floors(shared):
    runs = pl.read_ndjson(shared / "data/slay_the_spire.jsonl")
    floor, won = runs["floor_reached"], runs["victory"]
    results = results_of(tally_of(floor, won=won), "distribution", "suspects")
    tables = results.tables
    assert tables["distribution_runs"].select("runs", "won").row(0) == ((~won).sum(), won.sum())
    assert tables["percentiles"].select(pl.max_horizontal("estimate", "upper").max()).item() == 57
    assert set(tables["percentiles"].filter(status="ok")["model"]) == {"recorded"}
    boss = tables["score_values"].filter(score=16).row(0, named=True)
    assert boss["risk"] == pytest.approx((floor == 16).sum() / (floor >= 16).sum())
    assert boss["share"] == pytest.approx((floor == 16).mean())
    assert set(tables["tail"]["status"]) == {"skipped"}
    assert not unsupported_numbers(results)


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
    "all won": lambda: tally_of(rounded(30), won=[True] * 30),
    "none finished": lambda: tally_of(rounded(30), censored=[True] * 30, better="lower"),
    "guesses": lambda: tally_of(1 + rng().binomial(5, 0.6, 200), better="lower"),
    "no mistakes": lambda: tally_of(rng().geometric(0.03, 200) - 1, better="lower"),
    "two players": lambda: tally_of(rounded(120), player=["a", "b"] * 60),
}


@pytest.mark.parametrize("case", ODD)
def test_odd_data_give_the_declared_tables_and_no_false_number(case):
    results = results_of(ODD[case](), "distribution", "suspects")
    tables = results.tables
    assert sorted(tables["families"]["family"]) == sorted(FAMILIES)
    for name in ("families", "goodness_of_fit", "tail"):
        assert tables[name].filter(pl.col("status") != "ok")["reason"].null_count() == 0
    assert tables["findings"]["topic"].to_list() == ["typical"]
    assert ("No run finished." in tables["findings"]["text"]) == (case == "none finished")
    assert "None" not in text_of(tables) + "".join(tables["findings"]["text"])
    assert not unsupported_numbers(results)


def test_three_deaths_in_thirty_fit_no_large_family_and_trust_no_curve():
    tables = analyse(ODD["27 of 30 censored"]())
    assert tables["families"].filter(family="dagum")["status"].item() == "skipped"
    assert set(tables["percentiles"].filter(status="ok")["model"]) == {"recorded"}


def test_no_fitted_percentile_lies_above_max_score():
    scores = rounded(100)
    free, capped = (rank_families(tally_of(scores), max_score=cap) for cap in (None, scores.max()))
    assert free["percentiles"]["estimate"].max() > scores.max()
    assert capped["percentiles"]["estimate"].max() <= scores.max()


def test_zeros_are_drawn_at_zero():
    tables = analyse(tally_of(np.r_[[0] * 40, 1 + rng().lognormal(7, 2, 400).round()]))
    first = tables["distribution_bins"].filter(model="recorded").row(0, named=True)
    assert first["log_scale"] and (first["upper"], first["runs"]) == (0.5, pytest.approx(40))
    axes = next(charts(Results(tables))).figure().axes[0]
    heights, edges, _ = axes.patches[0].get_data()
    assert heights[0] == 40 and edges[0] < 0 < edges[1] and 0 in axes.get_xticks()


def test_a_wild_score_decides_neither_family_nor_axis_nor_headline():
    scores = rounded(500)
    honest, cheated = analyse(tally_of(scores)), analyse(tally_of(np.r_[scores, 1e9]))
    for name in ("families", "percentiles", "distribution_bins", "goodness_of_fit", "tail"):
        assert_frame_equal(honest[name], cheated[name])
    assert "suspect or idle: 1 run" in evidence_of(Results(cheated))["scores"]


def test_a_time_trial_turns_round_and_ignores_idle_and_unfinished_laps(monkeypatch):
    monkeypatch.setattr(Results, "score_form", CLOCK)
    laps = time_trial(rng())
    laps["score"][3:103], unfinished = 0, np.isin(np.arange(3200), np.arange(3, 103))
    results = results_of(tally_of(**laps, censored=unfinished), "distribution")
    tables, real = results.tables, np.sort(laps["score"][103:])
    recorded = tables["percentiles"].filter(model="recorded")
    assert recorded["percentile"].to_list() == [50, 10, 1, 0.1]
    expected = np.quantile(real, [0.5, 0.1, 0.01, 0.001], method="inverted_cdf")
    assert recorded["estimate"].to_list() == list(expected)
    assert "a typical run takes 1:2" in typical(tables)["text"]
    assert typical(tables)["text"].endswith("or less.")
    assert (
        60
        < tables["distribution_bins"]["lower"].min()
        < tables["distribution_bins"]["upper"].max()
        < 130
    )
    assert not unsupported_numbers(results)


def test_no_fitted_percentile_lies_beyond_a_time_limit():
    scores = rounded(500)
    tables = rank_families(tally_of(scores.clip(max=6000), censored=scores > 6000))
    fitted = tables["percentiles"].filter(model="gamma")
    assert fitted["status"].to_list() == ["ok"] + ["beyond the highest score"] * 3
    assert tables["percentiles"].select(pl.max_horizontal("estimate", "upper").max()).item() <= 6000
    assert tables["distribution_quantiles"]["fitted"].max() <= 6000


def test_wins_are_left_out_of_the_fits_and_drawn_apart():
    deaths = rounded(200)
    scores = np.r_[deaths, 20_000 + rounded(150)]
    plain, won = analyse(tally_of(deaths)), analyse(tally_of(scores, won=scores >= 20_000))
    for name in ("families", "goodness_of_fit"):
        assert_frame_equal(plain[name], won[name])
    assert typical(won)["estimate"] == np.sort(scores)[174]
    drawn = dict(won["distribution_bins"].group_by("model").agg(pl.col("runs").sum()).rows())
    assert (drawn["won"], drawn["ended"]) == (150, 200)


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


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_empty_simulated_sample_has_a_finite_curve():
    alive, followed = product_limits(*np.zeros((2, 3), dtype=int))
    assert np.isfinite([alive, followed]).all()
