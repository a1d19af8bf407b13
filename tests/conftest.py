from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference tables, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real data are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def canabalt(shared):
    """The tallies of White's 1,208 runs."""
    import polars as pl
    from support import tally_of

    runs = pl.read_csv(shared / "data/canabalt_scores.csv")
    cause = runs["death"].str.replace_all(" +", " ")
    return tally_of(runs["score"], cause=cause, device=runs["device"])


@pytest.fixture
def project(tmp_path):
    from project import Project

    return Project(tmp_path / "project")
