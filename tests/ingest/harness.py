"""Ingest in-memory files, as the workflow does."""

import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import polars as pl

from runfit.ingest.collect import collect
from runfit.ingest.formats import delimited, detect, logs
from runfit.ingest.parse import parse_files
from runfit.ingest.settings import ROLES, ParseSettings


def ingest(*contents, kind="scores", max_rejected=1.0, chunk=detect.CHUNK_BYTES, bulk=None, **keys):
    """Each content is text, bytes or a path. Column roles are given as keywords.

    Small and large files take different paths, and both must give the same. `bulk` picks one.
    """
    with tempfile.TemporaryDirectory() as name, mock.patch.object(detect, "CHUNK_BYTES", chunk):
        paths = [
            each if isinstance(each, Path) else Path(name, f"runs{index}.txt")
            for index, each in enumerate(contents)
        ]
        for path, content in zip(paths, contents, strict=True):
            if path != content:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        main = ROLES[kind][0]
        columns = {main: main} | {role: keys.pop(role) for role in ROLES[kind] if role in keys}
        settings = ParseSettings(kind, columns, **keys)
        results = []
        if not bulk:
            results.append(_read([paths], settings, max_rejected, Path(name, "small")))
        with mock.patch.object(delimited, "FEW_BYTES", 0), mock.patch.object(logs, "FEW_BYTES", 0):
            if bulk is not False:
                apart = [[path] for path in paths]
                results.append(_read(apart, settings, max_rejected, Path(name, "large")))
    assert results[0] == results[-1]
    return results[0]


def _read(bundles, settings, max_rejected, folder):
    parts = [folder / str(index) for index in range(len(bundles))]
    for paths, part in zip(bundles, parts, strict=True):
        part.mkdir(parents=True)
        parse_files(list(map(str, paths)), settings, part)
    tables = collect(parts, settings, max_rejected=max_rejected, data=folder / "data")
    rows = pl.concat(map(pl.read_parquet, sorted((folder / "data").iterdir())))
    counts = tables["ingest"].drop("file", "clock_times").rows()
    assert all(read == sum(others) for read, *others in counts)
    assert rows.height == tables["ingest"]["rows_kept"].sum()
    assert tables["rejected"].height == tables["ingest"]["rows_rejected"].sum()
    return SimpleNamespace(
        rows=rows.to_dict(as_series=False),
        schema=rows.schema,
        counts=counts,  # read, kept, rejected, duplicate, filtered
        clock_times=tables["ingest"]["clock_times"].to_list(),
        rejected=dict(tables["rejected"].select("line", "reason").rows()),
    )


def column(name, cells):
    """A CSV file of scores of 1, beside quoted cells."""
    return f"score,{name}\n" + "".join(f'1,"{cell}"\n' for cell in cells)
