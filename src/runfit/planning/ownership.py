"""Which files are runfit's own. It replaces no others, and reads none of these as raw data."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from runfit.files import CAPTIONS, MANIFEST, read_mapping
from runfit.planning.digests import files_in
from runfit.planning.receipts import RECEIPTS, Receipts

DATASET_PARTS = ("data", "tables", "figures", "logs", "work", "report.html", MANIFEST, RECEIPTS)
INDEX_PARTS = ("index.html", MANIFEST, RECEIPTS)
_INDEX_LOG = "logs/write_index.log"
_PROJECT_PARTS = (".snakemake", "Snakefile", "config.yaml", "rerun.log")


class Ownership:
    """What runfit wrote in one folder.

    Receipts say so exactly. Where they are lost, or the first release wrote none, the manifest and
    the logs bear witness.
    """

    def __init__(self, receipts: Receipts) -> None:
        self._receipts, self._folder = receipts, receipts.folder

    @cached_property
    def recorded(self) -> set[str]:
        listed = self._manifest.get("files", INDEX_PARTS)
        return {*self._receipts.files, *([MANIFEST, *listed] if self._manifest else ())}

    def in_the_way(self, log: Path, outputs: Iterable[Path]) -> Iterator[Path]:
        """Other people's files that the job with this log would replace."""
        has_run = log.exists() or log.stem in self._receipts.by_job
        has_receipt = bool(self._receipts.by_job.get(log.stem))
        for output in outputs:
            for file in files_in(output):
                name = self._receipts.name(file)
                if name in self.recorded or (file == output and has_run):
                    continue
                if has_receipt or not (
                    holds_dataset(self._folder) and self._looks_own(name, has_run)
                ):
                    yield file

    @cached_property
    def _manifest(self) -> dict[str, Iterable[str]]:
        found = read_mapping(self._folder / MANIFEST)
        return found if _is_manifest(found, "versions") or _is_manifest(found, "datasets") else {}

    def _looks_own(self, name: str, has_run: bool) -> bool:
        if name.startswith("figures/"):
            return has_run and not self._manifest and name.endswith((".svg", CAPTIONS))
        return re.fullmatch(r"work/.*|data/part-\d+\.parquet", name) is not None


def holds_dataset(folder: Path) -> bool:
    traces = ("work/batches", "logs/collect_rows.log", f"{RECEIPTS}/collect_rows.json")
    published = folder.parent / "history/latest" / folder.name
    return any((folder / trace).exists() for trace in traces) or any(
        _is_manifest(read_mapping(each / MANIFEST), "versions") for each in (folder, published)
    )


def own_names(folder: Path) -> tuple[str, ...] | None:
    """The names within a folder that are runfit's, from any config or project; None for all."""
    names: tuple[str, ...] = _PROJECT_PARTS
    real = folder.resolve()
    for inner, outer in zip((real, *real.parents), real.parents, strict=False):
        if (
            inner.name in (".snakemake", RECEIPTS)
            or (outer.name == "history" and _is_snapshot(inner))
            or (inner.name in DATASET_PARTS and holds_dataset(outer))
        ):
            return None
    if holds_dataset(real):
        names += DATASET_PARTS
    if _holds_index(real):
        names += INDEX_PARTS
    return (*names, Path(_INDEX_LOG).name)


def _is_snapshot(folder: Path) -> bool:
    unfinished = folder.name.startswith((".draft", ".removing-"))
    return unfinished or (folder / "changes.html").exists() or _holds_index(folder)


def _holds_index(folder: Path) -> bool:
    traces = (_INDEX_LOG, f"{RECEIPTS}/write_index.json")
    listed = _is_manifest(read_mapping(folder / MANIFEST), "datasets")
    return listed or any((folder / trace).exists() for trace in traces)


def _is_manifest(found: dict[str, object], key: str) -> bool:
    return "format" in found and key in found
