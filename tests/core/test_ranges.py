from itertools import islice, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.core.ranges import expand


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("{1..3}", ["1", "2", "3"]),
        ("{008..010}", ["008", "009", "010"]),
        ("{0..100..50}", ["0", "50", "100"]),
        ("{0..10..4}", ["0", "4", "8"]),
        ("{3..1}", ["3", "2", "1"]),
        ("{-1..1}", ["-1", "0", "1"]),
        ("{ 1 .. 2 }", ["1", "2"]),
        ("{red, blue}-{1..2}", ["red-1", "red-2", "blue-1", "blue-2"]),
        ("a{,b}", ["a", "ab"]),
        ('?q={"a":1,"b":2}', ['?q={"a":1,"b":2}']),
        ("{id}{}", ["{id}{}"]),
    ],
)
def test_expansion(text, wanted):
    assert list(expand(text)) == wanted


@pytest.mark.parametrize("text", ["{1...5}", "{a..z}", "{1..}", "{1..5..0}", "{1,2}" * 33])
def test_a_bad_group_is_refused_before_anything_is_made(text):
    with pytest.raises(ValueError, match=r"range|groups"):
        expand(text)


def test_huge_ranges_stream():
    made = expand("{1..999999999999}/{1..999999999999}")
    assert list(islice(made, 2)) == ["1/1", "1/2"]


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 4)), max_size=3))
def test_groups_give_every_combination_in_order(groups):
    text = "".join(f"/{{{first}..{first + more}}}" for first, more in groups)
    ranges = [range(first, first + more + 1) for first, more in groups]
    assert list(expand(text)) == ["".join(f"/{n}" for n in row) for row in product(*ranges)]


@given(st.text('{}.,-01a" ', max_size=14))
def test_any_text_expands_or_is_refused(text):
    try:
        first = next(expand(text))
    except ValueError:
        assert ".." in text
    else:
        assert first == text or "{" in text
