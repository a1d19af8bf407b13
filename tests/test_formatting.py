import pytest
from hypothesis import given
from hypothesis import strategies as st

from runfit.files import slug
from runfit.formatting import number, percent


@pytest.mark.parametrize(
    ("value", "text"),
    [(4427.4, "4,427"), (99.99, "100"), (0.022921, "0.0229"), (0, "0"), (2.5e-9, "2.5e-09")],
)
def test_number(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("share", "text"), [(0.5658, "57%"), (0.9953, "99.5%"), (0.9999996, "99.99996%"), (1, "100%")]
)
def test_percent(share, text):
    assert percent(share) == text


@given(st.text(), st.text())
def test_slugs_are_safe_and_tell_texts_apart(first, second):
    assert set(slug(first)) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-")
    assert (slug(first) == slug(second)) == (first == second)
