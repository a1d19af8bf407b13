"""Write a data set's findings."""

from pathlib import Path
from typing import Any

from runfit.analyses.running import draw_conclusions
from runfit.results import Results
from runfit.storage import StoredTables, write_tables


def run(inputs: list[Path], outputs: list[Path], **presentation: Any) -> None:
    findings = draw_conclusions(Results(StoredTables(inputs), **presentation))
    write_tables({"findings": findings}, outputs)
