"""What became of every row."""

from collections.abc import Iterator

import polars as pl

from runfit.formatting import counted, listed
from runfit.report.listing import Listing
from runfit.report.parts import Question, Section
from runfit.results import Results

_FATES = {
    "rows_rejected": "rejected as bad",
    "rows_duplicate": "dropped as repeats",
    "rows_filtered": "filtered out",
}


def sections(results: Results) -> Iterator[Section]:
    if "ingest" not in results.tables:
        return
    ingest, rejected = results.tables["ingest"], results.tables["rejected"]
    totals = ingest.drop("file").sum().row(0, named=True)
    lost = [f"{totals[column]:,} {fate}" for column, fate in _FATES.items() if totals[column]]
    fates = listed([f"{totals['rows_kept']:,} kept", *lost]) if lost else "all kept"
    rows, files = counted(totals["rows_read"], "row"), counted(ingest.height, "file")
    paragraphs = [f"{rows} read from {files}: {fates}."]
    if results.kind == "scores" and not (results.has_players or results.one_player):
        paragraphs.append(
            "There is no player column, so runs count as independent. If the same people play "
            "many times, the true uncertainty is wider than shown."
        )
    counts = ingest.select(
        File="file",
        Read="rows_read",
        Kept="rows_kept",
        Rejected="rows_rejected",
        Repeats="rows_duplicate",
        Filtered="rows_filtered",
    )
    bad = rejected.select(File="file", Line=pl.col("line").cast(pl.String), Reason="reason")
    yield Section(
        id="data",
        title="What was read",
        question=Question.DATA,
        paragraphs=paragraphs,
        listings=[
            Listing("Rows per file", "ingest", counts),
            Listing("Rejected rows", "rejected", bad),
        ],
    )
