"""Ingest in-memory files, as the workflow does."""

import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import polars as pl

from runfit.ingest import source
from runfit.ingest.collect import collect
from runfit.ingest.parse import parse_file
from runfit.ingest.settings import ROLES, ParseSettings


def ingest(*contents, kind="scores", max_rejected=1.0, chunk=source.CHUNK_BYTES, **keys):
    """Each content is text, bytes or a path. Column roles are given as keywords."""
    main = ROLES[kind][0]
    columns = {main: main} | {role: keys.pop(role) for role in ROLES[kind] if role in keys}
    settings = ParseSettings(kind, columns, **keys)
    with tempfile.TemporaryDirectory() as name, mock.patch.object(source, "CHUNK_BYTES", chunk):
        folder, parts = Path(name), []
        for index, content in enumerate(contents):
            path = content
            if not isinstance(content, Path):
                path = folder / f"runs{index}.txt"
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            parts.append(folder / str(index))
            parts[-1].mkdir()
            parse_file(str(path), settings, parts[-1])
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
