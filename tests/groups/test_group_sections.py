"""The sections and figures about groups, from tallies to the page."""

import re

import numpy as np
import polars as pl
import pytest
from support import evidence_of, results_of, tally_of

from runfit.analyses.groups.figures import charts
from runfit.analyses.replications.section import sections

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
    "single runs": ([3, 9, 20, 0], {"cause": list("abcd"), "g": list("abcd")}),
    "all won": ([3, 9, 20], {"won": [True] * 3, "cause": ["(won)"] * 3, "g": list("aab")}),
    "none finished": ([0, 0, 5], {"censored": [True] * 3, "g": list("aab"), "better": "lower"}),
    "a group of one suspect": (
        [*SCORES, 1e9],
        {"cause": [*"ab" * 150, "c"], "g": [*"x" * 300, "y"]},
    ),
    "six orders": (
        SCORES * np.tile([1, 1e3, 1e6], 100),
        {"cause": ["長い" * 30, "$x$", "c"] * 100},
    ),
}


def test_canabalt_is_described_and_replicated_without_a_verdict(canabalt):
    results = results_of(canabalt, "groups", "replications", published=True, unit="m")
    assert results.tables["findings"].is_empty()
    text = " ".join(next(sections(results)).paragraphs)
    assert "shape 1.76 (1.64 to 1.90)" in text
    assert "against 0.877 recorded" in text
    shown = evidence_of(results)
    assert {"groups-death", "published-device", "shape-death", "ratios-device"} < set(shown)
    assert "groups-device" not in shown
    assert "the entire hallway 1 1,046 – 1,046 –" in shown["scores-death"]


def test_a_mean_that_a_few_runs_decide_is_shown_as_recorded_alone():
    scores = np.random.default_rng(2).lognormal(5, 2, 600)
    shown = evidence_of(results_of(tally_of(scores, g=list("ab") * 300), "groups"))
    assert shown["scores-g"].endswith(f"{scores[1::2].mean():,.0f}")
    assert "Estimated mean" not in shown["scores-g"]


def test_a_cheater_does_not_decide_the_axis():
    scores = np.r_[np.tile(SCORES, 3), 1000 * SCORES[:100] + 1e6]
    tallies = tally_of(scores, cause=[*"a" * 700, *"b" * 300], player=np.arange(1000).clip(max=900))
    (chart,) = charts(results_of(tallies, "groups"))
    assert chart.figure().axes[0].get_xlim()[1] < 2000


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "ignore:Glyph")
@pytest.mark.parametrize("case", ODD)
def test_odd_data_reach_the_page(case):
    scores, columns = ODD[case]
    tallies = tally_of(scores, **columns)
    results = results_of(tallies, "groups", "replications", "causes", published=True)
    assert results.tables["group_runs"].filter(pl.col("grouping") == "all")["n"][0] == len(scores)
    text = " ".join([*evidence_of(results).values(), *next(sections(results)).paragraphs])
    assert not re.search(r"None|\bnan\b|∞", text)
