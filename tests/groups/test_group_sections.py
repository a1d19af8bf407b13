"""The sections and figures about groups, from tallies to the page."""

import io

import numpy as np
import polars as pl
import pytest
from group_results import group_results
from support import tally_of

from runfit.analyses.groups import section as groups
from runfit.analyses.groups.figures import charts
from runfit.analyses.replications import section as published
from runfit.analyses.suspects import section as outliers
from runfit.analyses.suspects.outliers import fit_tail
from runfit.results import Results

RNG = np.random.default_rng(1)
SCORES = RNG.gamma(2, 500, 300).round() + 1
ODD = {
    "one run": ([5], {"g": ["a"]}),
    "no groupings": ([0, 0, 3, 8, 21], {}),
    "all zero": ([0] * 4, {"g": list("aabb")}),
    "all equal": ([70] * 6, {"g": list("aaabbb"), "player": list("xxxxyy")}),
    "two runs": ([3, 9], {"g": list("ab")}),
    "tiny values": (np.linspace(0.021, 0.028, 10).round(3), {"g": list("ab") * 5}),
    "zeros beside scores": (
        [0.0] * 40 + [70] * 3 + list(SCORES[:40]),
        {"g": [*"z" * 40, *"eee", *"a" * 40]},
    ),
    "six orders": (
        SCORES * np.tile([1, 1e3, 1e6], 100),
        {"cause": ["長い" * 30, "$x$", "c"] * 100},
    ),
}


@pytest.fixture(scope="module")
def report(canabalt):
    return group_results(canabalt, unit="m")


def test_canabalt_findings(report):
    device, death = groups.section(report).findings
    assert device.startswith("Scores differ by device: the mean of “iPad” is 1.2")
    assert "first hallway” is 2.3% of that of the rest" in death


def test_the_replication_says_where_it_differs(report):
    text = " ".join(published.section(report).paragraphs)
    assert "shape 1.76 (95% interval 1.64 to 1.9)" in text
    assert "more spread than the runs have" in text
    assert "0.877 in the 13 runs recorded" in text


def test_each_grouping_has_its_three_figures(report):
    assert [chart.section for chart in charts(report)] == ["groups", "published", "published"] * 2


def test_like_groups_are_not_said_to_differ():
    tallies = tally_of(SCORES, g=list("abc") * 100, cause=list("uv") * 150)
    (finding,) = groups.section(group_results(tallies, published=False)).findings
    assert finding.startswith("The data cannot tell whether scores differ by g.")


def test_a_heavy_tail_is_compared_by_medians():
    scores = np.random.default_rng(2).lognormal(0, 2, 600) * np.tile([100, 500], 300)
    results = group_results(tally_of(scores, g=list("ab") * 300), published=False)
    assert "the median of “b” is" in groups.section(results).findings[0]
    assert [chart.title for chart in charts(results)] == ["Median and 90th percentile by g"]


def test_a_run_that_decides_a_mean_is_mentioned_once():
    tallies = tally_of([*SCORES, *[100] * 11, 30_000], g=["phone"] * 300 + ["watch"] * 12)
    results = group_results(tallies, published=False, priors=False)
    results.tables.update(fit_tail(tallies))
    decided = results.tables["group_runs"].filter("one_run_decides")
    assert decided.select("group", "line").rows() == [("watch", 313)]
    paragraphs = groups.section(results).paragraphs + outliers.section(results).paragraphs
    (text,) = (text for text in paragraphs if "decides the mean" in text)
    assert "g “watch”: 2,592 with it, 100 without" in text


def test_a_ratio_that_the_data_leave_open_is_not_quoted():
    """One player on each side scores three times the other, and pooling puts the ratio near 1."""
    sides = np.repeat(["a", "b"], 150)
    tallies = tally_of(SCORES * np.repeat([1, 3], 150), g=sides, player=sides)
    (finding,) = groups.section(group_results(tallies, published=False, priors=False)).findings
    assert "times" not in finding


def test_nothing_is_shown_without_tables():
    empty = Results({})
    assert (groups.section(empty), published.section(empty), list(charts(empty))) == (
        None,
        None,
        [],
    )


@pytest.mark.filterwarnings("error::UserWarning", "ignore:Glyph")
@pytest.mark.parametrize("case", ODD)
def test_odd_data_reach_the_page(case, report):
    scores, columns = ODD[case]
    results = group_results(tally_of(scores, **columns))
    for name, table in results.tables.items():
        assert table.schema == report.tables[name].schema
        assert table.select(pl.all_horizontal(pl.col(pl.Float64).is_finite().all())).item()
    for section in filter(None, [groups.section(results), published.section(results)]):
        text = " ".join(section.findings + section.paragraphs)
        assert not any(bad in text for bad in ("None", "nan", "∞"))
    for chart in charts(results):
        chart.draw().savefig(io.BytesIO(), format="svg")
