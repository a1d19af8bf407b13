"""Join the parsed files into a data set's rows, and drop what the cache no longer needs."""

import json
from pathlib import Path
from typing import Any

from runfit.files import remove_folder
from runfit.ingest.collect import collect
from runfit.ingest.settings import ParseSettings
from runfit.storage import write_tables


def run(
    inputs: list[Path], outputs: list[Path], *, parsing: dict[str, Any], max_rejected: float
) -> None:
    cache = inputs[0].parents[1] / "parsed"
    names = {path: name for each in inputs for path, name in json.loads(each.read_bytes()).items()}
    parts = [cache / names[path] for path in sorted(names)]
    data, *tables = outputs
    accounts = collect(parts, ParseSettings(**parsing), max_rejected=max_rejected, data=data)
    write_tables(accounts, tables)
    # A batch that comes back must not find its old list, which would name parts that are gone.
    for unused in set(inputs[0].parent.iterdir()) - set(inputs):
        unused.unlink()
    for unused in set(cache.iterdir()) - set(parts):
        remove_folder(unused)
