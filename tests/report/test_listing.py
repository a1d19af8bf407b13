import polars as pl
import pytest
from browser import shows

from runfit.formatting import PERCENT
from runfit.report.listing import Listing, ranged

ROWS = pl.DataFrame(
    {"Cause": ["wall", "=pit"], "Runs": [684, 12], "estimate": [0.5658, 0.01]}
    | {"lower": [0.5378, 0.005], "upper": [0.5936, 0.017]}
).select("Cause", "Runs", Share=ranged())
LISTING = Listing("Causes", "causes", ROWS, {"Share": PERCENT})


def test_the_download_is_the_table_with_its_numbers_unrounded():
    assert LISTING.download().decode().splitlines() == [
        "Cause,Runs,Share,Share: from,Share: to",
        "wall,684,0.5658,0.5378,0.5936",
        "'=pit,12,0.01,0.005,0.017",
    ]


def test_the_cells_that_a_sentence_quotes_are_marked():
    rows = LISTING.cells(["Of 12 causes, “wall” ends 56.6% (53.8% to 59.4%) of runs."])
    marked = [cell.text for row in rows for cell in row if cell.marked]
    assert marked == ["wall", "56.6% (53.8% to 59.4%)"]


def test_a_second_row_is_marked_where_the_sentence_names_it_and_quotes_it():
    rows = LISTING.cells(["“wall” ends 684 runs, and “=pit” ends 12."])
    assert [cell.text for row in rows for cell in row if cell.marked] == [
        "wall",
        "684",
        "=pit",
        "12",
    ]


def test_empty_columns_are_left_out_and_p_values_are_written_as_such():
    rows = pl.DataFrame(
        {"Adjusted p": [1e-9], "estimate": [None], "lower": [None], "upper": [None]}
    )
    listing = Listing("", "", rows.select("Adjusted p", "lower", Share=ranged()))
    assert [cell.text for cell in listing.cells()[0]] == ["< 0.0001"]


@pytest.mark.parametrize(
    ("text", "fields", "same"),
    [
        ("4,430 (4,240 to 4,620)", ["4427.3", "4238.2", "4621"], True),
        ("4,430 (4,240 to 4,620)", ["4684", "4238.2", "4621"], False),
        ("1:23.46", ["83.456"], True),
        ("56.6%", ["0.52"], False),
    ],
)
def test_the_browser_check_tells_rounding_from_another_number(text, fields, same):
    assert shows(text, fields) == same
