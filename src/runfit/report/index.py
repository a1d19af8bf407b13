"""The page that lists the reports."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runfit.files import FORMAT_VERSION, MANIFEST
from runfit.report.templating import render


def write_index(
    folder: Path,
    manifests: Mapping[str, Mapping[str, Any]],
    *,
    stamp: str | None = None,
    failed: Mapping[str, str] | None = None,
) -> None:
    """A snapshot has a `stamp`, and says for each data set that `failed` why it did."""
    page = render("index.html", manifests=manifests, stamp=stamp, failed=failed or {})
    (folder / "index.html").write_text(page, encoding="utf-8")
    record = {"format": FORMAT_VERSION, "datasets": manifests, "failed": failed or {}}
    (folder / MANIFEST).write_text(json.dumps(record, indent=1))
