"""What reading files shows on a terminal."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

_QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.1


class Progress:
    """One line, redrawn in place, once work has lasted a while and someone is watching."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._shown, self._latest = False, ""

    def show(self, text: str) -> None:
        self._latest = text
        if time.monotonic() >= self._due and sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
            self._due, self._shown = time.monotonic() + _REDRAW_SECONDS, True

    def close(self) -> None:
        if self._shown:
            print(f"\r\x1b[K{self._latest}", file=sys.stderr, flush=True)


@contextmanager
def panics_logged() -> Iterator[None]:
    """Divert what native code prints to the job's log, if there is one.

    Polars prints a Rust panic on some corrupt files, before it raises the error that we explain.
    """
    logs = [each.stream for each in logging.root.handlers if isinstance(each, logging.FileHandler)]
    with (
        Path(os.devnull).open("w") as nowhere,
        os.fdopen(os.dup(2), "w", errors="backslashreplace") as terminal,
        redirect_stderr(terminal),
    ):
        os.dup2(next(filter(None, logs), nowhere).fileno(), 2)
        try:
            yield
        finally:
            os.dup2(terminal.fileno(), 2)
