"""Every analysis in one call, for notebooks."""

import html
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import polars as pl

from runfit.analyses.catalogue import analyses_for, providers
from runfit.analyses.running import draw_conclusions, run_analyses
from runfit.errors import InputError
from runfit.files import FORMAT_VERSION, sha256
from runfit.notebook import read
from runfit.planning.plan import presentation
from runfit.planning.versions import versions
from runfit.privacy import public_config, public_rejections
from runfit.report.page import Picture, render_report
from runfit.results import Results

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from runfit.report.style import Chart

_GENERATOR = b'<meta name="generator" content="runfit">'

Frame = TypeVar("Frame", pl.DataFrame, "pd.DataFrame")


class Analysed(Generic[Frame]):
    """The findings, tables and figures that the workflow would make."""

    def __init__(
        self, results: Results, tables: dict[str, Frame], manifest: Mapping[str, Any]
    ) -> None:
        self.tables: dict[str, Frame] = tables
        self.findings: Frame = tables["findings"]
        self._results: Results = results
        self._manifest = manifest

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        return {chart.name: chart.figure() for chart in self._charts}

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the report as one page. A path that does not end in .html is a folder for it."""
        page = Path(path).expanduser()
        page = page if page.suffix.lower() in (".html", ".htm") else page / "report.html"
        if page.exists() and _GENERATOR not in page.read_bytes():
            raise InputError(f"{page} exists and is not a report by runfit. Choose another path.")
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(self._page, encoding="utf-8")
        return page

    def __repr__(self) -> str:
        return "\n- ".join([self._results.overview, *self._results.tables["findings"]["text"]])

    def _repr_html_(self) -> str:
        # A frame keeps the page's style out of the notebook, and its base keeps links within it.
        page = html.escape(self._page.replace("<head>", '<head><base href="about:srcdoc">', 1))
        style = "width: 100%; height: 44rem; border: 0"
        return f'<iframe title="Report" srcdoc="{page}" style="{style}"></iframe>'

    @cached_property
    def _charts(self) -> list["Chart"]:
        makers = providers("figures", "charts", self._results.tables)
        return [chart for make in makers for chart in make(self._results)]

    @cached_property
    def _page(self) -> str:
        writers = providers("section", "sections", self._results.tables)
        sections = [section for write in writers for section in write(self._results)]
        pictures = [Picture(c.name, c.section, c.title, c.caption, c.svg()) for c in self._charts]
        return render_report(self._results, sections, pictures, self._manifest, indexed=False)


@overload
def analyse(data: pl.DataFrame, *, seed: int = ..., **settings: Any) -> Analysed[pl.DataFrame]: ...
@overload
def analyse(data: Any, *, seed: int = ..., **settings: Any) -> Analysed["pd.DataFrame"]: ...
def analyse(data: Any, *, seed: int = 2011, **settings: Any) -> Any:
    """Run every analysis that applies. It takes what `tally` takes.

    The result's frames are pandas frames, or Polars frames if `data` is one.
    """
    given = read(data, seed, settings)
    dataset = given.dataset
    tables = given.accounts | run_analyses(
        analyses_for(dataset), given.tallies, {**dataset, "seed": seed}
    )
    if dataset["kind"] == "scores":
        tables["rejected"] = public_rejections(tables["rejected"])
    results = Results(tables, **presentation(dataset))
    tables["findings"] = draw_conclusions(results)
    manifest = {
        "format": FORMAT_VERSION,
        "seed": seed,
        "versions": versions(),
        "config": public_config({key: value for key, value in dataset.items() if key != "files"}),
        "inputs": {path: sha256(path) for path in given.paths},
    }
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return Analysed(results, dict(tables), manifest)
    return Analysed(results, {name: table.to_pandas() for name, table in tables.items()}, manifest)
