"""Find a data set's raw files, know them by their content, and share them out among jobs."""

import glob
import os
import re
import zlib
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from runfit.errors import InputError
from runfit.ingest.settings import is_data
from runfit.planning.digests import fingerprint
from runfit.planning.ownership import own_names

Source = dict[str, Any]  # path, sha256, bytes and, for a file that is yet to be fetched, url

_BATCH_BYTES = 256 * 2**20
_MOST_BATCHES = 64
# Among more than a few files, bundles weigh this much on average, with so much added per file.
_FEW_FILES, _BUNDLE_BYTES, _FILE_BYTES = 100, 2**20, 2**10
# Smaller files are hashed in less time than it takes to hand them to a thread.
_THREADED_BYTES = 2**20
# A download that was cut short, by this release or by the first.
_UNFINISHED = re.compile(r"\..*\.download|tmp[a-z0-9_]{8}")


def find_sources(
    entries: list[str | dict[str, str]], configs: Collection[str | Path] = ()
) -> list[Source]:
    """The files that `files` names, once each and in path order."""
    downloads = {
        str(Path(entry["path"]).expanduser()): {**entry, "sha256": entry["sha256"].lower()}
        for entry in entries
        if isinstance(entry, dict)
    }
    named = {path for entry in entries if isinstance(entry, str) for path in expand(entry, configs)}
    named |= {path for path in downloads if Path(path).exists()}
    try:
        found = _describe(sorted(named))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Check `files`.") from error
    for path, download in downloads.items():
        if path not in named:
            found.append({**download, "path": path, "bytes": 0})
    for source in found:
        if source["sha256"] != (wanted := downloads.get(source["path"], source)["sha256"]):
            raise InputError(
                f"{source['path']} has SHA-256 {source['sha256']}, but the config says {wanted}. "
                "Move the file away to download it again, or correct `sha256`."
            )
    return sorted(found, key=lambda source: source["path"])


def batch(sources: list[Source]) -> dict[str, list[list[Source]]]:
    """Share bundles of files out by their paths, so that a new file disturbs one batch alone."""
    wanted = min(sum(source["bytes"] for source in sources) // _BATCH_BYTES, _MOST_BATCHES - 1)
    count = 2 ** int(wanted).bit_length()
    batches: dict[str, list[list[Source]]] = {}
    for bundle in _bundles(sources):
        batches.setdefault(str(_hash(bundle[0]) % count), []).append(bundle)
    return batches


def _bundles(sources: list[Source]) -> list[list[Source]]:
    """Neighbours that are parsed together. Whether a file starts a bundle depends on it alone."""
    bundles: list[list[Source]] = []
    for source in sources:
        weight = source["bytes"] + _FILE_BYTES if len(sources) > _FEW_FILES else _BUNDLE_BYTES
        if not bundles or _hash(source) // _MOST_BATCHES % _BUNDLE_BYTES < weight:
            bundles.append([])
        bundles[-1].append(source)
    return bundles


def _hash(source: Source) -> int:
    return zlib.crc32(source["path"].encode(errors="replace"))


def expand(entry: str, configs: Collection[str | Path] = ()) -> list[str]:
    """The file that an entry names, or those of the user's that its folder or glob holds."""
    path = Path(entry).expanduser()
    if path.exists() and not path.is_dir():
        return [str(path)]
    pattern = f"{glob.escape(str(path))}/*" if path.is_dir() else str(path)
    files = list(dict.fromkeys(_matches(pattern)))
    if found := list(map(str, _users_files(files, configs))):
        return found
    if files:
        raise InputError(
            f"'{entry}' matches only temporary files and runfit's own, such as {files[0]}. Keep "
            "raw files outside the folders of results, and correct `files` in the config."
        )
    beside = sorted(each.name for each in path.parent.glob("[!.]*") if each.is_file())
    hint = f" Files in {path.parent}/: {', '.join(beside[:10])}." if beside else ""
    raise InputError(
        f"No file matches '{entry}'. Correct `files` in the config; paths start from the "
        f"folder where the workflow runs.{hint}"
    )


def _matches(pattern: str) -> Iterable[Path]:
    for each in map(Path, glob.glob(pattern, recursive=True)):  # noqa: PTH207 (may be absolute)
        if not each.is_dir():
            yield each
        elif "=" in each.name and not pattern.endswith("**"):  # a partition, as in device=phone
            yield from _matches(f"{glob.escape(str(each))}/*")


def _users_files(files: list[Path], configs: Collection[str | Path]) -> Iterable[Path]:
    @cache
    def taken(folder: Path) -> Collection[str] | None:
        beside = [Path(each).name for each in configs if folder.samefile(Path(each).parent)]
        return (names := own_names(folder)) and {*names, *beside}

    for file in files:
        names = taken(file.parent)
        temporary = not is_data(file.name) or _UNFINISHED.fullmatch(file.name)
        if not (names is None or file.name in names or temporary):
            yield file


def _describe(paths: list[str]) -> list[Source]:
    files: dict[tuple[int, int], tuple[str, int]] = {}
    for path in paths:
        status = os.stat(path)  # noqa: PTH116 (a Path costs more than the call)
        # One file may have many names.
        files.setdefault((status.st_dev, status.st_ino), (path, status.st_size))
    large = [path for path, size in files.values() if size > _THREADED_BYTES]
    with ThreadPoolExecutor(4) as pool:
        taken = dict(zip(large, pool.map(fingerprint, large), strict=True))
    return [
        {"path": path, "sha256": (taken.get(path) or fingerprint(path))[0], "bytes": size}
        for path, size in files.values()
    ]
