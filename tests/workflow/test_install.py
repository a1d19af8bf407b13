"""The package as a user gets it: in a new environment, outside the checkout."""

import subprocess
import sys
from importlib.metadata import distribution

import pytest
from packaging.requirements import Requirement
from project import CHECKOUT, Project


def pip(python, *arguments):
    command = [sys.executable, "-m", "pip", "--python", python, "--quiet", *arguments]
    subprocess.run(list(map(str, command)), check=True)


def link_dependencies(name, extras, site):
    """Those that are declared and no others, which spares unpacking them all again."""
    for needed in map(Requirement, distribution(name).requires or ()):
        if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *extras)):
            found = distribution(needed.name)
            new = {file.parts[0] for file in found.files} - {
                "..",
                *(e.name for e in site.iterdir()),
            }
            for part in new:
                (site / part).symlink_to(found.locate_file(part))
            if new or needed.extras:
                link_dependencies(needed.name, needed.extras, site)


def report_in_three_commands(folder, tools):
    project = Project(folder)
    project.write("my runs {1}.csv", (CHECKOUT / "examples/simulated/game.csv").read_text())
    project.run(tools / "runfit", "init", "my runs {1}.csv")
    project.run(tools / "python", "-m", "snakemake")
    (page,) = project.results.glob("*/report.html")
    assert "Findings" in page.read_text()
    where = project.run(tools / "python", "-c", "import runfit; print(runfit.WORKFLOW)")
    assert where.startswith(str(tools.parent))


def test_a_wheel_and_a_git_url(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    tools = tmp_path / "env/bin"
    link_dependencies("runfit", (), next(tmp_path.glob("env/lib/*/site-packages")))
    pip(tools / "python", "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
    (wheel,) = tmp_path.glob("runfit-*.whl")
    pip(tools / "python", "install", "--no-compile", "-c", CHECKOUT / "constraints.txt", wheel)
    report_in_three_commands(tmp_path / 'José\'s "wheel" {a}', tools)

    if not (CHECKOUT / ".git").exists():
        pytest.skip("the wheel works; the git URL needs a git checkout")
    pip(tools / "python", "install", "--no-deps", "--force-reinstall", f"git+{CHECKOUT.as_uri()}")
    report_in_three_commands(tmp_path / "git", tools)
