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
from runfit.files import digest
from runfit.ingest.parse import parse_file
from runfit.ingest.settings import ParseSettings
from runfit.ingest.terminal import Progress, panics_logged
from runfit.planning.sources import still_holds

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
) -> None:
    if problem:
        raise InputError(problem)
    digests = json.loads(Path(sources).read_bytes())
    for entry in json.loads(Path(downloads).read_bytes()):
        if str(path := Path(entry["path"]).expanduser()) in digests and not path.exists():
            from runfit.download import download

            download(**entry)
    cache = outputs[0].parents[1] / "parsed"
    cache.mkdir(exist_ok=True)
    parts = {path: cache / digest([path, sha, parsing, parser]) for path, sha in digests.items()}
    new = [path for path, part in parts.items() if not part.exists()]

    def parse(path: str) -> Path:
        draft = Path(tempfile.mkdtemp(dir=cache, prefix="draft-"))
        draft.chmod(cache.stat().st_mode)
        parse_file(path, ParseSettings(**parsing), draft)
        logging.getLogger("runfit").info("Parsed %s", path)
        return draft

    small = all(Path(path).stat().st_size < _SMALL_FILE_BYTES for path in new)
    with (
        panics_logged(),
        closing(Progress()) as progress,
        ThreadPoolExecutor(pl.thread_pool_size() if small else 1) as pool,
    ):
        for done, (path, draft) in enumerate(zip(new, pool.map(parse, new), strict=True), 1):
            progress.show(f"Read {done:,} of {len(new):,} files")
            # A file that has changed since the run began serves this run, but is not cached.
            parts[path] = draft.rename(parts[path]) if still_holds(path, digests[path]) else draft
    outputs[0].write_text(json.dumps({path: part.name for path, part in parts.items()}))
