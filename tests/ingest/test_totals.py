"""Rows that sum up a table, and are no runs."""

import io

import openpyxl
import pytest
from ingest import forms
from ingest.forms import workbook
from ingest.harness import ingest


def test_a_subtotal_is_no_run():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["cause", "score"], ["a", 1], ["a Total", "=SUBTOTAL(9,B2:B2)"], ["b", 2]]:
        book.active.append(row)
    book.save(file)
    assert ingest(file.getvalue()).rejected == {3: "score is a subtotal"}


def test_a_total_is_no_run():
    rows = [["cause", "score"], ["a", 1], ["b", 2], ["Total", 3], ["Average", 1.5]]
    for content in ("".join(f"{a},{b}\n" for a, b in rows), workbook(rows)):
        result = ingest(content)
        assert (result.rows["score"], list(result.rejected)) == ([1, 2], [4, 5])


@pytest.mark.parametrize(
    "foot",
    [
        [["Total runs", "-", 3]],
        [["TOTAL (n=2)", "", 3], ["Max", "", 2], ["Median", "", 1.5]],
        [["Sum of scores", "", 3], ["Exported by ann", "", ""]],
        [["Total", "All", 3]],
        [["Итого:", "", 3]],
    ],
)
def test_a_foot_of_summaries_holds_no_run(foot):
    rows = [["player", "cause", "score"], ["ann", "Total wipeout", 1], ["Max", "", 2], *foot]
    for content in (forms.delimited(rows[1:], rows[0]), workbook(rows)):
        assert ingest(content).rows["score"] == [1, 2]


def test_a_sum_of_its_own_column_is_no_run():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["score"], [1], [2], ["=SUM(A2:A3)"]]:
        book.active.append(row)
    book.save(file)
    assert ingest(file.getvalue()).rejected == {4: "score is a subtotal"}


@pytest.mark.parametrize("label", ["Grand total", "TOTAL:", "wall Total", "Subtotal (wall)"])
def test_a_total_above_or_among_the_runs_is_no_run(label):
    runs = [["Total", "wall", 1], ["Mean", "", 2], ["ann", "Total wipeout", 3]]
    rows = [["player", "cause", "score"], ["", label, 6], *runs[:2], [label, "", 3], runs[2]]
    for content in (forms.delimited(rows[1:], rows[0], quoting=1), workbook(rows)):
        result = ingest(content)
        assert (result.rows["score"], list(result.rejected)) == ([1, 2, 3], [2, 5])
