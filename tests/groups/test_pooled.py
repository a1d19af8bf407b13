import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import tally_of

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
    assert set(tables["groups"]["status"]) == {"ok"}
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


def test_contrasts_find_the_true_ratio_and_match_scipys_rank_test():
    scores, group = simulated([100, 200, 200], 400)
    scores = scores.round(-1)
    tallies = tally_of(scores, g=group, other=np.arange(1200) % 2)
    first, _, equal = fit_pooled(tallies, grouping="g")["contrasts"].iter_rows(named=True)
    assert first["lower"] < 0.5 < first["upper"] < 0.6
    assert first["probability_higher"] == 0
    expected = stats.mannwhitneyu(scores[400:800], scores[800:], use_continuity=False).pvalue
    assert equal["p_value"] == pytest.approx(expected, rel=1e-6)
    assert first["p_adjusted"] == pytest.approx(2 * 3 * first["p_value"], abs=0)


def test_two_thousand_groups_are_covered_and_set_against_the_rest():
    levels = 1000 * np.exp(0.5 * np.random.default_rng(2).normal(size=2000))
    scores, group = simulated(levels, 10)
    tables = fit_pooled(tally_of(scores.round(), g=group), grouping="g")
    means = tables["groups"].filter(quantity="mean")
    for rows, truth in ((means, levels), (tables["contrasts"], levels / levels.mean())):
        lower, upper = rows["lower", "upper"].to_numpy().T
        assert 0.92 < np.mean((lower < truth) & (truth < upper)) < 0.98


def test_one_wild_run_marks_its_own_group_alone():
    scores, group = simulated([100, 100, 100], 200)
    scores[0] = 1e7
    tables = fit_pooled(tally_of(scores, g=group), grouping="g")
    assert tables["group_runs"]["one_run_decides"].to_list() == [True, False, False]
    assert tables["group_runs"]["mean_without_highest"][0] == pytest.approx(scores[1:200].mean())
    for quantity in ("mean", "sd"):
        statuses = tables["groups"].filter(quantity=quantity)["status"]
        assert statuses.to_list() == ["unreliable", "ok", "ok"]
    assert tables["contrasts"]["status"].to_list() == ["unreliable", "unreliable", "ok"]
    assert tables["median_contrasts"]["estimate"].to_numpy() == pytest.approx(1, abs=0.15)


def test_the_sd_of_dagum_scores_is_covered():
    """Canabalt's fit. The sample's own kurtosis would cover SciPy's sd two times in three."""
    dagum, rng = stats.burr(2.84, 0.57), np.random.default_rng(3)
    fits = (
        fit_pooled(tally_of(dagum.rvs(500, random_state=rng)), grouping="all", draws=1000)
        for _ in range(60)
    )
    sds = pl.concat(tables["groups"].filter(quantity="sd") for tables in fits)
    assert sds.select(pl.lit(dagum.std()).is_between("lower", "upper").mean()).item() > 0.85


def test_a_light_tail_keeps_a_tight_sd_and_an_infinite_variance_is_marked():
    rng = np.random.default_rng(4)
    light = row(fit_pooled(tally_of(rng.gamma(4, 1, 5000)), grouping="all"), "all", "sd")
    assert 1.9 < light["lower"] < 2 < light["upper"] < 2.1
    heavy = fit_pooled(tally_of(stats.fisk(2).rvs(5000, random_state=rng)), grouping="all")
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
    assert scaled["contrasts"]["p_value"].equals(plain["contrasts"]["p_value"])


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
def test_any_runs_give_ordered_finite_intervals(runs):
    score, group, player = zip(*runs, strict=True)
    tallies = tally_of(np.array(score, dtype=float), g=group, player=player)
    tables = fit_pooled(tallies, grouping="g", draws=1000)
    assert tables["groups"].height == 6 * len(set(group))
    for name in ("groups", "contrasts", "median_contrasts"):
        table = tables[name]
        assert table.select(pl.all_horizontal(pl.col(pl.Float64).is_finite().all())).item()
        assert table.select(pl.col("estimate").is_between("lower", "upper").all()).item()
