"""Corners of reading a value, where a near miss would pass for a result."""

import pytest


@pytest.mark.parametrize(("regex", "joined"), [("-", "12-12"), (r"\.", "12.12"), ("[,;]", "12 12")])
def test_parts_never_run_together(read, regex, joined):
    assert read("12", {"split": [regex, 0, -1]}) == joined


@pytest.mark.parametrize(
    "step", [{"lower": True}, {"type": "lower"}, {"type": "lower-ascii"}, {"ascii-replace": ["_"]}]
)
def test_a_dotted_capital_becomes_one_letter(read, step):
    assert read("İzmir", step) == "izmir"


def test_null_is_any_tag_but_no_list_of_tags(compiled):
    assert compiled([{"tag": None}]).extract("<p>a</p>").rows == [["a"]]
    assert compiled([{"tags": None}]).extract("<p>a</p>").rows == []
