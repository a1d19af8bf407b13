import pytest

from runfit.ordering import natural_order


@pytest.mark.parametrize(
    "labels",
    [
        ["2", "10"],
        ["1-9", "1-10", "2-1"],
        ["-3", "0.25", "0.5", "7"],
        ["1.2", "1.9", "1.10", "2.0"],
        ["(missing)", "Level 2", "Level 10", "boss"],
    ],
)
def test_natural_order(labels):
    assert natural_order(reversed(labels)) == labels
