"""One unattended run: lock, recover, build, publish."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import IO

from runfit.errors import InputError
from runfit.files import load_record
from runfit.history import snapshots
from runfit.planning import state
from runfit.privacy import public_failure

BUSY = 75  # EX_TEMPFAIL in sysexits.h

_OPTIONS = ["--keep-going", "--rerun-incomplete"]
_LOCK = state.STATE / "rerun.lock"
# Time enough for the jobs of a run that was just killed to end.
_PATIENCE_SECONDS = 5.0


def snakemake(options: list[str], *held: IO[str]) -> int:
    command = [sys.executable, "-P", "-m", "snakemake", *options]
    process = subprocess.Popen(command, pass_fds=[lock.fileno() for lock in held])
    try:
        return process.wait()
    except KeyboardInterrupt:
        # Snakemake is given time to tidy up. A terminal has sent it the signal too.
        try:
            process.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            process.wait()
        raise


def rerun(options: list[str]) -> int:
    """Returns the exit status."""
    state.STATE.mkdir(parents=True, exist_ok=True)
    with _LOCK.open("a") as lock:
        if not (_take(lock) and _recover()):
            _say("Another run is at work in this folder, so this one leaves it alone.")
            return BUSY
        os.environ[state.UNATTENDED] = "1"
        # Snakemake shares the lock, so that it is held for as long as either of the two lives.
        status = snakemake([*_OPTIONS, *options], lock)
        # Without a plan it never started, and its own last lines say why.
        status = _publish(status) if state.LAST_PLAN.exists() else status
    # A job that fails for want of room cannot record that as its cause.
    if status and state.disk_is_full():
        _say(f"No space left on the disk of {Path.cwd()}.")
    return status


def _take(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _recover() -> bool:
    """Clear what a killed run left, once it is certain that no build or job is alive."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with state.ACTIVITY_LOCK.open("a") as activity:
        while not _take(activity):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        state.LAST_PLAN.unlink(missing_ok=True)
        state.clear_failures()
    return True


def _publish(status: int) -> int:
    plan = load_record(state.LAST_PLAN)
    output = Path(plan["config"]["output"])
    fresh = {
        name: snapshots.current_manifest(output / name, planned)
        for name, planned in plan["manifests"].items()
    }
    unbuilt = [name for name, manifest in fresh.items() if manifest is None]
    if unbuilt and status == 0:
        raise InputError(
            f"Nothing was published: the results of '{unbuilt[0]}' are unfinished. Run without "
            "targets."
        )
    causes = {failure["dataset"]: failure for failure in reversed(state.failures())}
    if any(name not in causes for name in unbuilt):
        # No job of theirs failed, so the run itself did, and their data are not to blame.
        _say(f"Snakemake stopped early, and nothing was published.\n{state.describe_failures()}")
        return 1
    failed = {
        name: public_failure(plan["manifests"][name], causes[name]["message"], causes[name]["log"])
        for name in unbuilt
    }
    snapshot = snapshots.publish(output, fresh, failed)
    _say(
        f"Published {snapshot}"
        if snapshot
        else "No table or setting has changed, so there is no new snapshot."
    )
    if keep := plan["config"].get("keep_snapshots"):
        snapshots.prune(output / "history", keep)
    if status:
        _say(state.describe_failures() or "Snakemake failed; its error is above.")
    return int(status != 0)


def _say(message: str) -> None:
    print(message.strip(), file=sys.stderr)
