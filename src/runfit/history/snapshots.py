"""Immutable snapshots of finished results, and the `latest` link."""

import datetime
import itertools
import json
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runfit.errors import InputError
from runfit.files import FORMAT_VERSION, MANIFEST, STAMP, read_mapping, remove_folder, sha256
from runfit.history.comparison import changed_tables
from runfit.privacy import public_config, public_rejections
from runfit.report.index import write_index
from runfit.report.templating import render

Manifest = dict[str, Any]

_DATE = re.compile("<!--snapshot-->")
_NOTICE = re.compile(r"<!--notice-->.*")


def current_manifest(folder: Path, planned: Manifest) -> Manifest | None:
    """A data set's manifest, if its results are whole and follow from today's inputs."""
    built = read_mapping(folder / MANIFEST)
    current = all(built.get(key) == planned[key] for key in planned)
    return built if current and _is_whole(folder, built) else None


def publish(
    output: Path, fresh: Mapping[str, Manifest | None], failed: Mapping[str, str]
) -> Path | None:
    """Add a snapshot and point `latest` at it, unless it would repeat the last one.

    A data set without a fresh manifest keeps its results from the last snapshot, marked as old.
    """
    history = output / "history"
    last, before = _latest(history)
    whole = {
        name: each for name, each in before["datasets"].items() if _is_whole(last / name, each)
    }
    stamp = _new_stamp(history)
    manifests = {
        name: {**manifest, "built": stamp} if manifest else dict(whole[name])
        for name, manifest in fresh.items()
        if manifest or name in whole
    }
    same = (
        list(manifests) == list(before["datasets"]) == list(whole)
        and set(failed) == set(before["failed"])
        and not any(
            _settings(manifest) != _settings(whole[name])
            or changed_tables(last / name, whole[name], output / name, manifest)
            for name, manifest in fresh.items()
            if manifest
        )
    )
    if same or not manifests:
        return None
    # Loaded here, so that a night without changes does not import Polars.
    from runfit.history.changes import write_changes

    draft = history / ".draft"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        for name, manifest in manifests.items():
            folder = draft / name
            _copy(output / name if fresh[name] else last / name, folder, manifest)
            if fresh[name]:
                _mark(folder, _DATE, render("dated.html", built=stamp))
            else:
                _mark(folder, _NOTICE, render("old.html", built=manifest["built"]))
                _make_public(folder, manifest)
            manifest["files"] = {file: sha256(folder / file) for file in manifest["files"]}
            (folder / MANIFEST).write_text(json.dumps(manifest, indent=1))
        write_index(draft, manifests, stamp=stamp, failed=failed)
        record = {
            **read_mapping(draft / MANIFEST),
            "previous": last.name if last.exists() else None,
        }
        (draft / MANIFEST).write_text(json.dumps(record, indent=1))
        write_changes(draft, manifests, last, whole, stamp=stamp, failed=failed)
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
    """Delete all but the snapshots that were published last."""
    for snapshot in _newest_first(history)[keep:]:
        remove_folder(snapshot)
    for leftover in history.glob(".removing-*"):
        shutil.rmtree(leftover)


def _newest_first(history: Path) -> list[Path]:
    """A clock may have been wrong, so from `latest` back each names the one before.

    Those that this misses, such as the first release's, follow by the times of their files.
    """
    found = [path for path in history.glob(f"*/{MANIFEST}") if STAMP.fullmatch(path.parent.name)]
    found.sort(key=lambda path: (path.stat().st_mtime_ns, path), reverse=True)
    others, chain = {path.parent.name: path.parent for path in found}, []
    name = (history / "latest").resolve().name
    while name in others:
        chain.append(others.pop(name))
        name = str(read_mapping(chain[-1] / MANIFEST).get("previous"))
    return [*chain, *others.values()]


def _latest(history: Path) -> tuple[Path, Manifest]:
    """The last snapshot and its manifest, which is empty if it cannot be read."""
    last = history / "latest"
    # A copy of the folder may have lost the link.
    last = last.resolve() if last.exists() else next(iter(_newest_first(history)), last)
    record = read_mapping(last / MANIFEST)
    if record.get("format", 0) > FORMAT_VERSION:
        raise InputError(f"{last} was written by a newer runfit. Upgrade runfit to add to it.")
    return last, {"datasets": {}, "failed": {}, **record}


def _new_stamp(history: Path) -> str:
    now = f"{datetime.datetime.now(datetime.UTC):%Y%m%dT%H%M%SZ}"
    stamps = (f"{now}-{number:03}" if number else now for number in itertools.count())
    return next(stamp for stamp in stamps if not (history / stamp).exists())


def _is_whole(folder: Path, manifest: Manifest) -> bool:
    try:
        return all(sha256(folder / name) == digest for name, digest in manifest["files"].items())
    except FileNotFoundError:
        return False


def _settings(manifest: Manifest) -> Manifest:
    return {key: value for key, value in manifest["config"].items() if key != "files"}


def _copy(source: Path, target: Path, manifest: Manifest) -> None:
    for name, digest in manifest["files"].items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        if sha256(shutil.copyfile(source / name, target / name)) != digest:
            raise InputError(
                f"{source / name} is not as it was built, so nothing was published. Restore it, or "
                "run again if another build was under way."
            )


def _mark(folder: Path, place: re.Pattern[str], mark: str) -> None:
    page = folder / "report.html"
    page.write_text(place.sub(mark, page.read_text("utf-8"), count=1), "utf-8")


def _make_public(folder: Path, manifest: Manifest) -> None:
    """Old results may be the first release's, which left less out."""
    from runfit.storage import read_table, write_table

    manifest["config"] = public_config(manifest["config"])
    if manifest["config"]["kind"] == "scores":
        rejected = public_rejections(read_table(folder / "tables/rejected.parquet"))
        for form in ("parquet", "csv"):
            write_table(rejected, folder / f"tables/rejected.{form}")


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
