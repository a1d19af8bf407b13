import re

from project import CHECKOUT

# Each layer may import those after it.
LAYERS = [
    {"cli"},
    {"initialise", "notebook"},
    {"steps", "history", "running"},
    {"planning"},
    {"figures", "report"},
    {"analyses"},
    {"tallies"},
    {"ingest"},
    {"scores", "streaks"},
]


def depth(name):
    return next((index for index, layer in enumerate(LAYERS) if name in layer), len(LAYERS))


def test_imports_run_one_way():
    package = CHECKOUT / "src/runfit"
    edges = {
        (path.relative_to(package).parts[0].removesuffix(".py"), imported)
        for path in package.rglob("*.py")
        for imported in re.findall(r"from runfit\.(\w+)", path.read_text())
    }
    assert ("analyses", "scores") in edges
    assert {(a, b) for a, b in edges if a != b and depth(b) <= depth(a) < len(LAYERS)} == set()
    assert {(a, b) for a, b in edges if depth(b) < depth(a)} == set()
    statistics = {"analyses", "tallies", "scores", "streaks"}
    assert {(a, b) for a, b in edges if a in ("figures", "report") and b in statistics} == set()
