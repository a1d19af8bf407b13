"""What a build in a new project prints, and how it ends."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
from project import RUNFIT, Project, lengths

SNAKEMAKE = [sys.executable, "-m", "snakemake"]


@pytest.fixture
def new(project):
    project.write("s.csv", lengths(3, 1, 2, 5))
    project.run(RUNFIT, "init", "s.csv")
    return project


@contextmanager
def under_way(project, *command):
    """The build, once its first job has begun, and its descendants."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with psutil.Popen(command, cwd=project.folder, start_new_session=True, **options) as build:
        while not any(project.results.glob("s/logs/*")):
            assert build.poll() is None
            time.sleep(0.01)
        yield build, build.children(recursive=True)


def test_progress_then_findings_then_the_report(new):
    lines = new.run(*SNAKEMAKE).splitlines()
    assert len(lines) < 40
    assert any(line.endswith("steps done") for line in lines)
    assert lines[-1] == "Report: results/s/report.html"
    assert f"- {new.table('findings', 's')['text'][0]}" in lines

    new.write("s.csv", "size\n1\n")
    from_outside = ["--directory", new.folder, "-s", new.folder / "Snakefile"]
    lines = Project(new.folder.parent).run(*SNAKEMAKE, *from_outside, ok=False).splitlines()
    assert len(lines) < 6
    assert lines[-1].startswith("Error in s: s.csv")


def test_ctrl_c_leaves_no_traceback_lock_or_process(new):
    with under_way(new, RUNFIT, "rerun") as (build, family):
        for process in [build, *family]:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in build.communicate()[0]
        assert build.returncode != 0
    assert not any(each.is_running() for each in family)
    assert not any(new.folder.glob(".snakemake/locks/*"))


def test_workers_end_with_a_killed_build(new):
    with under_way(new, *SNAKEMAKE) as (build, workers):
        assert workers
        build.kill()
        build.communicate(timeout=60)  # until all that share its output have ended


def test_a_killed_worker_is_the_last_thing_reported(new):
    with under_way(new, *SNAKEMAKE) as (build, workers):
        for worker in workers:
            worker.kill()
        assert "want of memory" in build.communicate()[0].splitlines()[-1]
