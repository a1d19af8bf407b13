import json
from pathlib import Path

import polars as pl
import pytest
from project import lengths

from runfit.files import sha256
from runfit.planning import sources
from runfit.planning.receipts import is_sealed
from runfit.steps import collect, parse

PARSING = {"kind": "streaks", "columns": {"length": "length"}}


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    Path("work/batches").mkdir(parents=True)


def parse_batch(number, digests):
    Path("sources").write_text(json.dumps([{path: sha} for path, sha in digests.items()]))
    Path("downloads").write_text("[]")
    listing = Path(f"work/batches/{number}.json")
    settings = {"sources": "sources", "downloads": "downloads", "parsing": PARSING, "parser": ""}
    return listing, parse.run([], [listing], problem=None, **settings)


def collected(listing, data):
    outputs = [Path(data), Path("ingest.csv"), Path("rejected.csv")]
    collect.run([listing], outputs, parsing=PARSING, max_rejected=0)
    return pl.read_parquet(data)["length"].to_list()


def test_a_batch_that_leaves_takes_its_parts_along(project):
    batches = [
        parse_batch(number, {name: sha256(project.write(name, lengths(1, 2)))})
        for number, name in enumerate(["a.csv", "b.csv"])
    ]
    stray = project.write("work/parsed/notes.txt", "mine")
    (listing, (kept,)), (_, (gone,)) = batches
    collected(listing, "data")
    assert is_sealed(kept)
    assert not is_sealed(gone)
    assert {path.name for path in kept.parent.iterdir()} == {kept.name, stray.name}


@pytest.mark.parametrize("back_in_time", [False, True])
def test_a_file_swapped_while_it_is_parsed_is_not_cached(project, monkeypatch, back_in_time):
    path, real = project.write("a.csv", lengths(1, 2)), parse.parse_files
    digests = {"a.csv": sha256(path)}

    def swapping(*arguments):
        project.write("other", lengths(8, 9)).replace(path)
        real(*arguments)
        if back_in_time:
            path.write_text(lengths(1, 2))

    with monkeypatch.context() as patch:
        patch.setattr(parse, "parse_files", swapping)
        _, cached = parse_batch(0, digests)
    assert not any(map(is_sealed, cached))  # so the job's receipt does not hold
    path.write_text(lengths(1, 2))
    assert collected(parse_batch(0, digests)[0], "data") == [1, 2]


def test_a_new_file_disturbs_one_batch():
    files = [{"path": f"{day}.csv", "bytes": 3_000_000} for day in range(366)]
    before, after = sources.batch(files[:-1]), sources.batch(files)
    assert len(before) == len(after) == 8
    assert sum(before[number] != after[number] for number in after) == 1
