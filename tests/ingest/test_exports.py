"""Exports as studios and databases write them. The files in cases/ hold invented values."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from ingest.forms import delimited, workbook
from ingest.harness import column, ingest

from runfit.errors import InputError
from runfit.planning.sources import batch, expand

CASES = Path(__file__).with_name("cases")


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("number_beside_text.jsonl", [2.125, 3.5, 7.5]),
        ("number_beside_text.xlsx", [2.125, 3.5, 7.5]),
        ("duration.xlsx", [90, 108_000]),
        ("pandas_table.json", [10, 20]),
        ("starts_like_zlib.csv", [10, 20]),
        ("offset_zone_unused_column.parquet", [1]),
    ],
)
def test_scores(name, scores):
    assert ingest(CASES / name).rows["score"] == scores


def test_a_recode_leaves_other_numbers_typed():
    text = '{"score": 2.125}\n{"score": "none"}\n{"score": "3,5"}'
    assert ingest(text, recode={"score": {"none": "0"}}).rows["score"] == [2.125, 0, 3.5]


def test_text_that_is_partly_valid_utf8():
    assert ingest(CASES / "cp1252_german_quotes.csv", cause="c").rows["cause"] == ["„Spaß“", "Tür"]


def test_cells_without_a_value_are_rejected_rows():
    errors = ingest(CASES / "error_cells.xlsx")
    assert (errors.counts, "error" in errors.rejected[3]) == ([(4, 2, 2, 0, 0)], True)
    assert list(ingest(CASES / "uncached_formula.xlsx").rejected) == [3]
    assert "c is a formula" in ingest(CASES / "uncached_formula.xlsx", cause="c").rejected[2]


def test_a_merged_cell_holds_for_every_row_that_it_spans():
    book = openpyxl.Workbook()
    for row in (["Runs"], ["who", "score"], ["ann", 1], [None, 2], ["bob", 3], [None, 4]):
        book.active.append(row)
    for cells in ("A1:B1", "A3:A4"):
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    assert ingest(file.getvalue(), player="who").rows["player"] == ["ann", "ann", "bob", None]


def test_a_dumps_null_is_a_blank():
    text = "score\tcause\tuser\tat\n1\t\\N\tNULL\t\\N\n2\tnull\tNone\t0000-00-00 00:00:00\n"
    rows = ingest(text, cause="cause", player="user", time="at").rows
    assert (rows["cause"], rows["player"]) == (["(missing)", "null"], [None, "None"])
    assert rows["time"] == [None, None]


@pytest.mark.parametrize(
    "cell",
    ["638400528000000000", "133489296000000000", "202401051200", "20240005120000S", "45296.5"],
)
def test_numbers_that_are_no_unix_times(cell):
    assert ingest(column("t", [cell]), time="t").rows["time"] == [
        datetime(2024, 1, 5, 12, tzinfo=UTC)
    ]


@pytest.mark.parametrize(
    ("cell", "answer", "year"),
    [("2024010512", "%Y%m%d%H", 2024), ("726148800", "apple", 2024), ("726148800", "unix", 1993)],
)
def test_an_ambiguous_time_gets_a_question(cell, answer, year):
    with pytest.raises(InputError, match=f'line 2.*ambiguous.*`time_format: "?{answer}'):
        ingest(column("t", [cell]), time="t")
    assert ingest(column("t", [cell]), time="t", time_format=answer).rows["time"][0].year == year


def test_a_time_in_parquet_may_have_an_offset_for_its_zone():
    rows = ingest(CASES / "offset_zone_unused_column.parquet", time="t").rows
    assert rows["time"] == [datetime(2024, 1, 5, 12, 30, 15, 250_000, tzinfo=UTC)]


def pairs(score):
    field = {int: "int_value", float: "double_value", str: "string_value"}[type(score)]
    value = {"string_value": None, "int_value": None, "double_value": None, field: score}
    return [{"key": "other", "value": {**value, field: None}}, {"key": "score", "value": value}]


SCORES = [7, 2.125, "3,5"]
HOLDERS = {
    "pairs in JSON": "\n".join(json.dumps({"event_params": pairs(each)}) for each in SCORES),
    "pairs in Parquet": parquet(event_params=list(map(pairs, SCORES))),
    "pairs in CSV": delimited(
        [[json.dumps(pairs(each)), 1] for each in SCORES], ["event_params", "x"]
    ),
    "JSON in CSV": delimited(
        [[1, json.dumps({"score": each}, indent=1)] for each in SCORES], ["x", "Event Params"]
    ),
    "JSON in Parquet": parquet(event_params=[json.dumps({"score": each}) for each in SCORES]),
    "JSON in JSON": json.dumps([{"event_params": json.dumps({"score": each})} for each in SCORES]),
    "JSON in a sheet": workbook(
        [["event_params"], *([json.dumps({"score": each})] for each in SCORES)]
    ),
    "a map": parquet(
        event_params=pa.array(
            [[("score", each)] for each in ("7", "2,125", "3,5")], pa.map_(pa.string(), pa.string())
        )
    ),
}


@pytest.mark.parametrize("form", HOLDERS)
def test_a_name_reaches_into(form):
    assert ingest(HOLDERS[form], score="event_params.score").rows["score"] == [7, 2.125, 3.5]
    with pytest.raises(InputError, match=r"no column 'event_params.scor'"):
        ingest(HOLDERS[form], score="event_params.scor")


def test_a_cell_of_broken_json_is_a_rejected_row():
    text = delimited([[1, '{"by": "rat"}'], [2, '{"by": "b'], [3, ""]], ["score", "data"])
    result = ingest(text, cause="data.by")
    assert (result.rows["cause"], result.rejected) == (
        ["rat", "(missing)"],
        {3: "data is not valid JSON"},
    )


def test_several_arrays_get_a_question():
    with pytest.raises(InputError, match="`records: top` or `records: runs`"):
        ingest(CASES / "two_arrays.json")
    assert ingest(CASES / "two_arrays.json", records="runs").rows["score"] == [10, 20, 900]
    assert ingest('{"users": [{"id": 1}], "runs": [{"score": 5}]}').rows["score"] == [5]


def test_folders_of_spark_and_pyarrow():
    assert ingest(*map(Path, expand(str(CASES / "folder_spark")))).rows["score"] == [1, 2]
    paths = sorted(map(Path, expand(str(CASES / "folder_hive"))))
    assert ingest(*paths, groups=["device"]).rows["device"] == ["a", "b"]


def test_a_zip_archive_is_its_files():
    members = {
        "os=i%20OS/a.csv.gz": gzip.compress(b"score\n1\nx\n"),
        "os=__HIVE_DEFAULT_PARTITION__/b.xlsx": workbook([["score"], [2]]),
        "os=pc/c.parquet": parquet(score=[3]),
        "__MACOSX/._a.csv": b"\0\5",
        "README.txt": "Read me",
    }
    result = ingest(zipped(members), groups=["os"])
    assert (result.rows["score"], result.rows["os"]) == ([2, 1, 3], ["(missing)", "i OS", "pc"])
    assert result.rows["file"][2].endswith("runs0.txt/os=pc/c.parquet")
    assert result.counts == [(1, 1, 0, 0, 0), (2, 1, 1, 0, 0), (1, 1, 0, 0, 0)]


@pytest.mark.parametrize("module", [bz2, lzma])
def test_other_compressions(module):
    assert ingest(module.compress(b"score\n1\n")).rows["score"] == [1]


@pytest.mark.parametrize(
    "content",
    [
        b"SQLite format 3\0",
        b"\xd0\xcf\x11\xe0\xa1",
        b"<?xml version='1.0'?>\n<runs/>",
        b"-- dump\nINSERT INTO runs VALUES (1,2);\n",
        b"\x80\x04\x95\0\0\0",
        zipped({"inner.zip": zipped({"a.csv": "score\n1"})}),
    ],
    ids=range(6),
)
def test_an_unsupported_format_is_called_that(content):
    with pytest.raises(InputError, match="unsupported format"):
        ingest(content)


def test_labels_in_another_compatibility_form_are_one_group():
    assert (
        ingest(column("x", ["iPad2", "ｉＰａｄ２", "iPad2"]), groups=["x"]).rows["x"]
        == ["iPad2"] * 3
    )


@pytest.mark.parametrize("chunk", [700, 2**24])
def test_a_cell_of_too_many_lines_is_one_rejected_row(chunk):
    result = ingest(column("note", ["a\n" * 999 + "b", "a\n" * 1000 + "b", "c"]), chunk=chunk)
    assert (result.rows["line"], list(result.rejected)) == ([2, 2003], [1002])


def test_small_files_keep_their_own_notation_when_read_together():
    files = [
        "score;at\n0,5;13/04/2011\n1,250;01/05/2011\n",
        'score,at\n0.5,4/13/2011\n"1,250",5/1/2011',
    ]
    rows = ingest(*files, time="at").rows
    assert rows["score"] == [0.5, 1.25, 0.5, 1250]
    assert [time.month for time in rows["time"]] == [4, 5, 4, 5]


def test_repeats_and_bad_rows_are_traced_to_their_small_file():
    runs = [("a", "0:05"), ("b", "x"), ("a", "0:05"), ("a", "0:06"), ("c", 7)]
    result = ingest(*(json.dumps({"id": id, "score": score}) for id, score in runs), id=["id"])
    assert [count[1:4] for count in result.counts] == [
        (1, 0, 0),
        (0, 1, 0),
        (0, 0, 1),
        (0, 1, 0),
        (1, 0, 0),
    ]
    assert ([file[-5] for file in result.rows["file"]], result.rows["line"]) == (["0", "4"], [1, 1])
    assert result.clock_times == [1, 0, 0, 0, 0]


def test_a_new_tiny_file_disturbs_one_bundle():
    files = [{"path": f"{number:05}.json", "bytes": 200} for number in range(20_000)]
    before, after = batch(files[:9000] + files[9001:])["0"], batch(files)["0"]
    assert [file for bundle in after for file in bundle] == files
    assert 10 < len(after) < 60
    assert sum(bundle not in before for bundle in after) == 1
