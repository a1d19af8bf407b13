import polars as pl
import pytest

from runfit.privacy import hosts_only, public_failure

COLUMNS = {"score": "score", "player": "user"}


def test_a_snapshot_of_scores_holds_no_name_or_credential(project):
    rows = [f"{100 + 37 * row},Zelda{row % 5},x\n" for row in range(30)]
    project.write("a.csv", "".join(["score,user,mail\n", *rows, "Zelda's,12,x\n"]))
    project.write("b.csv", "".join(rows))
    scores = {"kind": "scores", "columns": COLUMNS}
    where = {"User": {"not": "Zelda1"}, "mail": {"not": ["Zelda@example.org"]}}
    project.configure(
        {"name": "d", "files": ["a.csv"], "where": where, **scores},
        {"name": "headless", "files": ["b.csv"], **scores},
        {"name": "typed", "files": ["https://me:Zelda@example.org/a.csv"], **scores},
    )
    assert "Zelda" in project.rerun(ok=False).splitlines()[-2]
    assert "Zelda's" in (project.results / "d/logs/collect_rows.log").read_text()
    assert project.table("rejected").rows() == [("a.csv", 32, "score is not a number")]
    latest = project.results / "history/latest"
    assert "b.csv could not be used" in (latest / "index.html").read_text()
    for path in filter(lambda each: each.is_file(), latest.rglob("*")):
        text = pl.read_parquet(path).write_csv() if path.suffix == ".parquet" else path.read_text()
        assert "Zelda" not in text, path


@pytest.mark.parametrize(
    "address", ["https://me:secret@host/a", "https://host/secret/a", "https://host?key=secret"]
)
def test_an_address_keeps_its_host_alone(address):
    assert hosts_only(f"Get {address} now") == "Get https://host now"


def test_a_failure_of_scores_is_published_as_a_place():
    manifest = {"config": {"kind": "scores"}, "inputs": {"a": "", "a.csv": ""}}
    told = public_failure(manifest, "a.csv, line 7: score 'Zelda' is not a number", "logs/x.log")
    assert told == "a.csv, line 7 could not be used. The cause is in the log x.log."
