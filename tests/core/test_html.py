import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite import ExtractionError
from scrapekit_suite.core.html import parse_html


@pytest.mark.parametrize(
    "row",
    [
        "<div class=r><b>{}</b>",
        "<div class='r n{0}'>\r\n😀<div><br><b>{0}</b></div>\r",
        "<div class=r><p>text<span><b>{}</b>",
        "<font class=r><b>{}</b><br>",
    ],
)
def test_rows_that_are_never_closed_keep_their_text(row):
    rows = "".join(map(row.format, range(3000)))
    tree = parse_html(f"<main><ul><li><div>a<li><div>b</ul>{rows}</main><footer>end</footer>")
    assert [found.select_one("b").text for found in tree.select("main .r")] == list(
        map(str, range(3000))
    )
    assert tree.select_one("body > footer").text == "end"


@pytest.mark.parametrize(
    ("opening", "row", "rows"),
    [
        ("<div id=list>", "<div><b>{0}</b>{1}", "#list > div"),
        ("<div>", "<div><b>{0}</b>{1}", "body > div > div"),
        ("<div class='col list'>", "<div class='col item'><b>{0}</b>{1}", ".list .item"),
        ("<section>", "<div class='{2} row'><b>{0}</b>{1}", ".row"),
    ],
)
def test_a_row_keeps_its_container_and_takes_nothing_from_the_next(opening, row, rows):
    body = "".join(row.format(n, "<i></i>" * (n % 2), ["even", "odd"][n % 2]) for n in range(1000))
    found = parse_html(opening + body + "</div>").select(rows)[:998]
    assert [(at.select_one("b").text, len(at.select("i"))) for at in found] == [
        (str(n), n % 2) for n in range(998)
    ]


def test_rows_that_cannot_be_told_for_sure_are_an_error():
    with pytest.raises(ExtractionError, match="nested 512 levels"):
        parse_html("<div class=a><div class=b>x" * 1000)


def test_real_nesting_past_the_limit_is_an_error_not_a_blank():
    assert parse_html("<div>" * 508 + "<b>x</b>" + "</div>" * 508).select_one("b").text == "x"
    with pytest.raises(ExtractionError, match="nested 512 levels"):
        parse_html("<div>" * 10_000 + "<b>x</b>" + "</div>" * 10_000)


PIECES = ["<div>", "</div>", "<span>", "</span>", "<p>", "<li>", "<!-- <i> -->", "\n", "<br/>", "y"]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), max_size=6))
def test_no_repeated_markup_is_misread(pieces):
    try:
        tree = parse_html(("".join(pieces) + "<b>x</b>") * 600)
    except ExtractionError:
        assert "<div>" in pieces or "<span>" in pieces
    else:
        assert [found.text for found in tree.select("b")] == ["x"] * 600
