import json
import subprocess
import sys

import pandas as pd
import polars as pl
import polars.testing
import pytest
from browser import check_page
from matplotlib.figure import Figure
from project import CHECKOUT

import runfit

SETTINGS = {"score": "score", "cause": "death", "player": "player", "groups": ["device"]}


@pytest.fixture(scope="module")
def runs():
    return pl.read_csv(CHECKOUT / "examples/simulated/game.csv").head(400)


@pytest.fixture(scope="module")
def analysed(runs):
    return runfit.analyse(runs, **SETTINGS)


def test_it_gives_the_tables_and_figures_of_the_workflow(project, runs, analysed):
    project.write("runs.csv", runs.write_csv())
    columns = {role: name for role, name in SETTINGS.items() if role != "groups"}
    dataset = {"name": "d", "kind": "scores", "files": ["runs.csv"], "columns": columns}
    project.configure(dataset | {"groups": ["device"]}).snakemake()
    built = {path.stem for path in (project.results / "d/tables").iterdir()}
    assert set(analysed.tables) == built
    for name in built:
        ours, theirs = (
            table.drop("file", "line", strict=False)
            for table in (analysed.tables[name], project.table(name))
        )
        pl.testing.assert_frame_equal(ours, theirs)
    captions = json.loads((project.results / "d/figures/captions.json").read_text())
    assert list(analysed.figures) == [each["name"] for each in captions]
    assert all(isinstance(figure, Figure) for figure in analysed.figures.values())


def test_frames_are_of_the_library_that_was_given(analysed):
    assert isinstance(analysed.findings, pl.DataFrame)
    streaks = runfit.analyse(pd.DataFrame({"n": [3, 1, 2, 5]}), length="n")
    assert isinstance(streaks.findings, pd.DataFrame)
    assert streaks.tables["ability"]["alpha"].tolist()[0] == 8


def test_it_saves_the_report_over_nothing_but_its_own(tmp_path, analysed):
    page = analysed.save(tmp_path)
    assert analysed.save(page) == page == tmp_path / "report.html"
    (mine := tmp_path / "mine.html").write_text("mine")
    with pytest.raises(runfit.InputError, match="not a report by runfit"):
        analysed.save(mine)
    assert mine.read_text() == "mine"
    check_page(page)


def test_tallies_show_a_short_summary(runs):
    lines = repr(runfit.tally(runs, **SETTINGS)).splitlines()
    assert lines[0] == f"Tallies of 400 runs by {runs['player'].n_unique()} players"
    assert len(lines) == 3


def test_no_matplotlib_setting_changes():
    script = """
import matplotlib
before = dict(dict.items(matplotlib.rcParams))
import runfit
runfit.analyse([3, 1, 2, 5], kind="streaks")._repr_html_()
assert dict(dict.items(matplotlib.rcParams)) == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_example_notebook_runs(monkeypatch, tmp_path):
    (tmp_path / "simulated").symlink_to(CHECKOUT / "examples/simulated")
    monkeypatch.chdir(tmp_path)
    cells = json.loads((CHECKOUT / "examples/notebook.ipynb").read_text())["cells"]
    names, shown = {}, []
    for *body, last in (cell["source"] for cell in cells if cell["cell_type"] == "code"):
        exec("".join(body), names)
        shown.append(eval(last, names))
    assert "Findings" in shown[1]._repr_html_()
    assert any("<svg" in each._repr_svg_() for each in shown if isinstance(each, Figure))
    assert (tmp_path / "game.html").exists()


@pytest.mark.parametrize(
    ("data", "settings", "said", "unsaid"),
    [
        ({"score": [0] * 40, "g": [*"ab"] * 20}, {"groups": ["g"]}, "looks the same (", "e−"),
        ({"made": [1] * 40, "l": [1, 2] * 20}, {"made": "made", "level": "l"}, "100%", "hardest"),
        ({"score": [1, 2] * 20, "c": [*"ab"] * 20}, {"cause": "c"}, "is tied with", "lead"),
        ({"score": ["DNF"] * 40}, {"better": "lower"}, "No run finished.", "typical"),
        (
            {"score": [*map(str, range(60, 99)), "DNF"], "g": [*"ab"] * 20},
            {"better": "lower", "groups": ["g"]},
            "Among finished runs, the",
            "No run finished",
        ),
    ],
)
def test_sentences_fit_extreme_data(data, settings, said, unsaid):
    text = repr(runfit.analyse(pl.DataFrame(data), **settings))
    assert (said in text, unsaid in text) == (True, False), text
