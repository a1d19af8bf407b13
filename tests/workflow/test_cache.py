import json

from project import lengths

from runfit.planning import sources
from runfit.steps import collect, parse

PARSING = {"kind": "streaks", "columns": {"length": "length"}}


def test_a_batch_that_leaves_takes_its_list_and_its_parts_along(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    work = project.folder / "work"
    (work / "batches").mkdir(parents=True)
    lists = [work / f"batches/{number}.json" for number in (0, 1)]
    for name, batch in zip(("a.csv", "b.csv"), lists, strict=True):
        digests = json.dumps({name: sources.sha256(project.write(name, lengths(1, 2)))})
        stashed = {"sources": project.write("s", digests), "downloads": project.write("n", "[]")}
        parse.run([], [batch], problem=None, parsing=PARSING, parser="", **stashed)
    outputs = [work / name for name in ("data", "parts.csv", "ingest.csv", "rejected.csv")]
    collect.run(lists[:1], outputs, parsing=PARSING, max_rejected=0)
    assert list((work / "batches").iterdir()) == lists[:1]
    kept = json.loads(lists[0].read_text())["a.csv"]
    assert [part.name for part in (work / "parsed").iterdir()] == [kept]


def test_a_new_file_disturbs_one_batch():
    files = [{"path": f"{day}.csv", "bytes": 3_000_000} for day in range(366)]
    before, after = sources.batch(files[:-1]), sources.batch(files)
    assert len(before) == len(after) == 8
    assert sum(before[number] != after[number] for number in after) == 1
