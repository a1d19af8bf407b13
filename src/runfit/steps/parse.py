"""Parse a batch of raw files into the cache, skipping those that it holds."""

import json
import logging
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import polars as pl

from runfit.errors import InputError
from runfit.files import digest, remove_folder
from runfit.ingest.formats.detect import progress
from runfit.ingest.parse import parse_files
from runfit.ingest.settings import ParseSettings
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
    bundles = json.loads(Path(sources).read_bytes())
    digests = {path: sha for bundle in bundles for path, sha in bundle.items()}
    for entry in json.loads(Path(downloads).read_bytes()):
        if str(path := Path(entry["path"]).expanduser()) in digests and not path.exists():
            from runfit.download import download

            download(**entry)
    cache = outputs[0].parents[1] / "parsed"
    cache.mkdir(exist_ok=True)
    recall()
    planned = [cache / digest([bundle, parsing, parser]) for bundle in bundles]
    parts = list(planned)
    new = [index for index, part in enumerate(parts) if not is_sealed(part)]

    def parse(index: int) -> Path:
        if planned[index].exists():
            remove_folder(planned[index])
        draft = Path(tempfile.mkdtemp(dir=cache, prefix="draft-"))
        draft.chmod(cache.stat().st_mode)
        paths = list(bundles[index])
        before = list(map(_signatures, paths))
        parse_files(paths, ParseSettings(**parsing), draft)
        logging.getLogger("runfit").info("Parsed %s", ", ".join(paths))
        # A file that has changed since the run began serves this run, but is not cached.
        changed = any(fingerprint(path)[0] != digests[path] for path in paths)
        if changed or list(map(_signatures, paths)) != before:
            return draft
        seal(draft)
        return draft.rename(planned[index])

    sizes = [Path(path).stat().st_size for index in new for path in bundles[index]]
    threads = pl.thread_pool_size() if max(sizes, default=0) < _SMALL_FILE_BYTES else 1
    with progress(total=len(sizes), unit=" files") as bar, ThreadPoolExecutor(threads) as pool:
        for index, part in zip(new, pool.map(parse, new), strict=True):
            parts[index] = part
            bar.update(len(bundles[index]))
    listed = {min(bundle): part.name for bundle, part in zip(bundles, parts, strict=True)}
    outputs[0].write_text(json.dumps(listed))
    return planned


def _signatures(path: str) -> list[str]:
    """Of the file and, if the path is a link, of that too."""
    return [signature(Path(path).stat(follow_symlinks=follow)) for follow in (True, False)]
