"""Odd but valid streak data, through the tables, the sections and the figures."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streak_support import attempts_of, cornell, kobe, streaks_of
from support import claims, evidence_of, results_of, unsupported_numbers

from benchmarks.calibration import scenarios
from benchmarks.calibration.reports import tally_attempts
from examples.simulated.make_shots import make_shots, simulate_attempts
from runfit.analyses.catalogue import providers
from runfit.analyses.hot_hand.measure import measure_hot_hand
from runfit.errors import InputError

CASES = {
    "all hits": attempts_of("1" * 30),
    "all misses": attempts_of("0" * 30),
    "one attempt": attempts_of("1"),
    "one named player": attempts_of("0110100111", player=["all"] * 10),
    "perfect and hopeless": attempts_of(
        "1" * 50 + "0" * 50, player=["日本"] * 50 + ["$x$ " * 40] * 50
    ),
    "perfect players": attempts_of("1" * 40, player=list("abcd") * 10),
    "one attempt each": attempts_of("0110", player=list("abcd")),
    "counts": tally_attempts([3, 0, 9], tries=[10, 1, 9], player=list("abc")),
    "each level once": tally_attempts([0, 1, 1, 0, 1] * 20, level=range(100)),
    "four streaks": streaks_of([3, 1, 2, 5]),
    "nothing finished": streaks_of([1, 1], unfinished=[True, True], player=["a", "b"]),
    "huge streaks": streaks_of([1, 10**9, 4_000, 7, 10**6, 3], player=list("aaabbb")),
}


def analysed(tallies, **prior):
    return results_of(tallies, "ability", "hot_hand", "streaks", **prior)


def sentences(results):
    writers = providers("section", "sections", results.tables)
    paragraphs = [text for write in writers for at in write(results) for text in at.paragraphs]
    return " ".join([*results.tables["findings"]["text"], *paragraphs])


def check_tables(results):
    for name, table in results.tables.items():
        if "lower" in table:
            assert (table["lower"] <= table["upper"] + 1e-5).all(), name
    assert not results.tables["ability"].select("model", "player").is_duplicated().any()
    assert not {"nan", "None", "None."} & set(sentences(results).split())


@pytest.mark.filterwarnings("ignore:Glyph")  # the viewer's fonts draw the text
@pytest.mark.parametrize("case", CASES)
def test_odd_data_give_tables_and_findings_with_evidence(case):
    results = analysed(CASES[case])
    check_tables(results)
    assert not unsupported_numbers(results)


@pytest.mark.parametrize("prior", [(0.001, 0.001), (1e6, 1e6), (0.01, 500)])
@pytest.mark.parametrize("case", ["all hits", "all misses", "perfect players"])
def test_extreme_priors(case, prior):
    results = analysed(CASES[case], prior=prior)
    check_tables(results)
    assert not unsupported_numbers(results)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 9), st.booleans()), min_size=1))
def test_any_short_record(rows):
    player, length, flag = map(list, zip(*rows, strict=True))
    check_tables(analysed(streaks_of(length, player=player, unfinished=flag, zeros_recorded=True)))
    session = [at % 2 for at in length]
    check_tables(analysed(tally_attempts(flag, player=player, session=session)))
    check_tables(analysed(tally_attempts(flag, level=length)))


def test_weak_data_say_so_and_the_forecast_is_the_one_on_its_curve():
    results = analysed(CASES["four streaks"])
    assert "62% (35% to 85%). There is too little data" in sentences(results)
    assert results.tables["findings"].filter(subject="lengths")["verdict"].item() == "unclear"
    assert results.tables["streak_reach"].filter(length=10)["estimate"].round(2).item() == 0.27
    assert "10 in a row is an estimated 27%" in evidence_of(results)["streak_reach"]


def test_cornell(shared):
    results = analysed(cornell(shared))
    assert not unsupported_numbers(results)
    overall, players = results.tables["findings"].filter(topic="hot_hand").iter_rows(named=True)
    pooled = results.tables["hot_hand_pooled"].row(2, named=True)
    assert (overall["estimate"], overall["p_value"]) == (pooled["estimate"], pooled["p_adjusted"])
    assert "than after 3 misses by 12.6 percentage points" in overall["text"]
    assert players["text"].startswith("“109” may have a hot hand")
    assert "109 54 100 54.0% 52.4%" in evidence_of(results)["ability_ranking"]


def test_kobe_is_too_short_to_rule_out_a_hot_hand(shared):
    results = analysed(kobe(shared))
    assert results.tables["findings"].filter(topic="hot_hand")["verdict"].to_list() == ["unclear"]
    assert not unsupported_numbers(results)


def test_the_example_finds_its_one_hot_player():
    results = analysed(tally_attempts(**make_shots().to_dict()))
    (text,) = claims(results)["text"]
    assert text.startswith("“player 07” has a hot hand")
    assert "difficulty that was not recorded would look the same" in text
    assert not unsupported_numbers(results)


def test_a_log_of_levels_ranks_nobody_and_says_why_it_has_no_hot_hand():
    results = analysed(tally_attempts(**scenarios.levels(np.random.default_rng(1))))
    tables = results.tables
    assert tables["findings"].select("topic", "verdict").rows() == [
        ("ability", "fact"),
        ("hot_hand", "unclear"),
    ]
    assert tables["ability"]["probability_best"].count() == tables["streak_forecast"].height == 0
    for name in ("hot_hand_pooled", "geometric_test", "longest"):
        assert tables[name]["p_value"].count() == 0
        assert all("which level comes next" in reason for reason in tables[name]["reason"])
    assert tables["hot_hand_pooled"]["estimate"].count() == 0
    assert not unsupported_numbers(results)


def test_counts_give_ability_and_the_reason_for_no_streaks():
    results = analysed(CASES["counts"])
    assert results.tables["ability"].filter(model="separate")["alpha"].to_list() == [4, 1, 10, 13]
    assert "do not give the order" in sentences(results)
    assert not {"hot_hand", "longest", "geometric_test"} & set(results.tables)
    with pytest.raises(InputError, match="no order"):
        measure_hot_hand(CASES["counts"])


@pytest.mark.parametrize(
    ("attempts", "hot_hand", "verdict"),
    [(500, 0, "unclear"), (200_000, 0, "none"), (200_000, 0.01, "none"), (5_000, 0.3, "claim")],
)
def test_nothing_is_ruled_out_by_too_little_data(attempts, hot_hand, verdict):
    shots = simulate_attempts([0.5], attempts, hot_hand=hot_hand, seed=1)
    found = analysed(attempts_of(shots["made"])).tables["findings"]
    assert found.filter(topic="hot_hand")["verdict"].item() == verdict
    assert found.filter(subject="lengths")["verdict"].item() == verdict


def test_a_clear_best_player_and_a_record_beyond_luck_are_claimed():
    length = [1, 2, 1, 1, 3, 1, 2, 1] * 20 + [3, 4, 6, 2, 5] * 10 + [90]
    results = analysed(streaks_of(length, player=["weak"] * 160 + ["strong"] * 51))
    texts = dict(claims(results).select("subject", "text").rows())
    assert texts["best player"].startswith("“strong” had the best")
    assert texts["record"].startswith("The longest streak is 90, by “strong”")
    assert not unsupported_numbers(results)
