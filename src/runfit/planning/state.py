"""What runs in one folder keep between them, beside Snakemake's own records."""

import contextlib
import fcntl
import json
import os
import shutil
import time
from pathlib import Path
from typing import Any

from runfit.files import digest, load_record, save_record, write_atomically

STATE = Path(".snakemake/runfit")
DIGESTS = STATE / "digests.json"
LAST_PLAN = STATE / "plan.json"
FAILURES = STATE / "failures"
ACTIVITY_LOCK = STATE / "activity.lock"
_FULL_DISK_BYTES = 20 * 2**20
_STASH_SECONDS = 30 * 86_400

# Set by `runfit rerun`, once it has made sure that no other build is alive in the folder.
UNATTENDED = "RUNFIT_UNATTENDED"


def hold_activity_lock() -> None:
    """Show, until this process ends, that a build is alive in this folder."""
    # Some cluster file systems have no locks; builds must still run there.
    with contextlib.suppress(OSError):
        STATE.mkdir(parents=True, exist_ok=True)
        fcntl.flock(os.open(ACTIVITY_LOCK, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_SH)


def disk_is_full() -> bool:
    return shutil.disk_usage(Path.cwd()).free < _FULL_DISK_BYTES


def stash(value: Any) -> str:
    """Keep a value that is too long for a command line, under a path that follows its content."""
    path, text = STATE / "stash" / f"{digest(value)}.json", json.dumps(value)
    if not path.exists() or path.read_bytes() != text.encode():
        write_atomically(path, text)
    return str(path)


def clear_old_stashes() -> None:
    """Those that are still wanted are written again."""
    for path in STATE.glob("stash/*.json"):
        with contextlib.suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _STASH_SECONDS:
                path.unlink()


def clear_failures() -> None:
    for path in FAILURES.glob("*.json"):
        path.unlink(missing_ok=True)


def record_failure(dataset: str, message: str, log: str) -> None:
    failure = {"dataset": dataset, "message": message, "log": log}
    save_record(FAILURES / f"{digest([dataset, message])}.json", failure)


def failures() -> list[dict[str, str]]:
    found = filter(None, map(load_record, FAILURES.glob("*.json")))
    return sorted(found, key=lambda each: each["log"])


def describe_failures() -> str:
    """The first failure of each data set."""
    first = {each["dataset"]: each["message"] for each in reversed(failures())}
    return "\n".join(f"Error in {name}: {message}" for name, message in sorted(first.items()))
