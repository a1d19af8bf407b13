"""The package as a user gets it: in a new environment, outside the checkout."""

import subprocess
import sys

import pytest
from project import CHECKOUT, Project


def pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def report_in_three_commands(folder, tools):
    project = Project(folder)
    project.write("my runs {1}.csv", (CHECKOUT / "examples/simulated/game.csv").read_text())
    project.run(tools / "runfit", "init", "my runs {1}.csv")
    project.run(tools / "snakemake")
    (page,) = project.results.glob("*/report.html")
    assert "Findings" in page.read_text()
    where = project.run(tools / "python", "-c", "import runfit; print(runfit.WORKFLOW)")
    assert where.startswith(str(tools.parent))


def test_a_wheel_and_a_git_url(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    tools = tmp_path / "env/bin"
    pip(tools / "python", "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
    (wheel,) = tmp_path.glob("runfit-*.whl")
    pip(tools / "python", "install", "--no-compile", "-c", CHECKOUT / "constraints.txt", wheel)
    report_in_three_commands(tmp_path / 'José\'s "wheel" {a}', tools)

    if not (CHECKOUT / ".git").exists():
        pytest.skip("the wheel works; the git URL needs a git checkout")
    pip(tools / "python", "install", "--no-deps", "--force-reinstall", f"git+{CHECKOUT.as_uri()}")
    report_in_three_commands(tmp_path / "git", tools)
