import shutil

import pytest
from project import streaks

from runfit.planning import versions
from runfit.planning.plan import Plan


@pytest.fixture
def package(tmp_path, monkeypatch):
    copy = shutil.copytree(versions.PACKAGE, tmp_path / "runfit")
    monkeypatch.setattr(versions, "PACKAGE", copy)
    yield copy
    versions._read.cache_clear()


def digests():
    versions._read.cache_clear()
    modules = ("ingest.parse", "analyses.families", "analyses.ability", "steps.draw")
    return {name: versions.code_digest(f"runfit.{name}") for name in modules}


def changed(before):
    return {name for name, digest in digests().items() if digest != before[name]}


@pytest.mark.parametrize(
    ("file", "affected"),
    [
        ("scores/optimise.py", {"analyses.families"}),
        ("ingest/numbers.py", {"ingest.parse"}),
        ("figures/style.py", {"steps.draw"}),
    ],
)
def test_an_edit_reaches_only_what_imports_it(package, file, affected):
    before = digests()
    with (package / file).open("a") as source:
        source.write("\nEDITED = True\n")
    assert changed(before) == affected


@pytest.mark.parametrize(
    ("library", "affected"), [("matplotlib", "steps.draw"), ("fastexcel", "ingest.parse")]
)
def test_an_upgrade_reaches_only_what_uses_it(package, monkeypatch, library, affected):
    before, real = digests(), versions.version
    monkeypatch.setattr(versions, "version", lambda name: "99" if name == library else real(name))
    assert changed(before) == {affected}


@pytest.mark.parametrize("file", ["ingest/numbers.py", "ingest/edits.py"])
def test_the_cache_follows_all_code_that_writes_to_it(package, project, monkeypatch, file):
    monkeypatch.chdir(project.folder)
    plan = Plan({"datasets": [streaks()]})
    versions._read.cache_clear()
    before = plan.parse_job("d", "0")["parser"]
    with (package / file).open("a") as source:
        source.write("\nEDITED = True\n")
    versions._read.cache_clear()
    assert plan.parse_job("d", "0")["parser"] != before
