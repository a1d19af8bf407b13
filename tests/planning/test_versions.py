import shutil

import pytest

from runfit.planning import versions


@pytest.fixture
def current():
    def read():
        versions.versions.cache_clear()
        return versions.versions()

    yield read
    versions.versions.cache_clear()


@pytest.mark.parametrize("file", ["download.py", "report/templates/style.css"])
def test_an_edit_changes_the_digest_of_the_code(current, tmp_path, monkeypatch, file):
    before = current()
    monkeypatch.setattr(versions, "PACKAGE", shutil.copytree(versions.PACKAGE, tmp_path / "copy"))
    assert current() == before
    with (versions.PACKAGE / file).open("a") as source:
        source.write("\n")
    assert current()["code"] != before["code"]


@pytest.mark.parametrize("library", ["matplotlib", "numpy"])
def test_an_upgrade_of_any_dependency_is_seen(current, monkeypatch, library):
    real = versions.version
    monkeypatch.setattr(versions, "version", lambda name: "99" if name == library else real(name))
    assert current()[library] == "99"
