"""Exactly the right work: nothing stale, and nothing done twice."""

import os
import random
import shutil

import pytest
from project import Project, jobs, lengths, streaks


def parsed(project):
    logs = project.results.glob("d/logs/parse_files.*")
    lines = [line for log in logs for line in log.read_text().splitlines()]
    return {line.removeprefix("Parsed ") for line in lines if line.startswith("Parsed ")}


def replace_unseen(path, text):
    """Other content of the same size, dated earlier than before."""
    assert len(text) == path.stat().st_size
    path.write_text(text)
    os.utime(path, (1e9, 1e9))


def test_each_change_reruns_what_depends_on_it(project):
    first = project.configure(streaks()).write("d/a.csv", lengths(3, 1))
    project.snakemake()
    first.touch()
    assert jobs(project.snakemake()) == set()

    project.write("d/b.csv", lengths(2, 5))
    project.snakemake()
    assert parsed(project) == {"d/b.csv"}

    replace_unseen(first, lengths(9, 9))
    project.snakemake()
    assert parsed(project) == {"d/a.csv"}
    assert project.table("ability").filter(model="separate")["alpha"].item() == 22

    project.configure(streaks(), seed=1)
    reseeded = jobs(project.snakemake("-n"))
    assert "check_geometric" in reseeded
    assert not reseeded & {"parse_files", "collect_rows"}

    project.configure(streaks(title="Another"))
    assert jobs(project.snakemake("-n")) == {"draw_figures", "write_report", "write_index"}

    project.configure(streaks())
    (project.results / "d/tables/ability.csv").unlink()
    assert "estimate_ability" in jobs(project.snakemake("-n"))


@pytest.mark.parametrize("in_a_crash", [False, True])
def test_lost_records_do_not_hide_a_change(project, in_a_crash):
    path = project.configure(streaks()).write("d/a.csv", lengths(3, 1))
    project.snakemake()
    if in_a_crash:
        project.write(".snakemake/runfit/unfinished", "")
    shutil.rmtree(project.folder / (".snakemake/metadata" if in_a_crash else ".snakemake"))
    replace_unseen(path, lengths(9, 9))
    project.snakemake()
    assert project.table("ability").filter(model="separate")["alpha"].item() == 17


def random_runs(rng):
    rows = [
        f"{rng.randint(100, 999)},{rng.choice(['wall', 'Wall', 'fall'])},{rng.choice('ab')},"
        f"p{rng.randint(10, 29)},2026-01-{rng.randint(10, 28)}\n"
        for _ in range(15)
    ]
    return "score,death,device,user,day\n" + "".join(rows)


@pytest.mark.parametrize("seed", [1, 2])
def test_any_sequence_of_changes_ends_as_a_clean_build(project, tmp_path, seed):
    rng = random.Random(seed)
    columns = {"score": "score", "cause": "death", "player": "user", "time": "day"}
    dataset = {"name": "d", "kind": "scores", "files": ["d/*.csv"], "columns": columns}
    dataset |= {"groups": ["device"], "published": True}
    others, top = [streaks("other")], {}
    project.write("other/a.csv", lengths(3, 1))
    files = [project.write(f"d/{name}.csv", random_runs(rng)) for name in "abc"]
    changes = [
        lambda: files.append(project.write("d/new.csv", random_runs(rng))),
        lambda: files.pop(rng.randrange(len(files))).unlink(),
        lambda: replace_unseen(rng.choice(files), random_runs(rng)),
        lambda: dataset.update(groups=[]),
        lambda: dataset.update(published=False),
        lambda: dataset.update(id=["user", "day"]),
        lambda: columns.pop("time"),
        lambda: top.update(seed=7),
        others.clear,
    ]
    rng.shuffle(changes)
    project.configure(dataset, *others).snakemake()
    # Some builds stop part of the way, as when a user asks for one table.
    for targets in (["results/d/tables/groups.csv"], ["results/d/tables/ingest.csv"], []):
        for _ in range(3):
            changes.pop()()
        project.configure(dataset, *others, **top).snakemake(*targets)

    clean = Project(tmp_path / "clean").configure(dataset, **top)
    shutil.copytree(project.folder / "d", clean.folder / "d")
    clean.snakemake("--cores", "1")
    assert project.tables() == clean.tables()
    for page in ("index.html", "d/report.html"):
        assert (project.results / page).read_text() == (clean.results / page).read_text()
