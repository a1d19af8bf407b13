"""Draw a data set's figures, and list them with their captions."""

import json
import multiprocessing
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from runfit.analyses.catalogue import providers
from runfit.files import CAPTIONS, slug
from runfit.report.style import Chart
from runfit.results import Results
from runfit.storage import StoredTables


def run(inputs: list[Path], outputs: list[Path], **presentation: Any) -> None:
    folder = outputs[0]
    folder.mkdir()
    workers = int(os.environ["POLARS_MAX_THREADS"])
    # Forking spares each worker the imports. It is safe because Polars has not run in this process.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        turns = [
            pool.submit(_draw, inputs, presentation, folder, slice(start, None, workers))
            for start in range(workers)
        ]
        captions, *_ = [turn.result() for turn in turns]
    (folder / CAPTIONS).write_text(json.dumps(captions, indent=1))


def _draw(
    inputs: list[Path], presentation: dict[str, Any], folder: Path, share: slice
) -> list[dict[str, str]]:
    # The viewer's fonts draw the text, so it does not matter which letters Matplotlib's lack.
    warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
    results = Results(StoredTables(inputs), **presentation)
    makers = providers("figures", "charts", results.tables)
    charts = [chart for make in makers for chart in make(results)]
    for chart in charts[share]:
        chart.figure().savefig(folder / _file(chart), metadata={"Date": None, "Creator": None})
    return [
        {
            "name": each.name,
            "file": _file(each),
            "section": each.section,
            "title": each.title,
            "caption": each.caption,
        }
        for each in charts
    ]


def _file(chart: Chart) -> str:
    return f"{slug(chart.name)}.svg"
