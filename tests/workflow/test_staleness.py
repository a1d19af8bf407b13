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


def test_each_change_reruns_what_depends_on_it(built):
    project, first = built, built.folder / "d/a.csv"
    first.touch()
    unused = project.write(".snakemake/runfit/stash/unused.json", "[]")
    for stashed in unused.parent.iterdir():
        os.utime(stashed, (1e9, 1e9))
    assert jobs(project.snakemake()) == set()
    assert not unused.exists()

    project.write("d/b.csv", lengths(2, 5))
    project.snakemake()
    assert parsed(project) == {"d/b.csv"}

    replace_unseen(first, lengths(9, 9, 1, 1))
    project.snakemake("--rerun-triggers", "mtime")
    assert parsed(project) == {"d/a.csv"}
    assert project.table("ability").filter(model="separate")["alpha"].item() == 22

    project.configure(streaks(), seed=1)
    reseeded = jobs(project.snakemake("-n"))
    assert "check_geometric" in reseeded
    assert not reseeded & {"parse_files", "collect_rows"}

    project.configure(streaks(title="Another"))
    assert jobs(project.snakemake("-n")) == {
        "write_findings",
        "draw_figures",
        "write_report",
        "write_index",
    }

    project.configure(streaks())
    (project.results / "d/tables/ability.csv").unlink()
    assert "estimate_ability" in jobs(project.snakemake("-n"))


@pytest.mark.parametrize("lost", [".snakemake/metadata", ".snakemake results/d/.receipts"])
def test_lost_records_do_not_hide_a_change(built, lost):
    for folder in lost.split():
        shutil.rmtree(built.folder / folder)
    replace_unseen(built.folder / "d/a.csv", lengths(9, 9, 1, 1))
    built.snakemake()
    assert built.table("ability").filter(model="separate")["alpha"].item() == 17


def damage(path, rng):
    content, status = bytearray(path.read_bytes()), path.stat()
    way = rng.choice(["delete", "truncate", "edit"]) if content else "delete"
    if way == "delete":
        path.unlink()
        return
    place = rng.randrange(len(content))
    content[place] ^= 1
    path.write_bytes(content if way == "edit" else content[: rng.choice([0, place])])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("part", ["tables", "data", "work/parsed", "work/tallies", "figures", "."])
def test_one_run_mends_any_damage(built, part):
    rng = random.Random(part)
    inside = built.results / "d"

    def files(*folders):
        found = (path for folder in folders for path in folder.rglob("*") if path.is_file())
        return sorted(path for path in found if path.name != ".snakemake_timestamp")

    def products():
        paths = files(*(inside / each for each in ("tables", "data", "figures")))
        return {path: path.read_bytes() for path in [*paths, *inside.glob("*.*[ln]")]}

    clean = products()
    for choices in (files(inside / part), files(built.folder / ".snakemake/runfit")):
        for path in rng.sample(choices, min(len(choices), 2)):
            damage(path, rng)
    built.snakemake()
    assert products() == clean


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
