"""Files known by their content, which is read again only when their size, inode or times differ."""

import os
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from runfit.files import load_record, save_record, sha256
from runfit.planning.state import DIGESTS

Fingerprint = list[str]  # a file's digest, and its signature when that was taken

# A file can change again within one tick of the file system's clock and keep its times.
_CLOCK_TICK_NS = 2 * 10**9
_LITTER = (".snakemake_timestamp", ".DS_Store", "Thumbs.db")

_known: dict[str, str] = {}  # by signature
_learnt: dict[str, Fingerprint] = {}  # by path


def signature(status: os.stat_result) -> str:
    times = f"{status.st_mtime_ns} {status.st_ctime_ns}"
    return f"{status.st_dev} {status.st_ino} {status.st_size} {times}"


def fingerprint(path: str | Path, hashed: Callable[[str | Path], str] = sha256) -> Fingerprint:
    status = os.stat(path)  # noqa: PTH116 (a Path costs more than the call)
    seen = f"{hashed.__name__} {signature(status)}"
    if seen in _known:
        return [_known[seen], seen]
    settled = status.st_ctime_ns < time.time_ns() - _CLOCK_TICK_NS
    taken = [hashed(path), seen]
    if settled:
        _known[seen], _learnt[str(path)] = taken[0], taken
    return taken


def files_in(path: Path) -> list[Path]:
    """The file itself, or all those in the folder."""
    if not path.is_dir():
        return [path] if path.exists() else []
    return sorted(each for each in path.rglob("*") if each.is_file() and each.name not in _LITTER)


def trust(fingerprints: dict[str, Fingerprint]) -> None:
    _known.update((seen, content) for content, seen in fingerprints.values())


@cache
def recall() -> dict[str, Fingerprint]:
    """Take up what earlier runs learnt."""
    trust(remembered := load_record(DIGESTS))
    return remembered


def remember() -> None:
    if _learnt:
        recall().update(_learnt)
        _learnt.clear()
        save_record(DIGESTS, recall())
