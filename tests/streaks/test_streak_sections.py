"""Odd but valid streak data, through the tables, the sections and the figures."""

import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streak_support import attempts_of, cornell, streaks_of

from examples.simulated.make_shots import make_shots
from runfit.analyses.streaks import ability_section as ability
from runfit.analyses.streaks import geometric_section as geometric
from runfit.analyses.streaks import hot_hand_section as hot_hand
from runfit.analyses.streaks import longest_section as longest
from runfit.analyses.streaks.ability import estimate_ability
from runfit.analyses.streaks.figures import charts
from runfit.analyses.streaks.geometric import check_geometric
from runfit.analyses.streaks.hot_hand import measure_hot_hand
from runfit.analyses.streaks.longest import judge_longest
from runfit.results import Results

CASES = {
    "all hits": attempts_of("1" * 30),
    "all misses": attempts_of("0" * 30),
    "one attempt": attempts_of("1"),
    "one named player": attempts_of("0110100111", player=["all"] * 10),
    "perfect and hopeless": attempts_of(
        "1" * 50 + "0" * 50, player=["日本"] * 50 + ["$x$ " * 40] * 50
    ),
    "perfect players": attempts_of("1" * 40, player=list("abcd") * 10),
    "four streaks": streaks_of([3, 1, 2, 5]),
    "nothing finished": streaks_of([1, 1], unfinished=[True, True], player=["a", "b"]),
    "huge streaks": streaks_of([1, 10**9, 4_000, 7, 10**6, 3], player=list("aaabbb")),
}


def analysed(tallies, **prior):
    tables = estimate_ability(tallies, **prior) | judge_longest(tallies, **prior)
    return Results(tables | check_geometric(tallies) | measure_hot_hand(tallies), kind=tallies.kind)


def sentences(results):
    sections = (module.section(results) for module in (ability, geometric, longest, hot_hand))
    return " ".join(text for at in sections if at for text in at.findings + at.paragraphs)


SCHEMAS = {name: table.schema for name, table in analysed(CASES["one named player"]).tables.items()}


def check_tables(results):
    assert {name: table.schema for name, table in results.tables.items()} == SCHEMAS
    for name, table in results.tables.items():
        assert all(each.is_finite().all() for each in table.select(pl.col(pl.Float64))), name
        if "lower" in table:
            assert (table["lower"] <= table["upper"] + 1e-5).all(), name
    assert not results.tables["ability"].select("model", "player").is_duplicated().any()
    assert not {"nan", "None"} & set(sentences(results).split())


@pytest.mark.filterwarnings("ignore:Glyph")  # the viewer's fonts draw the text
@pytest.mark.parametrize("case", CASES)
def test_odd_data_give_typed_tables_sentences_and_figures(case):
    results = analysed(CASES[case])
    check_tables(results)
    for chart in charts(results):
        chart.draw().savefig(picture := io.BytesIO(), format="svg")
        assert picture.tell() < 60_000


@pytest.mark.parametrize("prior", [(0.001, 0.001), (1e6, 1e6), (0.01, 500)])
@pytest.mark.parametrize("case", ["all hits", "all misses", "perfect players"])
def test_extreme_priors(case, prior):
    results = analysed(CASES[case], prior=prior)
    check_tables(results)
    assert next(charts(results)).draw().axes


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 9), st.booleans()), min_size=1))
def test_any_short_record(rows):
    player, length, flag = map(list, zip(*rows, strict=True))
    check_tables(analysed(streaks_of(length, player=player, unfinished=flag, zeros_recorded=True)))
    check_tables(analysed(attempts_of(flag, player=player, session=[str(at % 2) for at in length])))


def test_weak_data_say_so():
    text = sentences(analysed(CASES["four streaks"]))
    assert "62% (95% interval 35% to 85%). There is too little data" in text
    assert "too few streaks to tell" in text


def test_cornell(shared):
    text = sentences(analysed(cornell(shared)))
    assert "13 percentage points higher than after 3 misses" in text
    assert "for 5 of 25 players" in text
    assert "After Holm's correction that leaves “109”." in text


def test_the_example_finds_its_one_hot_player():
    shots = make_shots().cast({"made": pl.Boolean, "session": pl.String})
    results = analysed(attempts_of(**shots.to_dict()))
    assert "“player 07” has a hot hand" in sentences(results)
    assert len([chart.draw() for chart in charts(results)]) == 6


def test_scores_have_no_streak_sections_or_figures():
    assert not sentences(Results({}))
    assert not list(charts(Results({})))
