import json
import logging
import os
import pty
from pathlib import Path

import pytest

from runfit.files import sha256
from runfit.ingest import terminal
from runfit.steps import parse


def test_native_output_goes_to_the_log(tmp_path, monkeypatch, capfd):
    handler = logging.FileHandler(tmp_path / "log")
    monkeypatch.setattr(logging.root, "handlers", [handler])
    with terminal.panics_logged():
        os.write(2, b"panicked")
    os.write(2, b"the message")
    handler.close()
    assert (capfd.readouterr().err, (tmp_path / "log").read_text()) == ("the message", "panicked")


@pytest.mark.parametrize("watched", [True, False])
def test_many_small_files_show_progress_on_a_terminal_alone(tmp_path, monkeypatch, watched):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    for name in "abc":
        Path(name).write_text("score\n1\n")
    Path("sources").write_text(json.dumps({name: sha256(Path(name)) for name in "abc"}))
    Path("downloads").write_text("[]")
    Path("batches").mkdir()
    screen, device = pty.openpty() if watched else os.pipe()
    original = os.dup(2)
    os.dup2(device, 2)
    try:
        parsing = {"kind": "scores", "columns": {"score": "score"}}
        lists = {"sources": "sources", "downloads": "downloads"}
        parse.run([], [Path("batches/0.json")], **lists, problem=None, parsing=parsing, parser="")
        os.write(2, b"done")
    finally:
        os.dup2(original, 2)
    shown = b""
    while not shown.endswith(b"done"):
        shown += os.read(screen, 4096)
    for descriptor in (screen, device, original):
        os.close(descriptor)
    assert (b"Read 1 of 3 files" in shown) if watched else shown == b"done"
