"""Parse a batch of raw files into the cache, skipping those that it holds."""

import json
import logging
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from runfit.errors import InputError
from runfit.files import digest, remove_folder
from runfit.ingest.parse import parse_file
from runfit.ingest.settings import ParseSettings
from runfit.ingest.terminal import Progress, panics_logged
from runfit.planning.digests import fingerprint, recall, signature
from runfit.planning.receipts import is_sealed, seal

# Larger files keep every thread busy by themselves, and side by side would only take more memory.
_SMALL_FILE_BYTES = 16 * 2**20


def run(
    inputs: list[Path],
    outputs: list[Path],
    *,
    sources: str,
    downloads: str,
    problem: str | None,
    parsing: dict[str, Any],
    parser: str,
) -> list[Path]:
    """Returns the folders in the cache that the list of this batch should name."""
    if problem:
        raise InputError(problem)
    digests = json.loads(Path(sources).read_bytes())
    for entry in json.loads(Path(downloads).read_bytes()):
        if str(path := Path(entry["path"]).expanduser()) in digests and not path.exists():
            from runfit.download import download

            download(**entry)
    cache = outputs[0].parents[1] / "parsed"
    cache.mkdir(exist_ok=True)
    recall()
    planned = {path: cache / digest([path, sha, parsing, parser]) for path, sha in digests.items()}
    parts = dict(planned)
    new = [path for path, part in parts.items() if not is_sealed(part)]

    def parse(path: str) -> Path:
        if planned[path].exists():
            remove_folder(planned[path])
        draft = Path(tempfile.mkdtemp(dir=cache, prefix="draft-"))
        draft.chmod(cache.stat().st_mode)
        before = _signatures(path)
        parse_file(path, ParseSettings(**parsing), draft)
        logging.getLogger("runfit").info("Parsed %s", path)
        # A file that has changed since the run began serves this run, but is not cached.
        if fingerprint(path)[0] != digests[path] or _signatures(path) != before:
            return draft
        seal(draft)
        return draft.rename(planned[path])

    small = all(Path(path).stat().st_size < _SMALL_FILE_BYTES for path in new)
    with (
        panics_logged(),
        closing(Progress()) as progress,
        ThreadPoolExecutor(pl.thread_pool_size() if small else 1) as pool,
    ):
        for done, (path, part) in enumerate(zip(new, pool.map(parse, new), strict=True), 1):
            progress.show(f"Read {done:,} of {len(new):,} files")
            parts[path] = part
    outputs[0].write_text(json.dumps({path: part.name for path, part in parts.items()}))
    return list(planned.values())


def _signatures(path: str) -> list[str]:
    """Of the file and, if the path is a link, of that too."""
    return [signature(Path(path).stat(follow_symlinks=follow)) for follow in (True, False)]
