"""runfit replaces only what it wrote, and reads none of that as raw data."""

import shutil
from pathlib import Path

import pytest
from project import jobs, lengths, streaks

from runfit.errors import InputError
from runfit.planning.ownership import Ownership
from runfit.planning.plan import Plan
from runfit.planning.receipts import Receipts
from runfit.planning.sources import expand

JOBS = {
    "collect_rows": ["data", "tables/ingest.csv"],
    "tally_streaks": ["work/tallies"],
    "draw_figures": ["figures"],
    "write_report": ["report.html", "manifest.json"],
}


def in_the_way(folder):
    ownership = Ownership(Receipts(folder))
    return [
        path
        for job, outputs in JOBS.items()
        for path in ownership.in_the_way(folder / f"logs/{job}.log", map(folder.joinpath, outputs))
    ]


def test_a_users_page_stops_the_build_before_any_job(project):
    project.configure(streaks(), output="site").write("d/a.csv", lengths(3, 1))
    mine = project.write("site/index.html", "mine")
    output = project.snakemake(ok=False)
    assert "site/index.html is in the way" in output.splitlines()[-1]
    assert jobs(output) == set()
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    "name", ["figures/mine.svg", "data/part-0.parquet", "report.html", "tables/ingest.csv"]
)
def test_nothing_in_a_new_folder_is_taken_for_runfits(project, name):
    mine = project.write(f"results/d/{name}", "mine")
    assert in_the_way(project.results / "d") == [mine]


def test_a_failed_first_build_claims_no_figure(project):
    project.write("results/d/logs/collect_rows.log", "")
    mine = project.write("results/d/figures/mine.svg", "mine")
    assert in_the_way(project.results / "d") == [mine]


@pytest.mark.parametrize("lost", ["", ".receipts", ".receipts logs work"])
def test_a_users_files_are_told_from_results_with_or_without_receipts(built, lost):
    folder = built.results / "d"
    for name in lost.split():
        shutil.rmtree(folder / name)
    built.write("results/d/figures/.DS_Store", "")
    mine = [built.write(f"results/d/{name}", "mine") for name in ("data/s.csv", "figures/s.svg")]
    assert in_the_way(folder) == mine


@pytest.mark.parametrize("entry", ["results/d/data/s.csv", "results/*/data/*.csv"])
def test_a_raw_file_among_the_results_is_refused(project, monkeypatch, entry):
    monkeypatch.chdir(project.folder)
    project.write("results/d/data/s.csv", lengths(1))
    with pytest.raises(InputError, match=r"results/d/data/s\.csv .* Move it"):
        Plan({"datasets": [streaks(files=[entry])]})


def test_a_glob_takes_the_users_files_alone(built, monkeypatch):
    monkeypatch.chdir(built.folder)
    shutil.copytree("results", "older results")
    Path("link").symlink_to("results/d/tables")
    for name in ("Snakefile", "mine.json", "d/.b.csv.1.download", "d/tmp_x1y2z3a"):
        built.write(name, "")
    raw = ["d/a.csv", "d/data/part-0.parquet", "logs/game.log", "results/raw.csv"]
    for name in raw[1:]:
        built.write(name, "")
    assert sorted(expand("**/*", ["mine.json"])) == raw
    for hidden in (".snakemake/**/*.json", "d/.*"):
        with pytest.raises(InputError, match="runfit's own"):
            expand(hidden)


def test_a_table_that_is_no_longer_made_goes_and_a_users_stays(built):
    mine = built.write("results/d/tables/shifts.csv", "mine")
    manifest = built.results / "d/manifest.json"
    manifest.write_text(manifest.read_text().replace("tables/ability.csv", "tables/retired.csv"))
    retired = built.write("results/d/tables/retired.csv", "")
    built.snakemake()
    assert mine.exists()
    assert not retired.exists()


def test_results_beside_the_raw_files_leave_them_alone(project):
    project.configure(streaks(files=["**/*.csv"]), output=".")
    mine = [project.write(name, lengths(3, 1)) for name in ("d/a.csv", "work/counted/b.csv")]
    project.rerun()
    assert jobs(project.rerun()) == set()
    project.results = project.folder
    assert project.table("ingest")["rows_kept"].to_list() == [2, 2]
    assert all(path.exists() for path in mine)
