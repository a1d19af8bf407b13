import json
import os
import pty
import termios
from contextlib import redirect_stderr
from pathlib import Path

import pytest

from runfit.files import sha256
from runfit.ingest.formats.detect import progress
from runfit.steps import parse


@pytest.mark.parametrize("watched", [True, False])
def test_many_small_files_show_progress_on_a_terminal_alone(tmp_path, monkeypatch, watched):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(progress.keywords, "delay", 0)
    for name in "abc":
        Path(name).write_text("score\n1\n")
    Path("sources").write_text(json.dumps([{name: sha256(Path(name))} for name in "abc"]))
    Path("downloads").write_text("[]")
    Path("batches").mkdir()
    screen, device = pty.openpty() if watched else os.pipe()
    if watched:
        termios.tcsetwinsize(device, (24, 80))
    with os.fdopen(device, "w", closefd=False) as stderr, redirect_stderr(stderr):
        parsing = {"kind": "scores", "columns": {"score": "score"}}
        lists = {"sources": "sources", "downloads": "downloads"}
        parse.run([], [Path("batches/0.json")], **lists, problem=None, parsing=parsing, parser="")
    os.write(device, b"done")
    shown = b""
    while not shown.endswith(b"done"):
        shown += os.read(screen, 4096)
    for descriptor in (screen, device):
        os.close(descriptor)
    assert (b"3.00/3.00 " in shown) if watched else shown == b"done"
