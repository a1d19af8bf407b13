"""Find a data set's raw files, know them by their content, and share them out among jobs."""

import glob
import json
import os
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from runfit.errors import InputError
from runfit.files import sha256, write_atomically
from runfit.planning.state import DIGESTS

Source = dict[str, Any]  # path, sha256, bytes and, for a file that is yet to be fetched, url

_BATCH_BYTES = 256 * 2**20
_MOST_BATCHES = 64
# A file can change again within one tick of the file system's clock and keep its times.
_CLOCK_TICK_NS = 2 * 10**9


def find_sources(entries: list[str | dict[str, str]]) -> list[Source]:
    """The files that `files` names, once each and in path order."""
    downloads = {
        str(Path(entry["path"]).expanduser()): {**entry, "sha256": entry["sha256"].lower()}
        for entry in entries
        if isinstance(entry, dict)
    }
    named = {path for entry in entries if isinstance(entry, str) for path in expand(entry)}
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


def batch(sources: list[Source]) -> dict[str, list[Source]]:
    """Share files out by their paths, so that a new file disturbs one batch alone."""
    wanted = min(sum(source["bytes"] for source in sources) // _BATCH_BYTES, _MOST_BATCHES - 1)
    count = 2 ** int(wanted).bit_length()
    batches: dict[str, list[Source]] = {}
    for source in sources:
        number = zlib.crc32(source["path"].encode(errors="replace")) % count
        batches.setdefault(str(number), []).append(source)
    return batches


def expand(entry: str) -> list[str]:
    path = Path(entry).expanduser()
    if path.exists() and not path.is_dir():
        return [str(path)]
    pattern = f"{glob.escape(str(path))}/*" if path.is_dir() else str(path)
    matches = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207 (may be absolute)
    # Excel keeps a ~$ file beside a workbook that is open.
    found = [str(each) for each in matches if not each.is_dir() and not each.name.startswith("~$")]
    if not found:
        beside = sorted(each.name for each in path.parent.glob("[!.]*") if each.is_file())
        hint = f" Files in {path.parent}/: {', '.join(beside[:10])}." if beside else ""
        raise InputError(
            f"No file matches '{entry}'. Correct `files` in the config; paths start from the "
            f"folder where the workflow runs.{hint}"
        )
    return found


def still_holds(path: str, digest: str) -> bool:
    """Whether a file has the content that it had when the run began."""
    return (_remembered(path, Path(path).stat()) or sha256(path)) == digest


def _describe(paths: list[str]) -> list[Source]:
    """Digests, read again only for files whose size, times or inode have changed."""
    settled = time.time_ns() - _CLOCK_TICK_NS
    files: dict[tuple[int, int], tuple[str, os.stat_result]] = {}
    for path in paths:
        status = Path(path).stat()
        files.setdefault((status.st_dev, status.st_ino), (path, status))  # one file, many names
    statuses = dict(files.values())
    unknown = [path for path, status in statuses.items() if not _remembered(path, status)]
    with ThreadPoolExecutor(4) as pool:
        fresh = dict(zip(unknown, pool.map(sha256, unknown), strict=True))
    if learnt := [path for path in unknown if statuses[path].st_ctime_ns < settled]:
        _memory().update({path: [fresh[path], *_signature(statuses[path])] for path in learnt})
        write_atomically(DIGESTS, json.dumps(_memory()))
    return [
        {"path": path, "sha256": fresh.get(path) or _memory()[path][0], "bytes": status.st_size}
        for path, status in statuses.items()
    ]


def _signature(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]


def _remembered(path: str, status: os.stat_result) -> str | None:
    digest, *signature = _memory().get(path, [None])
    return digest if signature == _signature(status) else None


@cache
def _memory() -> dict[str, list[Any]]:
    return json.loads(DIGESTS.read_bytes()) if DIGESTS.exists() else {}
