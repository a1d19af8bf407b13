from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import runfit

RUNS = {"points": [5, 9, 2, 7], "death": ["wall", " Wall", None, "wall"], "user": list("abab")}


def records(columns):
    return pl.DataFrame(columns).to_dicts()


@pytest.mark.parametrize("frame", [dict, pl.DataFrame, pd.DataFrame, pa.table, records])
def test_frames_are_read_as_files_are(frame, tmp_path):
    pl.DataFrame(RUNS).write_csv(tmp_path / "runs.csv")
    roles = {"score": "points", "cause": "death", "player": "user"}
    ours, filed = runfit.tally(frame(RUNS), **roles), runfit.tally(tmp_path / "*.csv", **roles)
    assert ours.counts.equals(filed.counts)
    assert ours.solo.collect().equals(filed.solo.collect())
    assert runfit.estimate_causes(ours)["causes"].select("cause", "n").rows() == [
        ("wall", 3),
        ("(missing)", 1),
    ]


def test_pandas_times_and_categories():
    times = pd.to_datetime(["2026-01-01 23:30", "2026-01-05 12:00"]).tz_localize("America/Lima")
    frame = pd.DataFrame({"score": [1, 2], "at": times, "device": pd.Categorical(["a", "b"])})
    tallies = runfit.tally(frame, time="at", groups="device")
    assert [day.day for day in tallies.days["day"]] == [2, 5]
    assert list(tallies.by_group("device")) == ["a", "b"]


@pytest.mark.parametrize("array", [list, np.array, pd.Series, pl.Series])
def test_arrays(array):
    ability = runfit.estimate_ability(runfit.tally(array([3, 1, 2, 5]), kind="streaks"))["ability"]
    assert ability.filter(model="separate").select("alpha", "beta").row(0) == (8, 5)


def test_decimals_are_numbers_and_a_set_is_a_list():
    frame = pd.DataFrame({"score": [Decimal("1.250"), Decimal(100), Decimal(3)], "os": list("abc")})
    ours = runfit.tally(frame, player=None, where={"os": {"not": {"c"}}})
    assert ours.counts.equals(runfit.tally([1.25, 100]).counts)


@pytest.mark.parametrize("data", [None, 5, pd.DataFrame([[1, 2]], columns=["score", "score"])])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(runfit.InputError, match=r"is no column|2 columns are called"):
        runfit.tally(data)


def test_bad_values_are_reported():
    with pytest.warns(UserWarning, match="line 2: score is blank"):
        assert runfit.tally([1.0, np.nan, 3.0]).overall().n == 2
    with pytest.raises(runfit.InputError, match=r"^data, line 1"):
        runfit.tally([-1, -2, 3])
    with pytest.raises(runfit.InputError, match="Did you mean 'groups'"):
        runfit.tally([1], group=["a"])


def test_an_unknown_grouping_names_the_known_ones():
    with pytest.raises(runfit.InputError, match="death"):
        runfit.fit_pooled(runfit.tally(RUNS, score="points", cause="death"), grouping="device")


def test_every_public_name_exists():
    assert all(getattr(runfit, name) for name in runfit.__all__)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (pd.cut([1, 9, np.nan], [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
        (pd.PeriodIndex(["2024-01", "2024-02", None], freq="M"), ["2024-01", "2024-02"]),
        (pd.array([1, 2, None], "Int64"), ["1", "2"]),
        (pd.array([True, False, None], "boolean"), ["true", "false"]),
        (pd.array(["a", "b", None], "string[pyarrow]"), ["a", "b"]),
        (pd.Series([1, "b", np.nan], dtype=object), ["1", "b"]),
        (np.array([0.1, 2, np.nan], "float32"), ["0.1", "2"]),
    ],
    ids=range(7),
)
def test_pandas_labels_of_any_type(cells, labels):
    frame = pd.DataFrame({"score": [1, 2, 3], "x": cells, "unused": [object()] * 3})
    assert set(runfit.tally(frame, groups=["x"]).by_group("x")) == {*labels, "(missing)"}


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_pandas_times_and_durations_in_any_unit(unit):
    days = pd.Index(np.array(["2026-01-03", "2026-01-04"], f"datetime64[{unit}]"), name="at")
    frame = pd.DataFrame({"score": pd.to_timedelta([60, 90], "s").as_unit(unit)}, days)
    tallies = runfit.tally(frame, time="at")
    assert [day.day for day in tallies.days["day"]] == [3, 4]
    assert tallies.counts["score"].to_list() == [60, 90]


def test_series_are_aligned_on_their_indexes():
    columns = {"score": pd.Series([1, 9], ["a", "b"]), "x": pd.Series(["high", "low"], ["b", "a"])}
    counts = runfit.tally(columns, groups=["x"]).counts.filter(grouping="x")
    assert dict(counts.select("group", "score").rows()) == {"low": 1, "high": 9}


@pytest.mark.parametrize(
    "wrap", [np.array, pd.Series, lambda cells: pd.DataFrame({"score": cells})]
)
def test_complex_numbers_are_refused(wrap):
    with pytest.raises(runfit.InputError, match="complex numbers"):
        runfit.tally(wrap([1 + 2j, 3]))


def test_a_polars_column_may_be_named_like_a_pattern():
    runs = pl.DataFrame({"score": [1, 2, 3], "^a$": ["x", "y", "x"]})
    assert list(runfit.tally(runs, groups=["^a$"]).by_group("^a$")) == ["x", "y"]
