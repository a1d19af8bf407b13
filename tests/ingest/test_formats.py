import gzip
import io
import json
from datetime import UTC, date, datetime

import openpyxl
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from ingest.forms import workbook
from ingest.harness import ingest

from runfit.errors import InputError
from runfit.ingest import limits
from runfit.ingest.vocabulary import CANABALT_TWEET


def parquet(**columns):
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()


def test_lines_count_titles_blank_lines_and_quoted_breaks():
    text = 'Scores, March\n\nScore , Cause\n1,"a\nb"\n\n,\n2,c\nx,d\n'
    result = ingest(text, cause="cause")
    assert (result.rows["line"], result.rows["cause"]) == ([4, 8], ["a b", "c"])
    assert result.rejected == {9: "score 'x' is not a number"}


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2,b", "2 fields, not 3"),
        ("2,500,b,y", "4 fields, not 3"),
        ('2,"b,y', "quote"),
        ('2,"b"c,y', "quote"),
    ],
)
def test_a_misshapen_row_is_rejected_alone(row, reason):
    result = ingest(f"score,cause,other\n1,a,x\n{row}\n3,c,z\n", cause="cause")
    assert result.rows["score"] == [1, 3]
    assert reason in result.rejected[3]


def test_a_long_row_does_not_hide_behind_a_short_one():
    assert list(ingest("score,a,b\n1,x,y\n2,x\n3,x,y,z\n").rejected) == [3, 4]


def test_two_stray_quotes_do_not_swallow_the_rows_between():
    result = ingest('score,cause\n1,"a\n2,b\n3,c"\n4,5" nail\n', cause="cause")
    assert (result.rows["cause"], list(result.rejected)) == (["b", 'c"', '5" nail'], [2])


@pytest.mark.parametrize(
    "text",
    [
        "score,cause,\n1,a,\n2,b\n",
        "score,cause\n1,a,,\n2,b",
        'score, cause\n1, "a" \n2, b\n',
        "score,cause\r1,a\r2,b\r",
        "score,cause\n1,a\nscore,cause\n2,b\n",
        "k,score,cause\nx=1,1,a\nx=2,2,b\n",
        " score | cause \n-------+-------\n     1 | a\n     2 | b\n(2 rows)\n\n",
        "+---+---+\n| score | cause |\n+---+---+\n|  1 | a  |\n|  2 | b  |\n+---+---+\n",
        "| score | cause |\n|:--|--:|\n| 1 | a |\n| 2 | b |\n",
        "score,cause\n-----,-----\n1,a\n2,b\n\n(2 rows affected)\n",
        "sep=;\nscore;cause\n1;a\n2;b\n",
        "score\n\nscore|cause\n1|a\n2|b\n",
        "\n" * 500 + "# score,cause\n1,a\n2,b\n",
    ],
)
def test_harmless_mess(text):
    result = ingest(text, cause="cause")
    assert (result.rows["score"], result.rows["cause"], result.rejected) == ([1, 2], ["a", "b"], {})


def test_an_outcome_spelled_like_its_column_is_no_header():
    rows = ingest("missed\nmade\nmade\n", kind="attempts", header=["made"]).rows
    assert rows["made"] == [False, True, True]


def test_a_decimal_comma_leaves_the_numbers_of_typed_formats_alone():
    typed = ['{"score": 1.234}', workbook([["score"], [1.234]]), parquet(score=[1.234])]
    rows = ingest(*typed, "score;x\n1,234;a\n", '{"score": "1.230"}', decimal=",").rows
    assert rows["score"] == [1.234] * 4 + [1230]


def test_a_backslash_may_escape_a_quote():
    spark = "score,data\n" + r'1,"{\"cause\":\"a\\\\b\",\"n\":1}"'
    assert ingest(spark, cause="data.cause").rows["cause"] == ["a\\b"]
    plain = "score,cause\n" + r'1,"C:\"' + "\n" + r'2,"\\a\""b"'
    assert ingest(plain, cause="cause").rows["cause"] == ["C:\\", r"\\a\"b"]


@pytest.mark.parametrize("header", [["score", "level"], ["level", "players"]])
def test_rows_under_another_header_are_not_read_under_the_first(header):
    rows = [["level", "score"], [1, 100], header, [300, 3]]
    for content in ("".join(f"{a},{b}\n" for a, b in rows), workbook(rows)):
        with pytest.raises(InputError, match="line 3: a table with other columns"):
            ingest(content, groups=["level"])


@pytest.mark.parametrize("mark", ["\t", ":", ";", ", ", " "])
def test_keys_of_a_log_may_differ_in_case(mark):
    rows = ingest(f"Score=1{mark}CAUSE=a\nscore=2{mark}cause=b\n", cause="Cause").rows
    assert (rows["score"], rows["cause"]) == ([1, 2], ["a", "b"])


def test_header_names_the_columns_of_files_that_have_none():
    result = ingest("1;a\n2;b\n", "cause,score\nc,3\n", header=["score", "cause"], cause="cause")
    assert (result.rows["score"], result.rows["line"]) == ([1, 2, 3], [1, 2, 2])
    with pytest.raises(InputError, match="`header` names 3 columns, but the rows have 2"):
        ingest("1,a\n2,b\n", header=["score", "cause", "device"])


@pytest.mark.parametrize(
    "content",
    [
        "Export\npoints,death\n1,a\n",
        "points;death\n1,5;a\n",
        '{"points": 1, "death": "a"}',
        "points=1\tdeath=a",
        parquet(points=[1], death=["a"]),
        workbook([["Export"], ["points", "death"], [1, "a"]]),
    ],
    ids=range(6),
)
def test_a_missing_column_lists_those_found(content):
    with pytest.raises(InputError, match=r"runs0\.txt.*no column 'score'.*: points, death\."):
        ingest(content)


def test_a_repeated_column_name_matters_only_if_wanted():
    assert ingest("x,score,x,Score\n1,2,3,4\n").rows["score"] == [2]
    with pytest.raises(InputError, match="2 columns are called 'score'"):
        ingest("score,score\n1,2\n")


def test_a_key_may_be_absent_from_one_log_but_not_from_all():
    win, loss = '{"score": 9}\n', '{"score": 1, "killer": "rat"}\n'
    assert ingest(win, loss, cause="killer").rows["cause"] == ["(missing)", "rat"]
    with pytest.raises(InputError, match=r"no column 'kiler'.*Did you mean 'killer'"):
        ingest(loss, win, cause="kiler")


@pytest.mark.parametrize("name", ["*", "^s.*$", "a{b}", "line", "é [x]"])
def test_names_are_never_patterns(name):
    record = {"score": 1, "size": "no", name: "yes"}
    lines = [",".join(map(str, cells)) for cells in (record, record.values())]
    files = ["\n".join(lines), json.dumps(record), parquet(**{k: [v] for k, v in record.items()})]
    rows = ingest(*files, *["\n".join(lines).upper()], groups=[name], where={name: "yes"}).rows
    assert rows["group_line" if name == "line" else name] == ["yes"] * 4


def test_colon_logs_double_a_literal_colon():
    result = ingest(
        "sc=1:place=D::3:msg=a=b\nsc=2:place=D:4\nplace=x:::sc=3\n", score="sc", cause="place"
    )
    assert (result.rows["cause"], list(result.rejected)) == (["D:3", "x:"], [2])


def test_tweets_are_read_through_a_pattern_and_other_lines_counted():
    tweets = (
        "good morning\nI ran 2860m before hitting a wall and tumbling to my death on my iPhone.\n"
        "\nRT I ran  102m before falling on my iPod touch. http://example.org\n"
    )
    table = "score,death,device\n7,falling,iPad\n"
    result = ingest(tweets, table, pattern=CANABALT_TWEET, cause="death", groups=["device"])
    assert result.rows["score"] == [2860, 102, 7]
    assert result.rows["device"] == ["iPhone", "iPod touch", "iPad"]
    assert result.counts[0] == (3, 2, 0, 0, 1)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("(?P<score>", "not a valid"), (r"(\d+)", "no column 'score'"), ("x(?P<score>y)", "none of")],
)
def test_a_wrong_pattern_is_explained(pattern, message):
    with pytest.raises(InputError, match=message):
        ingest("I ran 5m\n", pattern=pattern)


def test_typed_cells_read_as_text_would():
    columns = {"score": [1.23456789012e-7], "version": [20.0], "at": [date(2011, 2, 7)]}
    for content in (parquet(**columns), workbook([[*columns], [v[0] for v in columns.values()]])):
        rows = ingest(content, groups=["version"], time="at").rows
        assert (rows["score"], rows["version"]) == ([1.23456789012e-7], ["20"])
        assert rows["time"] == [datetime(2011, 2, 7, tzinfo=UTC)]


def test_the_sheet_with_the_columns_is_chosen_unless_two_have_them():
    notes, first, second = [["Read me"]], [["score"], [1]], [["score"], [2]]
    assert ingest(workbook(notes, first)).rows["score"] == [1]
    assert ingest(workbook(first, second), sheet="sheet1").rows["score"] == [2]
    with pytest.raises(InputError, match=r"several sheets.*`sheet: Sheet` or"):
        ingest(workbook(first, second))


def test_the_encoding_is_chosen_where_it_first_matters():
    text = "score,cause\n" + "1,a\n" * 100 + "2,café\n"
    assert ingest(text.encode("cp1252"), cause="cause", chunk=64).rows["cause"][-1] == "café"
    assert ingest(text.encode("cp850"), cause="cause", encoding="cp850").rows["cause"][-1] == "café"
    with pytest.raises(InputError, match=r"not valid utf-8.*`encoding`"):
        ingest(text.encode() + ("1,a\n" * 30 + "3,café\n").encode("cp1252"), chunk=64)
    with pytest.raises(InputError, match="line 3 has a NUL byte"):
        ingest("score\n1\n\0\0\0\0\n2\n")
    with pytest.raises(InputError, match="is unknown"):
        ingest(text, encoding="klingon")


def far_corner():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "score", 1
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gzip.compress(b"score\n1\n" + b"9" * 2 * limits.LONGEST_LINE), "line 3.*longer"),
        (lambda: '{"score": 1}\n{"a":' + "[" * 10**5 + "]" * 10**5 + "}", "nested deeper"),
        (lambda: "[" * 10**5, "nested deeper"),
        (lambda: "score" + ",x" * limits.MOST_COLUMNS, "more than 20,000 columns"),
        (far_corner, "workbook is past the limit"),
    ],
)
def test_limits(make, message):
    with pytest.raises(InputError, match=message):
        ingest(make())


@example([[""], ["7"] * 5])
@example([["7"] * 2, ["7"] * 4])
@example([["7"] * 4, ["7"] * 2])
@given(st.lists(st.lists(st.sampled_from(["7", "7", ""]), min_size=1, max_size=5), max_size=6))
def test_only_rows_of_the_right_width_are_kept(rows):
    rows = [["7"] * 3] * 8 + rows
    text = "score,a,b\n" + "".join(",".join(row) + "\n" for row in rows)
    whole = [
        line
        for line, row in enumerate(rows, 2)
        if row[0] and len(row) >= 3 and not any(row[3:])  # empty cells past the end do no harm
    ]
    for chunk, bulk in ((58, True), (1000, None)):  # the first starts a block at the drawn rows
        assert ingest(text, chunk=chunk, bulk=bulk).rows["line"] == whole


@pytest.mark.parametrize("header", ["score,a", "score,a,", "score, a", '"score","a"'])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_files_joined_with_cat_lose_only_their_headers(header, end):
    rest = ",x," if header.endswith(",") else ",x"
    result = ingest(end.join([header, "1" + rest, header, "2" + rest, ""]))
    assert (result.rows["line"], result.rows["score"], result.rejected) == ([2, 4], [1, 2], {})


def test_shift_jis_is_read_and_damaged_utf8_refused():
    causes = ["落下", "壁に衝突", "ドラゴン"]
    text = "score,cause\n" + "".join(f"1,{cause}\n" for cause in causes)
    assert ingest(text.encode("cp932"), cause="cause").rows["cause"] == causes
    with pytest.raises(InputError, match="not valid utf-8"):
        ingest(text.encode() + b"2,a\xe9b\n")
