import polars as pl
import pytest
from ingest.harness import ingest

from runfit.analyses.data import section as quality
from runfit.results import Results


@pytest.mark.parametrize(
    ("kind", "reason", "download"),
    [
        ("scores", "score is not a number", None),
        ("streaks", "score 'Ann O'Neil' is not a number", "rejected"),
    ],
)
def test_rejected_values_stay_out_of_a_report_on_scores(kind, reason, download):
    found = ingest("player,score\nBo,5\n7,Ann O'Neil\n").rejected
    counts = {"read": 2, "kept": 1, "rejected": 1, "duplicate": 0, "filtered": 0}
    tables = {
        "ingest": pl.DataFrame({"file": "a.csv"} | {f"rows_{k}": n for k, n in counts.items()}),
        "rejected": pl.DataFrame({"file": "a.csv", "line": [*found], "reason": [*found.values()]}),
    }
    listing = quality.section(Results(tables, kind=kind)).listings[-1]
    assert (listing.rows.rows(), listing.table) == ([("a.csv", 3, reason)], download)
