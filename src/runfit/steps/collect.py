"""Join the parsed files into a data set's rows, and drop what the cache no longer needs."""

import json
import logging
import re
from pathlib import Path
from typing import Any

from runfit.analyses.data import INGEST, REJECTED
from runfit.files import remove_folder
from runfit.ingest.collect import collect
from runfit.ingest.settings import ParseSettings
from runfit.privacy import public_rejections
from runfit.storage import write_tables

_ENTRY = re.compile(r"[0-9a-f]{20}|draft-\w{8}|\.removing-\w+")
_MOST_LOGGED = 10_000


def run(
    inputs: list[Path], outputs: list[Path], *, parsing: dict[str, Any], max_rejected: float
) -> None:
    cache = inputs[0].parents[1] / "parsed"
    names = {path: name for each in inputs for path, name in json.loads(each.read_bytes()).items()}
    parts = [cache / names[path] for path in sorted(names)]
    data, *tables = outputs
    accounts = collect(parts, ParseSettings(**parsing), max_rejected=max_rejected, data=data)
    if parsing["kind"] == "scores":
        for rejection in accounts["rejected"].head(_MOST_LOGGED).iter_rows():
            logging.getLogger("runfit").info("Rejected %s, line %d: %s", *rejection)
        accounts["rejected"] = public_rejections(accounts["rejected"])
    for table in (INGEST, REJECTED):
        table.check(accounts[table.name])
    write_tables(accounts, tables)
    for unused in set(cache.iterdir()) - set(parts):
        if _ENTRY.fullmatch(unused.name):
            remove_folder(unused)
