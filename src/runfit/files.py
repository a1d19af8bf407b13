"""Digests, names and writes that the workflow and the history share."""

import hashlib
import json
import re
import shutil
import uuid
from pathlib import Path
from typing import Any

import xxhash

# The layout of stored rows, tables and snapshots. Raising it takes a tested migration.
FORMAT_VERSION = 1

CAPTIONS = "captions.json"  # in a folder of figures
MANIFEST = "manifest.json"
STAMP = re.compile(r"\d{8}T\d{6}Z(-\d{3})?")  # the name of a snapshot


def digest(value: Any) -> str:
    """A short digest of anything that JSON holds. The order of keys counts, as in `recode`."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def sha256(path: str | Path) -> str:
    return _hashed(path, hashlib.sha256())


def checksum(path: str | Path) -> str:
    """Ten times as fast, for the files that runfit writes and only it compares."""
    return _hashed(path, xxhash.xxh3_128())


def _hashed(path: str | Path, hasher: Any) -> str:
    # Of the buffer sizes tried, this one hashed a large file a quarter faster than the default.
    with open(path, "rb", buffering=0) as stream:  # noqa: PTH123 (a Path costs more than a tiny file)
        while block := stream.read(2**16):
            hasher.update(block)
    return hasher.hexdigest()


def slug(text: str) -> str:
    """A safe file name that differs for different texts, on case-blind disks too."""
    safe = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:60]
    return safe if safe == text else f"{safe}-{digest(text)[:6]}".lstrip("-")


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def read_mapping(path: Path) -> dict[str, Any]:
    """A JSON object; an empty one if the file is missing or holds anything else."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def save_record(path: Path, record: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"record": record, "check": digest(record)}))


def load_record(path: Path) -> dict[str, Any]:
    """What `save_record` wrote; nothing if that has since been lost or altered."""
    stored = read_mapping(path)
    record = stored.get("record", {})
    return record if stored.get("check") == digest(record) else {}


def remove_folder(path: Path) -> None:
    """Renamed first, so that a kill never leaves half of it under its own name."""
    shutil.rmtree(path.rename(path.with_name(f".removing-{uuid.uuid4().hex}")))
