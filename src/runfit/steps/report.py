"""Write a data set's report and manifest."""

import json
from pathlib import Path
from typing import Any

from runfit.analyses.catalogue import providers
from runfit.files import CAPTIONS, sha256
from runfit.planning.digests import files_in
from runfit.report.page import Picture, render_report
from runfit.results import Results
from runfit.storage import StoredTables
from runfit.verdicts import Verdict


def run(inputs: list[Path], outputs: list[Path], *, manifest: str, **presentation: Any) -> None:
    figures, *tables = inputs
    page, record = outputs
    build = json.loads(Path(manifest).read_bytes())
    results = Results(StoredTables(tables), **presentation)
    writers = providers("section", "sections", results.tables)
    sections = [section for write in writers for section in write(results)]
    captions = json.loads((figures / CAPTIONS).read_bytes())
    pictures = [Picture(svg=(figures / each.pop("file")).read_bytes(), **each) for each in captions]
    page.write_text(render_report(results, sections, pictures, build), encoding="utf-8")
    products = [page, *tables, *files_in(figures)]
    claims = results.tables["findings"].filter(verdict=Verdict.CLAIM.value)
    summary = {
        "title": results.title,
        "simulated": results.simulated,
        "rows": int(results.tables["ingest"]["rows_kept"].sum()),
        "findings": results.tables["findings"]["text"].to_list(),
        "overview": results.overview,
        "claims": claims.select("verdict", "text", "evidence").to_dicts(),
    }
    files = {path.relative_to(page.parent).as_posix(): sha256(path) for path in products}
    record.write_text(json.dumps({**build, "summary": summary, "files": files}, indent=1))
