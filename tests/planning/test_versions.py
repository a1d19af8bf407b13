import shutil

import pytest

from runfit.planning import versions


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
