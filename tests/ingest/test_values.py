from datetime import UTC, datetime

import pytest
from ingest.harness import column, ingest

from runfit.errors import InputError


def scores(cells, separator=",", **keys):
    text = f"score{separator}x\n" + "".join(f'"{cell}"{separator}x\n' for cell in cells)
    return ingest(text, **keys).rows["score"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.000,5"], [1234, 2000.5]),
        (["2,860", "102", "3,427"], [2860, 102, 3427]),
        (["1.234", "2.125", "3"], [1.234, 2.125, 3]),
        (["0,021", "0,028"], [0.021, 0.028]),
        (["1 234", "1\u202f234,5", "1'234", "12,5"], [1234, 1234.5, 1234, 12.5]),
        ([" 7 ", "+7", "007", "7.0", "7e0", "７", "'7"], [7] * 7),
        (["1.5", "2.5", "1,2,3", "1 2"], [1.5, 2.5]),
    ],
)
def test_numbers(cells, expected):
    assert scores(cells) == expected


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1,234"], ","), (["1.234"], ";"), (["1.234", "1.250", "3"], ",")]
)
def test_an_ambiguous_number_names_the_setting(cells, separator):
    with pytest.raises(InputError, match=r"line 2: '1.234'.*ambiguous.*`decimal: "):
        scores(cells, separator)
    readings = {scores(cells, separator, decimal=mark)[0] for mark in ".,"}
    assert readings == {1234, 1.234}


def test_a_decimal_mark_seen_early_holds_for_later_blocks():
    assert scores(["0,5"] + ["1,234"] * 50, chunk=64) == [0.5] + [1.234] * 50


@pytest.mark.parametrize(
    "cell",
    [
        "2011-02-17T21:00:00Z",
        "2011-02-17 21:00",
        "2011-02-17T22:00:00.000+01:00",
        "2011-02-17T15:30:00-0530",
        "2011-02-17 22:00:00+01",
        "2011-02-17T21:00:00.000000000Z",
        "2011-02-17 21:00:00 UTC",
        "20110217T210000Z",
        "20110217210000",
        "20110217_2100",
        "2011/2/17 21:00",
        "Thu Feb 17 21:00:00 +0000 2011",
        "Thu Feb 17 22:00:00 +0100 2011",
        "Thu, 17 Feb 2011 21:00:00 GMT",
        "February 17, 2011 9:00 PM",
        "2/17/11 9:00:00 pm",
        "17/02/2011 21:00",
        "1297976400",
        "1297976400.0",
        "1297976400000",
        "1297976400000000",
        "40591.875",
        "Thu Feb 17 2011 22:00:00 GMT+0100 (Central European Standard Time)",
        "2011-02-17 13:00:00 -0800 PST",
        "2011-02-17T22:00:00+01:00[Europe/Paris]",
        "February 18, 2011 at 2:30:00 AM UTC+5:30",
        "17/Feb/2011:21:00:00 +0000",
        "2011.02.17-21.00.00",
        "2011-02-17_21-00-00",
    ],
)
def test_times_alone_and_among_other_forms(cell):
    expected = datetime(2011, 2, 17, 21, tzinfo=UTC)
    assert ingest(column("at", [cell]), time="at").rows["time"] == [expected]
    mixed = ["2011-02-17T23:00:00+02:00", "2011-02-17T21:00:00", cell]
    assert ingest(column("at", mixed), time="at").rows["time"] == [expected] * 3


@pytest.mark.parametrize(
    "cell",
    [
        "February 17, 2011",
        "Feb 17 2011",
        "17-Feb-11",
        "17th February 2011",
        "17-02-2011",
        "2011.2.17",
        "20110217",
    ],
)
def test_dates_without_a_clock(cell):
    expected = datetime(2011, 2, 17, tzinfo=UTC)
    assert ingest(column("at", [cell, "2011-02-17"]), time="at").rows["time"] == [expected] * 2


def test_a_blank_time_is_kept_and_a_wrong_one_rejected():
    result = ingest(
        column("at", ["", " ", "2011-02-30", "soon", "12", "0001-01-01", "May"]), time="at"
    )
    assert (result.rows["time"], list(result.rejected)) == ([None, None], [4, 5, 6, 7, 8])


def test_a_time_that_was_never_set_is_blank():
    cells = ["1970-01-01 00:00:00", "1900-01-01", "0001-01-01T00:00:00Z", "0", "N/A", "2011-02-17"]
    times = ingest(column("at", cells), time="at").rows["time"]
    assert times == [None] * 5 + [datetime(2011, 2, 17, tzinfo=UTC)]


def test_short_years_may_come_first():
    dates = column("at", ["24/01/05", "24/01/25"])
    with pytest.raises(InputError, match="`date_order: year-first`"):
        ingest(dates, time="at")
    times = ingest(dates, time="at", date_order="year-first").rows["time"]
    assert times == [datetime(2024, 1, day, tzinfo=UTC) for day in (5, 25)]


def test_a_layout_has_pythons_fraction():
    read = ingest(column("at", ["2011 48 01:02:03.5"]), time="at", time_format="%Y %j %H:%M:%S.%f")
    assert read.rows["time"] == [datetime(2011, 2, 17, 1, 2, 3, 500_000, tzinfo=UTC)]


def test_an_ambiguous_date_names_the_setting():
    def month(cells, **keys):
        return ingest(column("at", cells), time="at", **keys).rows["time"][0].month

    with pytest.raises(InputError, match=r"line 2.*'03/04/2011'.*`date_order: day-first`"):
        month(["03/04/2011"])
    assert (
        month(["03/04/2011"], date_order="month-first") == month(["03/04/2011", "3/13/2011"]) == 3
    )
    assert month(["03/04/2011"], date_order="day-first") == month(["03/04/2011", "13/3/2011"]) == 4


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2,860 m", "102m", "75 metres", "3 km", "9"], [2860, 102, 75, 9]),
        (["40 pts", "1 Point"], [40, 1]),
        (["950000", "800000", "1.2m"], [950000, 800000]),
    ],
)
def test_a_unit_is_dropped_where_the_column_has_it(cells, expected):
    assert scores(cells) == expected
