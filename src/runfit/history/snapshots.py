"""Immutable snapshots of finished results, and the `latest` link."""

import datetime
import json
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runfit.errors import InputError
from runfit.files import FORMAT_VERSION, MANIFEST, remove_folder, sha256
from runfit.report.index import write_index
from runfit.report.templating import render

Manifest = dict[str, Any]

_STAMP = re.compile(r"\d{8}T\d{6}Z(-\d{3})?")
_NOTICE = re.compile(r"<!--notice-->.*")


def current_manifest(folder: Path, planned: Manifest) -> Manifest | None:
    """A data set's manifest, if its results are whole and follow from today's inputs."""
    try:
        built = json.loads((folder / MANIFEST).read_bytes())
        whole = all(sha256(folder / name) == digest for name, digest in built["files"].items())
    except (FileNotFoundError, json.JSONDecodeError):
        return None
    return built if whole and all(built[key] == planned[key] for key in planned) else None


def publish(
    output: Path, fresh: Mapping[str, Manifest | None], failed: Mapping[str, str]
) -> Path | None:
    """Add a snapshot and point `latest` at it, unless it would repeat the last one.

    A data set without a fresh manifest keeps its results from the last snapshot, marked as old.
    """
    history = output / "history"
    last, before = _latest(history)
    stamp = _new_stamp(history)
    manifests = {
        name: {**manifest, "built": stamp} if manifest else before["datasets"][name]
        for name, manifest in fresh.items()
        if manifest or name in before["datasets"]
    }
    same = _tables(manifests) == _tables(before["datasets"]) and set(failed) == set(
        before["failed"]
    )
    if same or not manifests:
        return None
    # Loaded here, so that a night without changes does not import Polars.
    from runfit.history.changes import write_changes

    draft = history / ".draft"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        for name, manifest in manifests.items():
            _copy(output / name if fresh[name] else last / name, draft / name, manifest)
            if not fresh[name]:
                _mark_as_old(draft / name, manifest)
            (draft / name / MANIFEST).write_text(json.dumps(manifest, indent=1))
        write_index(draft, manifests, stamp=stamp, failed=failed)
        write_changes(draft, manifests, last, before["datasets"], stamp=stamp, failed=failed)
        _seal(draft)
        draft.rename(history / stamp)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    link = history / ".latest"
    link.unlink(missing_ok=True)
    link.symlink_to(stamp)
    link.replace(history / "latest")
    _flush(history)
    return history / stamp


def prune(history: Path, keep: int) -> None:
    """Delete all but the newest snapshots, and never the one that `latest` names."""
    latest = (history / "latest").resolve().name
    for stamp in _stamps(history)[:-keep]:
        if stamp != latest:
            remove_folder(history / stamp)
    for leftover in history.glob(".removing-*"):
        shutil.rmtree(leftover)


def _latest(history: Path) -> tuple[Path, Manifest]:
    last = (history / "latest").resolve()
    if not last.exists() and (stamps := _stamps(history)):
        last = history / stamps[-1]  # a copy of the folder may have lost the link
    if not last.exists():
        return last, {"datasets": {}, "failed": {}}
    record = json.loads((last / MANIFEST).read_bytes())
    if record["format"] > FORMAT_VERSION:
        raise InputError(f"{last} was written by a newer runfit. Upgrade runfit to add to it.")
    return last, record


def _stamps(history: Path) -> list[str]:
    return sorted(path.name for path in history.glob("*") if _STAMP.fullmatch(path.name))


def _new_stamp(history: Path) -> str:
    now = f"{datetime.datetime.now(datetime.UTC):%Y%m%dT%H%M%SZ}"
    taken = len(list(history.glob(f"{now}*")))
    return f"{now}-{taken:03}" if taken else now


def _tables(manifests: Mapping[str, Manifest]) -> dict[tuple[str, str], str]:
    return {
        (name, file): digest
        for name, manifest in manifests.items()
        for file, digest in manifest["files"].items()
        if file.endswith(".csv")
    }


def _copy(source: Path, target: Path, manifest: Manifest) -> None:
    for name, digest in manifest["files"].items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        if sha256(shutil.copyfile(source / name, target / name)) != digest:
            raise InputError(
                f"{source / name} is not as it was built, so nothing was published. Restore it, or "
                "run again if another build was under way."
            )


def _mark_as_old(folder: Path, manifest: Manifest) -> None:
    page = folder / "report.html"
    notice = render("old.html", built=manifest["built"])
    page.write_text(_NOTICE.sub(notice, page.read_text("utf-8"), count=1), "utf-8")
    manifest["files"] = {**manifest["files"], page.name: sha256(page)}


def _seal(folder: Path) -> None:
    """Make files read-only, and put them on the disk before anything points at them."""
    for path in [*folder.rglob("*"), folder]:
        if path.is_file():
            path.chmod(path.stat().st_mode & ~0o222)
        _flush(path)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
