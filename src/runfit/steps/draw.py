"""Draw a data set's figures, and list them with their captions."""

import json
import multiprocessing
import os
import sys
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
    shares = int(os.environ["POLARS_MAX_THREADS"])
    # Forking spares each helper the imports. It is safe because Polars has not run in this process.
    helpers = [
        multiprocessing.get_context("fork").Process(
            target=_help, args=(inputs, presentation, folder, slice(start, None, shares))
        )
        for start in range(1, shares)
    ]
    for helper in helpers:
        helper.start()
    try:
        charts = _draw(inputs, presentation, folder, slice(0, None, shares))
    finally:
        for helper in helpers:
            helper.join()
    for start, helper in enumerate(helpers, 1):
        if helper.exitcode:  # drawn again here, where its error can be reported
            _draw(inputs, presentation, folder, slice(start, None, shares))
    (folder / CAPTIONS).write_text(json.dumps(list(map(_caption, charts)), indent=1))


def _help(*arguments: Any) -> None:
    try:
        _draw(*arguments)
    except Exception:
        sys.exit(1)


def _draw(
    inputs: list[Path], presentation: dict[str, Any], folder: Path, share: slice
) -> list[Chart]:
    results = Results(StoredTables(inputs), **presentation)
    makers = providers("figures", "charts", results.tables)
    charts = [chart for make in makers for chart in make(results)]
    for chart in charts[share]:
        (folder / _file(chart)).write_bytes(chart.svg())
    return charts


def _caption(chart: Chart) -> dict[str, str]:
    described = {key: getattr(chart, key) for key in ("name", "section", "title", "caption")}
    return {"file": _file(chart), **described}


def _file(chart: Chart) -> str:
    return f"{slug(chart.name)}.svg"
