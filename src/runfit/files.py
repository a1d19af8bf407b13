"""Digests, names and writes that the workflow and the history share."""

import hashlib
import io
import json
import os
import re
import shutil
import uuid
from pathlib import Path
from typing import Any

# The layout of stored rows, tables and snapshots. Raising it takes a tested migration.
FORMAT_VERSION = 1

CAPTIONS = "captions.json"  # in a folder of figures
MANIFEST = "manifest.json"


def digest(value: Any) -> str:
    """A short digest of anything that JSON holds. The order of keys counts, as in `recode`."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def sha256(path: str | Path) -> str:
    # Of the buffer sizes tried, this one hashed a large file a quarter faster than the default.
    with io.BufferedReader(io.FileIO(path), 2**16) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def slug(text: str) -> str:
    """A safe file name that differs for different texts, on case-blind disks too."""
    safe = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:60]
    return safe if safe == text else f"{safe}-{digest(text)[:6]}".lstrip("-")


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def remove_folder(path: Path) -> None:
    """Renamed first, so that a kill never leaves half of it under its own name."""
    if not path.is_dir():  # such as a file browser's .DS_Store
        path.unlink()
        return
    shutil.rmtree(path.rename(path.with_name(f".removing-{uuid.uuid4().hex}")))
