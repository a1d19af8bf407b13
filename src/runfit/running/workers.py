"""Processes that run one job after another, so that small jobs do not each pay for imports."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from typing import NamedTuple

import psutil
from snakemake.exceptions import WorkflowError

from runfit.planning import state

# Left alone, glibc and Polars's allocator each hand memory back to the system, or keep it for one
# thread, and pay to fault more in.
KEEP_MEMORY = {
    "_RJEM_MALLOC_CONF": "narenas:1,dirty_decay_ms:200,muzzy_decay_ms:0",
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}
_THREAD_LIMITS = (
    *("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
    *("MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
)
JOB_FAILED = "a job of runfit's failed"

Worker = subprocess.Popen[str]


class _Kind(NamedTuple):
    threads: int
    forks: bool  # which is safe only in a worker where Polars has never run


class Workers(contextlib.ContextDecorator):
    """Each has a fixed number of threads, since libraries read that once."""

    def __init__(self) -> None:
        self.most_bytes = 250 * 2**20  # one that has grown past this makes way for a new one
        self._idle: dict[_Kind, list[Worker]] = {}
        self._all: list[Worker] = []
        self._lock = threading.Lock()

    def start_ahead(self, jobs: list[tuple[str, int]], cores: int) -> None:
        """Have workers import these steps while the first jobs leave cores idle."""
        steps: dict[_Kind, list[str]] = {}
        for step, threads in sorted(set(jobs)):
            steps.setdefault(_kind(step, threads), []).append(step)
        for kind, some in steps.items():
            side_by_side = min(cores, 2, len(jobs)) if kind.threads == 1 else 1
            for more in range(side_by_side):
                # Matplotlib is large, so the oldest does the drawing.
                wanted = [step for step in some if not more or step != "draw"]
                self._rest(self._start(kind.threads, wanted), kind)

    def run(self, arguments: list[str], threads: int) -> None:
        step, dataset, _, _, log, *_ = arguments
        kind = _kind(step, threads)
        worker = self._take(kind, oldest=step == "draw")
        assert worker.stdin and worker.stdout
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(arguments), file=worker.stdin, flush=True)
        succeeded = json.loads(worker.stdout.readline() or "null")
        alive = succeeded is not None
        if (
            alive
            and not kind.forks
            and psutil.Process(worker.pid).memory_info().rss < self.most_bytes
        ):
            self._rest(worker, kind)
        else:
            _stop(worker)
        if not alive and worker.returncode != -signal.SIGINT:
            cause = f"its process ended with status {worker.returncode}, perhaps for want of memory"
            state.record_failure(dataset, f"{log} breaks off: {cause}.", log)
        if not succeeded:
            raise WorkflowError(JOB_FAILED)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        for worker in self._all:
            _stop(worker)

    def _take(self, kind: _Kind, *, oldest: bool) -> Worker:
        with self._lock:
            if idle := self._idle.get(kind):
                idle.sort(key=self._all.index)
                return idle.pop(0 if oldest else -1)
            # Those that read large files are done with for now, and hold memory.
            for other, idle in self._idle.items():
                while idle and other.threads > 1 and not other.forks:
                    _stop(idle.pop())
            return self._start(kind.threads, [])

    def _start(self, threads: int, steps: list[str]) -> Worker:
        # The worker inherits this, so that Ctrl-C waits until it can end without a traceback.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "runfit.steps.worker", *steps],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | KEEP_MEMORY | dict.fromkeys(_THREAD_LIMITS, str(threads)),
        )
        self._all.append(worker)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        return worker

    def _rest(self, worker: Worker, kind: _Kind) -> None:
        with self._lock:
            self._idle.setdefault(kind, []).append(worker)


def _kind(step: str, threads: int) -> _Kind:
    return _Kind(threads, forks=step == "draw" and threads > 1)


def _stop(worker: Worker) -> None:
    worker.kill()
    worker.wait()
