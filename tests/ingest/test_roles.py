import io
from datetime import timedelta

import polars as pl
import pytest
from ingest.harness import column, ingest


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("1:23.45", 83.45),
        ("1:23,45", 83.45),
        ("00:31:47.8400000", 1907.84),
        ("1.06:00:00", 108_000),
        ("1 days 06:00:00", 108_000),
        ("30:00:00", 108_000),
        ("1h 2m 3s", 3723),
        ("1m 23s 450ms", 83.45),
        ("PT1M23.45S", 83.45),
    ],
)
def test_durations_are_seconds(cell, seconds):
    read = ingest(column("lap", [cell, "59", "1:75", "5m"]), score="lap")
    assert (read.rows["score"], read.clock_times) == ([seconds, 59], [1])


def test_parquet_durations():
    pl.DataFrame({"score": [timedelta(seconds=1.5)]}).write_parquet(file := io.BytesIO())
    read = ingest(file.getvalue())
    assert (read.rows["score"], read.clock_times) == ([1.5], [1])


def test_censored_is_a_condition_that_no_win_meets():
    text = "score,result,by\n1,Quit,\n2,Died,rat\n3,Won,\n"
    read = ingest(text, cause="by", censored={"by": None}, won={"result": "won"})
    assert read.rows["censored"] == [True, False, False]


def test_runs_that_did_not_finish_are_censored():
    text = "score,end\n1:20,ok\nDNF,ok\n0:31,crash\n,crash\nDNS,ok\n,ok\n"
    read = ingest(text, better="lower", censored={"end": "crash"})
    assert read.rows["score"] == [80, 0, 31, 0]
    assert read.rows["censored"] == [False, True, True, True]
    assert read.counts == [(6, 4, 1, 0, 1)]
    guesses = ingest("score,solved\n3,yes\n6,no\n", better="lower", won={"solved": True})
    assert (guesses.rows["censored"], "won" in guesses.rows) == ([False, True], False)


def test_counts_of_attempts():
    text = "made,n,stage,day,level\n2,5,1,2024-01-05,a\n3,2,1,,a\n0,0,2,,a\nyes,4,10,,b\n"
    read = ingest(text, kind="attempts", tries="n", level="stage", time="day", groups=["level"])
    assert (read.rows["made"], read.rows["tries"]) == ([2, 1], [5, 4])
    assert (read.rows["level"], read.rows["group_level"]) == (["1", "10"], ["a", "b"])
    assert read.schema["made"] == read.schema["tries"] == pl.Int64
    assert read.schema["time"] == pl.Datetime("us", "UTC")
    assert (read.rejected, read.counts) == ({3: "made '3' is more than n"}, [(4, 2, 1, 0, 1)])


def test_levels_may_outnumber_groups():
    text = "made,level\n" + "".join(f"1,{level}\n" for level in range(10_000))
    assert len(set(ingest(text, kind="attempts", level="level").rows["level"])) == 10_000
