import re

import pytest
from project import CHECKOUT

import runfit
from runfit.analyses.catalogue import ANALYSES
from runfit.analyses.data import OVERVIEW
from runfit.analyses.declaration import Table, columns
from runfit.verdicts import Status

PACKAGE = CHECKOUT / "src/runfit"
# Each layer may import those after it.
LAYERS = [
    {"__init__", "cli"},
    {"analysed"},
    {"initialise", "notebook"},
    {"steps", "history", "running"},
    {"planning"},
    {"analyses"},
    {"report", "tallies"},
    {"ingest"},
    {"families"},
    {"inference"},
]


def depth(name):
    return next((index for index, layer in enumerate(LAYERS) if name in layer), len(LAYERS))


def imports(path):
    return re.findall(r"from runfit\.(\w+)", path.read_text())


def test_imports_run_one_way():
    edges = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), imported)
        for path in PACKAGE.rglob("*.py")
        for imported in imports(path)
    }
    assert ("analyses", "inference") in edges
    assert {(a, b) for a, b in edges if a != b and depth(b) <= depth(a) < len(LAYERS)} == set()
    assert {(a, b) for a, b in edges if depth(b) < depth(a)} == set()


def test_figures_and_sections_read_tables_alone_and_decide_nothing():
    paths = [*PACKAGE.glob("analyses/*/figures.py"), *PACKAGE.glob("analyses/*/section.py")]
    assert len(paths) > 20
    for path in [*paths, *PACKAGE.glob("report/*.py")]:
        assert not {"tallies", "inference", "families"} & set(imports(path)), path
        assert not re.search("CLAIM_LEVEL|verdict_on", path.read_text()), path


def test_every_analysis_has_a_rule_and_a_typed_name():
    rules = "".join(path.read_text() for path in (PACKAGE / "workflow/rules").glob("*.smk"))
    assert set(re.findall(r'job=analysis\("(\w+)"\)', rules)) == set(ANALYSES)
    assert set(ANALYSES) <= set(re.findall(r"^rule (\w+)", rules, re.MULTILINE))
    typed = re.findall(r"(\w+) as \1", (PACKAGE / "__init__.py").read_text())
    assert {"WORKFLOW", *typed} == set(runfit.__all__)


def test_a_table_that_departs_from_its_declaration_is_refused():
    import polars as pl

    table = Table("t", "", columns(estimate=float, status=Status))
    good = table.from_rows([(1.0, Status.OK), (float("inf"), Status.FAILED)])
    table.check(good)
    assert good["estimate"].to_list() == [1.0, None]
    for bad in (
        good.drop("status"),
        good.cast({"estimate": int}),
        good.with_columns(estimate=float("nan")),
        good.with_columns(status=pl.lit("fine")),
    ):
        with pytest.raises((TypeError, ValueError)):
            table.check(bad)
    with pytest.raises(KeyError):
        ANALYSES["describe_data"].check({"overview": OVERVIEW.from_rows([])})
