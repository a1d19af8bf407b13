import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import patterned_runs, tally_of

from benchmarks.calibration import groups as calibration
from benchmarks.calibration.populations import covered
from runfit.analyses.groups.pooled import fit_pooled
from runfit.analyses.groups.priors import vary_priors

ENDS = ["estimate", "lower", "upper"]


def row(tables, group, quantity):
    rows = tables["groups"].filter(pl.col("group").str.contains(group), quantity=quantity)
    return rows.row(0, named=True)


def simulated(levels, runs, seed=1):
    group = np.repeat(np.arange(len(levels)), runs)
    scores = np.random.default_rng(seed).gamma(2, np.asarray(levels)[group] / 2)
    return scores, np.array([f"{j:04}" for j in group])


def test_canabalt_causes(canabalt):
    tables = fit_pooled(canabalt, grouping="death")
    hallway, wall = row(tables, "first hallway", "mean"), row(tables, "a wall", "sd")
    assert 100 < hallway["lower"] < hallway["upper"] < 107
    assert row(tables, "first hallway", "sd")["upper"] < 5
    assert wall["lower"] < 3481 < wall["upper"]
    assert row(tables, "entire hallway", "mean")["estimate"] > 3000
    assert [row(tables, "first hallway", "median")[end] for end in ENDS[1:]] == [102, 104]
    assert set(tables["groups"].filter(quantity="mean")["status"]) == {"ok"}
    assert tables["contrasts"]["versus"].to_list() == ["(rest)"] * 14


def test_the_whole_data_set_keeps_its_own_summaries(canabalt):
    tables, tally = fit_pooled(canabalt, grouping="all"), canabalt.overall()
    scores = np.repeat(tally.values, tally.counts)
    mean = row(tables, "all", "mean")
    expected = [scores.mean(), *stats.ttest_1samp(scores, 0).confidence_interval()]
    assert [mean[end] for end in ENDS] == pytest.approx(expected, rel=0.003)
    assert row(tables, "all", "median")["estimate"] == pytest.approx(np.median(scores), rel=0.01)
    assert tables["contrasts"].is_empty()


def test_repeat_players_widen_the_iphone_interval(shared):
    names = ["score", "death", "device", "player", "time"]
    runs = pl.read_csv(shared / "data/canabalt_players.csv", has_header=False, new_columns=names)
    runs = runs.unique(["player", "time"], keep="first", maintain_order=True)
    tallies = tally_of(runs["score"], device=runs["device"], player=runs["player"])
    mean = row(fit_pooled(tallies, grouping="device"), "iPhone", "mean")
    # The cluster-robust standard error is 251, and the gamma model's 121.
    assert 251 < (mean["upper"] - mean["lower"]) / 3.92 < 320


def test_direct_estimates_agree_with_survey():
    """survey 4.5, svydesign(~player): svymean, and svyquantile with interval.type = "mean"."""
    score, player, *_ = patterned_runs()
    tables = fit_pooled(tally_of(score, player=player), grouping="all")
    mean = row(tables, "all", "mean")
    assert mean["estimate"] == pytest.approx(833.896)
    assert mean["upper"] - mean["lower"] == pytest.approx(937.909 - 729.883, rel=0.06)
    survey = {"median": [743.57, 632, 881.71], "p90": [1552.71, 1430, 1833.14]}
    for quantity, expected in survey.items():
        found = [row(tables, "all", quantity)[end] for end in ENDS]
        assert found[0] == expected[0]
        ranks = np.searchsorted(np.sort(score), [found, expected])
        assert ranks[0] == pytest.approx(ranks[1], abs=4)


def test_a_ratio_that_pooling_leaves_alone_agrees_with_survey():
    """svycontrast(svyby(~score, ~g, design, svymean, covmat = TRUE), quote(log(a / b)))."""
    score, player, group, _ = patterned_runs()
    tallies = tally_of(score * np.where(group == "a", 5, 1), player=player, g=group)
    ends = np.log(fit_pooled(tallies, grouping="g")["contrasts"].select(ENDS).row(0))
    assert ends[0] == pytest.approx(np.log(5) - 0.0326, abs=0.03)
    # Student's quantile for some 25 players, against the normal one, makes up the difference.
    assert 1 < (ends[2] - ends[1]) / (2 * 1.96 * 0.13969) < 1.15


def test_each_ratio_has_its_own_p_value():
    rng, group = np.random.default_rng(1), np.repeat(["a", "b"], 2000)

    def tests(scores):
        tables = fit_pooled(tally_of(scores.round(), g=group, h=group), grouping="g")
        return [tables[name].row(0, named=True) for name in ("contrasts", "median_contrasts")]

    means, medians = tests(rng.lognormal(7, np.repeat([0.95, 0.4], 2000)))
    assert means["lower"] < np.exp((0.95**2 - 0.4**2) / 2) < means["upper"]
    assert means["p_value"] < 1e-20 < 0.01 < medians["p_value"]
    assert means["probability_higher"] == 1
    assert means["p_adjusted"] == pytest.approx(2 * means["p_value"], abs=0)
    shape = np.repeat([0.7, 20], 2000)
    means, medians = tests(rng.gamma(shape, 1000 / shape))
    assert medians["p_value"] < 1e-20 < 0.01 < means["p_value"]


def test_the_rest_has_the_median_of_the_other_runs():
    scores, group = simulated(100 * 1.3 ** np.arange(13), 31)
    tables = fit_pooled(tally_of(scores, g=group), grouping="g")
    own = tables["groups"].filter(quantity="median")["estimate"]
    rest = [np.quantile(scores[group != g], 0.5, method="inverted_cdf") for g in np.unique(group)]
    assert (own / tables["median_contrasts"]["estimate"]).to_list() == pytest.approx(rest)


def test_one_player_on_each_side_gets_no_p_value():
    scores, group = simulated([100, 300], 150)
    ratios = fit_pooled(tally_of(scores, g=group, player=group), grouping="g")["contrasts"]
    assert ratios["p_value", "status"].row(0) == (None, "too few runs")


def test_the_error_that_groups_share_through_players_does_not_average_out():
    """Thirty equal groups, all played by the same twelve players."""
    rng, player = np.random.default_rng(5), np.arange(6000) % 12
    scores = rng.gamma(4, 25, 6000) * rng.lognormal(0, 0.4, 12)[player]
    tallies = tally_of(scores, player=player, g=rng.integers(30, size=6000))
    for quantity in ("mean", "median"):
        whole, group = (row(fit_pooled(tallies, grouping=g), "", quantity) for g in ("all", "g"))
        assert 0.8 < (group["upper"] - group["lower"]) / (whole["upper"] - whole["lower"]) < 1.4


def test_no_nethack_percentile_is_above_its_best_run(shared):
    runs = calibration.real_runs(shared / "data")["NetHack"]
    for grouping in ("role", "race"):
        tables = fit_pooled(tally_of(**runs.to_dict()), grouping=grouping)
        rows = tables["groups"].filter(quantity="p90").join(tables["group_runs"], "group")
        assert rows.select((pl.max_horizontal(ENDS) <= pl.col("highest")).all()).item()
        assert set(tables["groups"].filter(quantity="mean")["status"]) == {"unreliable"}
    assert row(tables, "Orc", "p90")["estimate"] == 5928
    assert calibration.held_out_loss(runs, "role", 5, seed=0) < 0.95


def test_unfinished_and_suspect_laps_are_left_out():
    laps = np.r_[12.34, 21.5, 600, 78 + np.random.default_rng(0).gamma(2, 3, 1000)].round(2)
    scores = np.r_[laps, np.zeros(200)]
    tallies = tally_of(scores, censored=scores == 0, better="lower")
    tables = fit_pooled(tallies, grouping="all")
    assert tables["group_runs"]["n", "zeros"].row(0) == (len(laps), 0)
    assert row(tables, "all", "mean")["n"] == len(laps) - 3


def test_two_thousand_groups_are_covered_and_set_against_the_rest():
    levels = 1000 * np.exp(0.5 * np.random.default_rng(2).normal(size=2000))
    scores, group = simulated(levels, 10)
    tables = fit_pooled(tally_of(scores.round(), g=group), grouping="g")
    unit = stats.gamma(2, scale=0.5)
    truths = {"mean": 1, "sd": unit.std(), "median": unit.median()}
    for quantity, truth in truths.items():
        assert 0.92 < covered(tables["groups"].filter(quantity=quantity), truth * levels) < 0.98
    assert 0.92 < covered(tables["contrasts"], levels / levels.mean()) < 0.98


def test_a_median_at_the_edge_of_a_gap_is_covered():
    """Just over half of the runs are wins, which score alike and far above most deaths."""
    rng, group = np.random.default_rng(1), np.arange(24_000) // 60
    level, share = rng.lognormal(0, 0.3, 400), rng.random(24_000)
    scores = np.interp([*share, 0.5], [0, 0.3, 0.48, 1], [100, 700, 2700, 3400])
    tallies = tally_of(scores[:-1] * level[group], g=[f"{j:04}" for j in group])
    medians = fit_pooled(tallies, grouping="g")["groups"].filter(quantity="median")
    assert covered(medians, scores[-1] * level[medians["group"].cast(int)]) >= 0.92


def test_one_wild_run_marks_its_own_group_alone():
    scores, group = simulated([100, 100, 100], 200)
    scores[0] = 1e7
    tables = fit_pooled(tally_of(scores, g=group), grouping="g")
    assert tables["group_runs"]["one_run_decides"].to_list() == [True, False, False]
    assert tables["group_runs"]["mean_without_highest"][0] == pytest.approx(scores[1:200].mean())
    for quantity in ("mean", "sd"):
        statuses = tables["groups"].filter(quantity=quantity)["status"]
        assert statuses.to_list() == ["unreliable", "ok", "ok"]
    assert row(tables, "0000", "mean")["upper"] < 120
    assert tables["contrasts"]["status"].to_list() == ["unreliable", "unreliable", "ok"]
    assert tables["median_contrasts"]["estimate"].to_numpy() == pytest.approx(1, abs=0.15)


def test_the_sd_of_dagum_scores_is_covered_or_marked():
    """Canabalt's fit has no kurtosis, so the interval would cover two times in three."""
    dagum, rng = stats.burr(2.84, 0.57), np.random.default_rng(3)
    fits = [
        fit_pooled(tally_of(dagum.rvs(500, random_state=rng)), grouping="all") for _ in range(60)
    ]
    sds = pl.concat(tables["groups"].filter(quantity="sd") for tables in fits)
    held = pl.lit(dagum.std()).is_between("lower", "upper") | (pl.col("status") == "unreliable")
    assert sds.select(held.mean()).item() > 0.85


def test_a_light_tail_keeps_a_tight_sd_and_an_infinite_kurtosis_is_marked():
    rng = np.random.default_rng(4)
    light = row(fit_pooled(tally_of(rng.gamma(4, 1, 5000)), grouping="all"), "all", "sd")
    assert 1.9 < light["lower"] < 2 < light["upper"] < 2.1
    heavy = fit_pooled(tally_of(stats.fisk(3).rvs(5000, random_state=rng)), grouping="all")
    assert [row(heavy, "all", name)["status"] for name in ("mean", "sd")] == ["ok", "unreliable"]


def test_means_include_the_zeros():
    tables = fit_pooled(tally_of([0, 0, 3, 8, 21]), grouping="all")
    assert row(tables, "all", "mean")["estimate"] == pytest.approx(6.4, rel=0.01)
    assert row(tables, "all", "median")["estimate"] == 3


def test_equal_scores_keep_their_value_among_other_groups():
    scores, group = simulated([100, 150, 200], 30)
    tables = fit_pooled(tally_of([70.0, 70, 70, *scores.round()], g=[*"eee", *group]), grouping="g")
    mean = row(tables, "e", "mean")
    assert 68 < mean["lower"] < 70 < mean["upper"] < 72


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_changes_no_shape_or_p_value(unit):
    scores, group = simulated([100, 150, 200], [3, 30, 300])
    plain, scaled = (fit_pooled(tally_of(scores * u, g=group), grouping="g") for u in (1, unit))
    shapes = [t["groups"].filter(quantity="shape")[ENDS].to_numpy() for t in (plain, scaled)]
    assert shapes[1] == pytest.approx(shapes[0], rel=1e-6)
    p_values = [tables["contrasts"]["p_value"].to_list() for tables in (plain, scaled)]
    assert p_values[1] == pytest.approx(p_values[0], rel=1e-6)


def test_a_narrower_prior_pools_more():
    scores, group = simulated([100, 130, 170], [200, 200, 6])
    table = vary_priors(tally_of(scores, g=group), published=True)["prior_sensitivity"]
    assert table.select("model", "group", "quantity", "prior").is_unique().all()
    assert set(table["model"]) == {"pooled", "published"}
    small = table.filter(model="pooled", group="0002", quantity="mean")
    assert small["prior"].to_list() == ["narrower", "default", "wider"]
    assert small["width_ratio"][0] < small["width_ratio"][1] == 1 < small["width_ratio"][2]


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 0, 1, 2, 70, 70, 0.021, 1e6, 3e12]),
            st.integers(0, 14),
            st.integers(0, 3),
        ),
        min_size=1,
        max_size=40,
    )
)
def test_any_runs_give_ordered_and_possible_intervals(runs):
    score, group, player = zip(*runs, strict=True)
    tallies = tally_of(np.array(score, dtype=float), g=group, player=player)
    tables = fit_pooled(tallies, grouping="g")
    assert tables["groups"].height == 6 * len(set(group))
    for name in ("groups", "contrasts", "median_contrasts"):
        table = tables[name]
        assert table.select(pl.all_horizontal(pl.col(pl.Float64).is_finite().all())).item()
        assert table.select(pl.col("estimate").is_between("lower", "upper").all()).item()
    scores = tables["groups"].filter(pl.col("quantity").is_in(["mean", "median", "p90"]))
    possible = pl.col(ENDS).is_between(min(score), max(score)).all()
    assert scores.select(pl.all_horizontal(possible)).item()
    ratios = tables["contrasts"].drop_nulls(["p_value", "lower", "upper"])
    assert ratios.select(
        ((pl.col("p_value") > 0.05) == pl.lit(1).is_between("lower", "upper")).all()
    ).item()
