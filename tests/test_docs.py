"""The manual's examples run, and its lists are complete."""

import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml
from project import CHECKOUT

import runfit
from runfit.planning.config import SCHEMA, load_config
from scripts import write_results_page

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
RULES = "".join(path.read_text() for path in (CHECKOUT / "workflow/rules").glob("*.smk"))


def page(name):
    return (CHECKOUT / name).read_text()


def blocks(name, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)
    assert found
    return found


def test_the_python_examples_run(monkeypatch, capsys):
    monkeypatch.chdir(CHECKOUT)
    exec("\n".join(blocks("docs/python.md", "python")), {})
    assert "spacing" in capsys.readouterr().out


def test_the_three_commands_give_a_report(project):
    install, *commands = blocks("README.md", "sh")[1].splitlines()
    assert install.startswith("pip install")  # which test_install.py runs
    project.write("runs.csv", "Score;Killed by\n" + "".join(f"{n * n},5;wall\n" for n in range(30)))
    for command in commands:
        program, *arguments = shlex.split(command, comments=True)
        project.run(Path(sys.executable).with_name(program), *arguments)
    assert "30 runs" in (project.results / "index.html").read_text()

    lints = project.run(Path(sys.executable).with_name("snakemake"), "--lint", ok=None)
    assert set(re.findall(r"^ +\* (.*):$", lints, re.MULTILINE)) == {
        "Specify a conda environment or container for each rule."
    }


def test_the_page_of_results_follows_the_declarations():
    assert page("docs/results.md") == write_results_page.page(), "run scripts/write_results_page.py"


def test_the_example_config_is_valid():
    assert len(load_config(yaml.safe_load(blocks("docs/inputs.md", "yaml")[0]))["datasets"]) == 2


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("docs/inputs.md", [*SCHEMA["properties"], *SCHEMA["$defs"]["dataset"]["properties"]]),
        ("docs/python.md", runfit.__all__[1:]),
        ("docs/architecture.md", re.findall(r"^rule (\w+)", RULES, re.MULTILINE)),
    ],
)
def test_nothing_is_left_out(name, words):
    assert len(words) > 10
    assert set(words) - set(re.findall(r"\w+", page(name))) == set()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
