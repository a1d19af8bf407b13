import pytest
from project import Project, lengths, streaks


@pytest.fixture(scope="session")
def first_night(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("first")).configure(streaks())
    project.write("d/a.csv", lengths(3, 1, 2, 5))
    project.rerun()
    return project


@pytest.fixture
def built(first_night, tmp_path):
    """A project whose streaks 3, 1, 2, 5 are built and published."""
    return first_night.copy_to(tmp_path / "built")
