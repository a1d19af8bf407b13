"""Run jobs, given one to a line, for as long as the build lasts. Arguments: steps to import."""

import gc
import importlib
import json
import os
import signal
import sys
import threading
from queue import SimpleQueue


def main(steps: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    jobs: SimpleQueue[list[str]] = SimpleQueue()
    threading.Thread(target=_listen, args=[jobs], daemon=True).start()
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Imports make many objects and no garbage, so frequent collections only cost time.
    gc.set_threshold(200_000)
    from runfit.planning import state
    from runfit.steps.job import run_job

    state.hold_activity_lock()
    modules = [f"runfit.steps.{step}" for step in steps]
    for module in modules + ["scipy.special"] * ("analyse" in steps):
        if jobs.empty():
            importlib.import_module(module)
    while True:
        print(json.dumps(run_job(*jobs.get())), file=replies, flush=True)


def _listen(jobs: SimpleQueue[list[str]]) -> None:
    for line in os.fdopen(os.dup(0)):
        jobs.put(json.loads(line))
    # The pipe closes when Snakemake ends, even by a kill.
    os._exit(0)


main(sys.argv[1:])
