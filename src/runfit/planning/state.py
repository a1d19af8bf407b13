"""What runs in one folder keep between them, beside Snakemake's own records."""

import contextlib
import fcntl
import json
import os
import shutil
import uuid
from pathlib import Path
from typing import Any

from runfit.files import digest, write_atomically

STATE = Path(".snakemake/runfit")
DIGESTS = STATE / "digests.json"
LAST_PLAN = STATE / "plan.json"
FAILURES = STATE / "failures"
ACTIVITY_LOCK = STATE / "activity.lock"
# Snakemake trusts an output of which it has no record. So every first job takes this file as an
# input, and a new one rebuilds everything when the records are lost or in doubt.
EPOCH = STATE / "epoch"
# There while a build is under way. A kill or a full disk can lose the record of an old output.
UNFINISHED = STATE / "unfinished"
_FULL_DISK_BYTES = 20 * 2**20

# Set while a workflow gathers its jobs' failures, to show them in its last lines.
GATHERING = "RUNFIT_GATHERS_FAILURES"


def hold_activity_lock() -> None:
    """Show, until this process ends, that a build is alive in this folder."""
    # Some cluster file systems have no locks; builds must still run there.
    with contextlib.suppress(OSError):
        fcntl.flock(os.open(ACTIVITY_LOCK, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_SH)


def start_epoch() -> None:
    if UNFINISHED.exists() or not EPOCH.exists():
        write_atomically(EPOCH, uuid.uuid4().hex)
        UNFINISHED.unlink(missing_ok=True)


def begin_build() -> None:
    UNFINISHED.touch()
    os.environ[GATHERING] = "1"
    clear_failures()


def end_build(*, failed: bool) -> None:
    """Vouch for Snakemake's records, unless something other than bad input went wrong."""
    causes = [failure["bad_input"] for failure in failures()]
    if not failed or (causes and all(causes) and not disk_is_full()):
        UNFINISHED.unlink(missing_ok=True)


def disk_is_full() -> bool:
    return shutil.disk_usage(Path.cwd()).free < _FULL_DISK_BYTES


def stash(value: Any) -> str:
    """Keep a value that is too long for a command line, under a path that follows its content."""
    path = STATE / "stash" / f"{digest(value)}.json"
    if not path.exists():
        write_atomically(path, json.dumps(value))
    return str(path)


def clear_failures() -> None:
    for path in FAILURES.glob("*.json"):
        path.unlink()


def record_failure(dataset: str, message: str, *, bad_input: bool) -> None:
    failure = {"dataset": dataset, "message": message, "bad_input": bad_input}
    write_atomically(FAILURES / f"{digest(failure)}.json", json.dumps(failure))


def failures() -> list[dict[str, Any]]:
    return [json.loads(path.read_bytes()) for path in sorted(FAILURES.glob("*.json"))]


def describe_failures() -> str:
    return "".join(f"\nError in {each['dataset']}: {each['message']}\n" for each in failures())
