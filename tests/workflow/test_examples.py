"""Whole builds: the default config, and each example on its real file."""

import re
import shutil

import polars as pl
import pytest
import yaml
from browser import check_page
from project import CHECKOUT, Project, jobs


def test_the_default_config(project):
    shutil.copy(CHECKOUT / "config.yaml", project.folder)
    (project.folder / "examples").symlink_to(CHECKOUT / "examples")
    ran = jobs(project.snakemake())
    assert ran <= {log.name.partition(".")[0] for log in project.results.rglob("*.log")}
    assert jobs(project.snakemake()) == set()

    puzzle = project.table("ability", "puzzle").filter(model="separate", player="all")
    assert puzzle.select("alpha", "beta").row(0) == (8, 5)
    assert project.table("shifts", "game").height > 0
    for name, simulated in {"game": True, "shots": True, "levels": True, "puzzle": False}.items():
        page = (project.results / name / "report.html").read_text()
        assert ("These data are simulated" in page) == simulated
    project.snakemake("--report", "snakemake.html")
    assert "report.html" in (project.folder / "snakemake.html").read_text()
    check_page(project.results / "game/report.html")


@pytest.mark.parametrize(
    ("name", "kept", "duplicates", "finding"),
    [
        ("canabalt", 1208, 0, "first hallway"),
        ("canabalt_players", 1334, 171, "hitting a wall"),
        ("nethack", 500, 0, "typical run"),
        ("slay_the_spire", 565, 184, "typical run"),
        ("cornell", 2515, 0, "109"),
        ("candy_crush", 16_698, 0, "Level 15 is a wall"),
        ("cookie_cats", 90_189, 0, "gate_40"),
        ("kobe", 133, 0, "43.7%"),
    ],
)
def test_each_example_on_its_real_file(shared, project, name, kept, duplicates, finding):
    (project.folder / "data").symlink_to(shared / "data")
    project.snakemake("--configfile", CHECKOUT / f"examples/{name}.yaml")
    assert project.table("ingest", name).select("rows_kept", "rows_duplicate").row(0) == (
        kept,
        duplicates,
    )
    assert pl.read_parquet(project.results / name / "data").height == kept

    report = project.results / name / "report.html"
    page = re.sub(r'"data:[^"]*"', "", report.read_text())
    findings = page.partition('id="findings"')[2].partition("</ul>")[0]
    assert finding in findings
    assert "(missing)" not in findings
    assert not re.search(r"\bp0\d{3}\b|\bnan\b|\bNone\b", page)
    assert report.stat().st_size < 3_000_000
    if name == "canabalt":
        check_published(project, shared)
    check_page(report)


def check_published(project, shared):
    reference = pl.read_csv(shared / "reference/canabalt_published.csv")
    fitted = project.table("groups", "canabalt").filter(model="published")
    both = reference.join(fitted, on=["grouping", "group", "n", "quantity"])
    assert both.height == reference.height
    for column, tolerance in {"estimate": 0.02, "lower": 0.05, "upper": 0.05}.items():
        assert (both[f"{column}_right"] / both[column] - 1).abs().max() < tolerance


LABELS = [
    "<script>alert(1)</script>",
    "=1+1",
    "$x^$",
    "../x",
    "壁にぶつかった" * 4,
    "long " * 60 + "end",
]


def test_labels_and_paths_stay_text(tmp_path):
    project = Project(tmp_path / "José's {runs}")
    grouping = "../<b>$dev{ice}$"
    score = [10.0 ** (1 + row % 61 / 10) // 1 for row in range(240)]
    runs = pl.DataFrame({"score": score, "death": LABELS * 40, grouping: sorted(LABELS * 40)})
    project.write("a 'b' \"c\" {d} [é].csv", runs.write_csv())
    dataset = {
        "name": "my runs",
        "title": "<i>Title",
        "kind": "scores",
        "files": ["a 'b' \"c\" {d} [é].csv"],
        "columns": {"score": "score", "cause": "death"},
        "groups": [grouping],
        "unit": "$^",
        "published": True,
    }
    project.write("config.yaml", yaml.safe_dump({"datasets": [dataset], "output": "out put"}))
    project.results = project.folder / "out put"
    project.snakemake()
    assert set(project.table("causes", "my runs")["cause"]) == set(LABELS)
    assert "\n'=1+1," in (project.results / "my runs/tables/causes.csv").read_text()
    assert len(list(tmp_path.iterdir())) == 1
    report = project.results / "my runs/report.html"
    assert not re.search("<script>alert|<b>|<i>", report.read_text())
    check_page(report)
