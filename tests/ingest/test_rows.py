import json

import polars as pl
import pytest
from ingest.harness import column, ingest

from runfit.errors import InputError


def test_bad_scores_are_rejected_with_line_and_reason():
    cells = ["", "abc", "-1", "inf", "nan", 2**31 - 1, 2**32 - 1, 2**63 - 1, 5e9, 2**31, "-0"]
    result = ingest("score,x\n" + "".join(f"{cell},x\n" for cell in cells), max_score=4.5e9)
    assert result.rejected == {
        2: "score is blank",
        3: "score 'abc' is not a number",
        4: "score '-1' is negative",
        5: "score 'inf' is infinite",
        6: "score 'nan' is not a number",
        7: "score '2147483647' is an integer limit",
        8: "score '4294967295' is an integer limit",
        9: "score '9223372036854775807' is an integer limit",
        10: "score '5000000000.0' is above max_score, 4500000000",
    }
    assert str(result.rows["score"]) == "[2147483648.0, 0.0]"


def test_one_nan_among_clean_scores_is_rejected():
    assert list(ingest("score\n1.5\nNaN\n").rejected) == [3]


def test_scores_below_the_floor_are_filtered():
    assert ingest("score\n99\n100\n-1\n", min_score=100).counts == [(3, 1, 1, 0, 1)]


def test_the_columns_of_scores():
    result = ingest(
        "score,death,time,who,at\n1,quit,day,,\n",
        cause="death",
        player="who",
        time="at",
        groups=["time", "death"],
        censored=["quit"],
        won={"death": "won"},
    )
    assert dict(result.schema) == {
        "file": pl.Categorical,
        "line": pl.Int64,
        "score": pl.Float64,
        "cause": pl.Categorical,
        "censored": pl.Boolean,
        "group_time": pl.Categorical,
        "player": pl.String,
        "time": pl.Datetime("us", "UTC"),
        "won": pl.Boolean,
    }


def test_a_win_is_neither_a_death_nor_censored():
    text = "score,death,victory\n1,,TRUE\n2,,false\n3,Quit,\n4,quit,1\n"
    rows = ingest(text, cause="death", censored=["quit"], won={"victory": True}).rows
    assert rows["cause"] == ["(won)", "(missing)", "Quit", "(won)"]
    assert rows["won"] == [True, False, False, True]
    assert rows["censored"] == [False, False, True, False]


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        (True, [0]),
        (20, [1, 2]),
        ("iPad", [3]),
        (None, [4]),
        ("007", [5]),
        (["ipad", 7], [3, 5]),
        ({"not": [20, None]}, [0, 3, 5]),
        ({"min": 7, "max": 19.5}, [5]),
    ],
)
def test_conditions_match_alike_in_text_and_json(condition, kept):
    typed = [True, 20, 20.0, "iPad", None, "007"]
    lines = "\n".join(json.dumps({"score": 1, "x": cell}) for cell in typed)
    text = column("x", ["TRUE", "20", "20.0", " IPAD", "", "007"])
    assert ingest(lines, where={"x": condition}).rows["line"] == [n + 1 for n in kept]
    assert ingest(text, where={"x": condition}).rows["line"] == [n + 2 for n in kept]


def test_a_control_character_beside_a_number_is_padding():
    assert ingest(column("x", ["\x1f5", "6"]), where={"x": 5}).rows["line"] == [2]


def test_a_range_of_dates_includes_its_last_day():
    text = column("at", ["2011-01-31T23:59:59", "1296518400", "2011-02-28 23:00", "2011-03-01"])
    where = {"at": {"min": "2011-02-01", "max": "2011-02-28"}}
    assert ingest(text, where=where).rows["line"] == [3, 4]
    with pytest.raises(InputError, match="neither a number nor a time"):
        ingest(text, where={"at": {"min": "spring"}})


def test_players_compare_exactly():
    text = column("user", ["Ann", "ann", "tester", "Tester"])
    rows = ingest(text, player="user", where={"user": {"not": ["tester"]}}).rows
    assert rows["player"] == ["Ann", "ann", "Tester"]


def test_where_then_recode_then_validation_then_id():
    text = (
        "score,death,id\nx,test,1\n-1,hit a wall,1\nnone,Hit  a box,1\n0,hit a crane,1\n5,a hit,2\n"
    )
    result = ingest(
        text,
        cause="death",
        where={"death": {"not": ["test", "wall"]}},
        recode={"death": {"hit .*": "wall", ".*wall": "never"}, "score": {"none": "0"}},
        id=["id"],
    )
    assert (result.rows["line"], result.rows["cause"]) == ([4, 6], ["wall", "a hit"])
    assert result.counts == [(5, 2, 1, 1, 1)]


def test_a_wrong_recode_pattern_is_explained():
    with pytest.raises(InputError, match=r"'\(' is not a regular expression"):
        ingest(column("x", "a"), recode={"x": {"(": "b"}})


def test_streaks():
    text = "length,who,open\n3,a,\n0.5,a,no\n-2,a,no\n2.0,,YES\n1,b,maybe\n"
    result = ingest(text, kind="streaks", player="who", unfinished="open")
    assert [result.rows[name] for name in ("length", "player", "unfinished")] == [
        [3, 2],
        ["a", None],
        [False, True],
    ]
    assert result.rejected[3] == "length '0.5' is not a whole number"
    assert result.rejected[4] == "length '-2' is negative"
    assert "'maybe' is not true/false" in result.rejected[6]


def test_attempts_in_every_spelling():
    pairs = ["1", "0", "H", "m", "TRUE", "false", "Hit", "miss", "made", "MISSED", "1.0", "0.0"]
    result = ingest("\n".join(["made", *pairs, "swish"]), kind="attempts")
    assert result.rows["made"] == [True, False] * 6
    assert "'swish'" in result.rejected[14]
    assert "`hits` or `misses`" in result.rejected[14]
    named = ingest("made\nM\nx\n2\n", kind="attempts", hits=["m", 2], misses=["X"])
    assert named.rows["made"] == [True, False, True]


@pytest.mark.parametrize("cells", [["10", "9.5"], ["2011-02-07 10:00", "2011-02-07 9:30"]])
def test_order_sorts_as_numbers_or_times(cells):
    text = column("n", [*cells, "first"])
    result = ingest(text, kind="attempts", made="score", order="n")
    later, earlier = result.rows["order"]
    assert later > earlier
    assert list(result.rejected) == [4]
