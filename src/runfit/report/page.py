"""A data set's report: one page that needs no other file."""

import base64
import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from runfit.files import CAPTIONS
from runfit.ingest.names import name_key
from runfit.report.parts import Section
from runfit.report.templating import render
from runfit.results import Results

# Downloads travel inside the page, smallest first, up to this many bytes; the rest are linked.
_EMBEDDED_BYTES = 1_000_000
_MOST_INPUTS = 50


def render_report(
    results: Results, sections: list[Section], folder: Path, manifest: dict[str, Any]
) -> str:
    figures = json.loads((folder / "figures" / CAPTIONS).read_bytes())
    for figure in figures:
        figure["source"] = _data_url(folder / "figures" / figure["file"], "image/svg+xml")
    offered = {each.name for section in sections for each in section.listings} & set(results.tables)
    return render(
        "report.html",
        results=results,
        sections=sections,
        figures=figures,
        downloads=_downloads([folder / "tables" / f"{name}.csv" for name in sorted(offered)]),
        manifest=manifest,
        inputs=list(manifest["inputs"].items())[:_MOST_INPUTS],
        config=_shown_config(manifest["config"]),
    )


def _data_url(path: Path, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _downloads(paths: list[Path]) -> dict[str, str]:
    links, room = {}, _EMBEDDED_BYTES
    for path in sorted(paths, key=lambda each: each.stat().st_size):
        room -= path.stat().st_size
        links[path.stem] = (
            _data_url(path, "text/csv") if room >= 0 else f"tables/{quote(path.name)}"
        )
    return links


def _shown_config(config: dict[str, Any]) -> dict[str, str]:
    """The settings that are set, less the conditions that might name a player."""
    player = config["columns"].get("player", "") if config["kind"] == "scores" else ""

    def shown(key: str, value: Any) -> str:
        if player and key in ("where", "won", "censored", "recode") and isinstance(value, dict):
            value = {
                column: "(not shown)" if name_key(column) == name_key(player) else rule
                for column, rule in value.items()
            }
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return {key: shown(key, value) for key, value in config.items() if value not in ("", [], {})}
