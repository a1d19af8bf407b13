import fcntl
import json
import shutil
import sys
import tarfile

import polars as pl
import pytest
from project import CHECKOUT, RUNFIT, STUB, lengths, streaks
from scipy import stats

from benchmarks import faults
from runfit.files import FORMAT_VERSION, sha256
from runfit.history import snapshots
from runfit.history.comparison import changed_tables
from runfit.storage import scan_rows


def stamps(project):
    return sorted(path.name for path in (project.results / "history").glob("2*"))


def test_snapshots_follow_the_tables_and_settings(built):
    project, latest = built, built.results / "history/latest"
    first = project.tables("history/latest")
    assert first == project.tables()
    assert not (latest / "d/report.html").stat().st_mode & 0o222

    assert "Snapshot of" in (latest / "d/report.html").read_text()
    assert "no new snapshot" in project.rerun()

    project.write("d/b.csv", lengths(9))
    project.rerun("--dry-run")
    assert len(stamps(project)) == 1
    project.rerun()
    assert latest.resolve().name == stamps(project)[1]
    assert project.tables(f"history/{stamps(project)[0]}") == first
    changes = pl.read_parquet(latest / "changes.parquet")
    assert changes.filter(table="inputs").select("item", "change").rows() == [("d/b.csv", "added")]
    assert changes.filter(item="rows kept").select("before", "after").row(0) == (4, 5)
    assert "d/b.csv" in (latest / "changes.html").read_text()

    last_night = latest.resolve()
    for year in (2098, 2099):
        shutil.copytree(last_night, last_night.with_name(f"{year}0101T000000Z"))
    project.configure(streaks(title="Only the title"), keep_snapshots=2).rerun()
    assert "Only the title" in (latest / "d/report.html").read_text()
    assert stamps(project) == [last_night.name, latest.resolve().name]


@pytest.mark.parametrize(
    ("factor", "seed", "changed"),
    [(1 + 1e-5, 2011, False), (1.01, 2011, True), (1 + 1e-12, 1, False), (1 + 1e-5, 1, True)],
)
def test_the_last_digits_are_no_change(built, factor, seed, changed):
    old, new = built.results / "history/latest/d", built.results / "d"
    before, after = (json.loads((each / "manifest.json").read_text()) for each in (old, new))
    file = "tables/ability.parquet"
    built.table("ability").with_columns(pl.col("estimate") * factor).write_parquet(new / file)
    after["files"][file], after["seed"] = sha256(new / file), seed
    assert changed_tables(old, before, new, after) == ({"ability": "changed"} if changed else {})
    assert bool(snapshots.publish(built.results, {"d": after}, {})) == changed


def test_a_damaged_snapshot_is_left_alone_and_succeeded(built):
    table = (built.results / "history/latest").resolve() / "d/tables/ability.parquet"
    table.unlink()
    manifest = json.loads((built.results / "d/manifest.json").read_text())
    assert snapshots.publish(built.results, {"d": manifest}, {})
    assert built.tables("history/latest") == built.tables()
    assert not table.exists()


@pytest.mark.parametrize("backend", ["file", "db"])
def test_a_kill_locks_no_one_out(built, backend):
    project = built.configure(streaks(title="Another"))
    project.write("Snakefile", STUB + "onstart:\n    os.path.exists('spare') or os._exit(9)\n")
    command = [RUNFIT, "rerun", "--cores", "1", "--persistence-backend", backend]
    project.run(*command, ok=False)
    project.write("spare", "")
    assert "recovering" in project.run(*command)


def test_a_bad_file_holds_back_its_own_data_set_alone(project):
    latest = project.results / "history/latest"
    project.configure(streaks("good"), streaks("bad"), streaks("absent"))
    project.write("good/a.csv", lengths(3, 1))
    project.write("bad/a.csv", lengths(2, 5))
    assert "No file matches" in project.rerun(ok=False).splitlines()[-1]
    before = project.tables("history/latest")

    project.configure(streaks("good"), streaks("bad"))
    project.write("good/b.csv", lengths(7))
    project.write("bad/b.csv", "leng")
    assert "bad/b.csv" in project.rerun(ok=False).splitlines()[-1]
    after = project.tables("history/latest")
    assert after["bad/tables/ability.csv"] == before["bad/tables/ability.csv"]
    assert after["good/tables/ability.csv"] != before["good/tables/ability.csv"]
    assert list(json.loads((latest / "manifest.json").read_text())["failed"]) == ["bad"]
    for page, old in (("index.html", True), ("bad/report.html", True), ("good/report.html", False)):
        assert ("Old results" in (latest / page).read_text()) == old

    project.write("bad/b.csv", lengths(4))
    project.rerun()
    assert project.tables("history/latest") == project.tables()
    assert "Old results" not in (latest / "bad/report.html").read_text()


def test_an_overlapping_run_leaves(project):
    project.configure(streaks()).write("d/a.csv", lengths(3, 1))
    with project.write(".snakemake/runfit/rerun.lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run" in project.rerun(ok=False)
    assert project.status == 75
    assert not project.results.exists()


def test_a_wrong_config_ends_with_its_cause(project):
    project.configure(streaks(titel="x"))
    assert "Did you mean 'title'?" in project.rerun(ok=False).strip().splitlines()[-1]


def test_kills_leave_latest_whole_and_the_next_run_clean(tmp_path):
    quick = {"kind": "streaks", "columns": {"length": "length"}}
    assert faults.survive_kills(tmp_path, kills=4, seed=1, dataset=quick) == 4


def test_the_cron_line_is_silent_unless_the_run_fails(project):
    line = (CHECKOUT / "examples/scheduling/crontab").read_text().splitlines()[-1]
    command = line.split(maxsplit=5)[5].replace("/srv/runs", str(project.folder))
    as_cron = ["env", "-i", f"HOME={project.folder}", "PATH=/usr/bin:/bin", "sh", "-c", command]
    (project.folder / ".venv").symlink_to(sys.prefix)
    project.write("runs.csv", lengths(3, 1, 2, 5))
    project.run(RUNFIT, "init", "runs.csv")
    assert project.run(*as_cron) == ""
    assert (project.results / "history/latest/index.html").exists()
    (project.folder / "runs.csv").unlink()
    assert "No file matches" in project.run(*as_cron)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_what_a_release_stored_still_opens(project, version):
    """Each archive holds that release's rows and snapshot for the streaks 3, 1, 2, 5."""
    with tarfile.open(CHECKOUT / f"tests/stored/format-{version}.tar.gz") as stored:
        stored.extractall(project.results, filter="data")
    assert scan_rows(project.results / "d/data").collect()["length"].to_list() == [3, 1, 2, 5]
    before, (stamp,) = project.tables("history/latest"), stamps(project)

    project.configure(streaks()).write("d/a.csv", lengths(3, 1, 2, 5, 9))
    project.rerun()
    assert project.tables(f"history/{stamp}") == before
    changes = pl.read_parquet(project.results / "history/latest/changes.parquet")
    median = changes.filter(table="ability", item="separate / all")["before"].item()
    assert median == pytest.approx(stats.beta(8, 5).median())
