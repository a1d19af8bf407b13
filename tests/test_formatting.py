import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runfit.files import slug
from runfit.formatting import CLOCK, PERCENT, PLAIN, POINTS, p_value


@pytest.mark.parametrize(
    ("value", "text"),
    [(4427.4, "4,427"), (99.99, "100"), (0.022921, "0.0229"), (0, "0"), (2.5e-9, "2.5e−09")],
)
def test_number(value, text):
    assert PLAIN(value) == text


@pytest.mark.parametrize(
    ("share", "text"), [(0.5658, "56.6%"), (0.9953, "99.5%"), (0.9999996, "99.99996%"), (1, "100%")]
)
def test_percent(share, text):
    assert PERCENT(share) == text


def test_a_chart_rounds_as_a_table_does():
    assert PERCENT(np.float64(579 / 6000)) == PERCENT(579 / 6000)


@given(st.text(), st.text())
def test_slugs_are_safe_and_tell_texts_apart(first, second):
    assert set(slug(first)) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-")
    assert (slug(first) == slug(second)) == (first == second)


@pytest.mark.parametrize(
    ("form", "values", "text"),
    [
        (PLAIN, (1.005, 1.001, 1.009), "1.0050 (1.0010 to 1.0090)"),
        (PLAIN, (4427.3, 4238.2, 4621.0), "4,430 (4,240 to 4,620)"),
        (PLAIN, (33, 31, 35), "33 (31 to 35)"),
        (PLAIN, (12, 0.04, 300), "12 (0.04 to 300)"),
        (PLAIN, (12, 9, None), "12 (at least 9)"),
        (PERCENT, (0.5658, 0.5378, 0.5936), "56.6% (53.8% to 59.4%)"),
        (PERCENT, (0, 0, 0.3), "0% (0% to 30%)"),
        (POINTS, (-0.0082, -0.01328, -0.00312), "−0.82 (−1.33 to −0.31)"),
        (CLOCK, (83.456, 83.1, 83.9), "1:23.46 (1:23.10 to 1:23.90)"),
        (CLOCK, (3599.7, 3500, 3700), "1:00:00 (58:20 to 1:01:40)"),
    ],
)
def test_digits_follow_the_uncertainty(form, values, text):
    assert form.ranged(*values) == text


@given(st.floats(1e-3, 1e9), st.floats(1e-6, 0.9))
def test_an_interval_never_prints_as_a_point(estimate, spread):
    shown = PLAIN.ends(estimate, estimate * (1 - spread), estimate * (1 + spread))
    middle, low, high = (float(text.replace(",", "")) for text in shown)
    assert low < middle < high
    assert middle == pytest.approx(estimate, abs=0.06 * estimate * spread)


def test_a_p_value_just_short_of_a_claim_does_not_look_like_one():
    assert [p_value(p) for p in (0.0103, 0.0123)] == ["p = 0.0103", "p = 0.012"]
