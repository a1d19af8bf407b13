"""What reading files shows on a terminal."""

import sys
import time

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
