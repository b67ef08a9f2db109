from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import load
from scrapekit_suite.cspider import REGEX_NO_ALL, jmespath, join, joinall, regex_all, xpath
from scrapekit_suite.languages.cspider import tools

PAGE = "<!-- note --><Item><a href='x'>1</a><a href='y'>2<b>3</b></a></Item>"


@pytest.mark.parametrize(
    ("path", "limit", "wanted"),
    [
        ("//a", None, ["1", "23"]),
        ("//a", 1, ["1"]),
        ("//a", 0, []),
        ("//a/@href", None, ["x", "y"]),
        ("//a/text()", None, ["1", "2"]),
        ("/html/body/item/a[has-class('no')]", None, []),
        ("//comment()", None, [" note "]),
        ("count(//a)", None, ["2"]),
        ("string(//b)", None, ["3"]),
    ],
)
def test_xpath(path, limit, wanted):
    assert xpath(PAGE, path, limit) == wanted


def test_xpath_on_odd_text():
    assert xpath("", "//p") == []
    assert xpath('{"a": "<p>x</p>"}', "//p") == ["x"]
    assert xpath('<?xml version="1.0" encoding="koi8-r"?><p>é</p>', "//p") == ["é"]


def test_regex_all_moves_past_empty_matches_and_unused_groups():
    assert regex_all("x*", "ax") == ["", "x", ""]
    assert regex_all("(a)?b", "ab b", group=REGEX_NO_ALL) == ["a", ""]


def test_jmespath_keeps_types():
    assert jmespath('{"a": [1, "2", {"b": true}]}', "a") == [1, "2", {"b": True}]
    assert jmespath('{"a": [1, 2]}', "a", 1) == [1]
    assert jmespath("{}", "a") == []


@pytest.mark.parametrize(
    "call",
    [
        lambda: xpath(PAGE, "//a["),
        lambda: xpath(PAGE, "//a[nothing()]"),
        lambda: regex_all("a", "", group=1),
        lambda: jmespath("{}", "a["),
        lambda: jmespath("<p>", "a"),
    ],
)
def test_a_bad_expression_raises(call):
    with pytest.raises(ValueError):
        call()


def test_joining():
    assert join("http://t.test/a/", "../../../x") == "http://t.test/x"
    assert join("localhost:8000/a/", "é") == "http://localhost:8000/a/%C3%A9"
    assert join("http://t.test/", "http://[") is None
    assert joinall("https://t.test/a/", [" b\n", "mailto:a@b.test", "http://["]) == [
        "https://t.test/a/b",
        "mailto:a@b.test",
        "http://[",
    ]


@given(st.lists(st.sampled_from(["a", "b.html", ".", ".."]), min_size=1, max_size=5), st.booleans())
def test_paths_join_as_the_standard_says(parts, from_root):
    link = "/" * from_root + "/".join(parts) + "?q=1#f"
    assert join("http://t.test/x/y/z", link) == urljoin("http://t.test/x/y/z", link)


def test_a_page_is_parsed_once_whatever_else_is_queried(write, monkeypatch):
    parsed, parse = [], tools._parse
    monkeypatch.setattr(tools, "_parse", lambda text: parsed.append(text) or parse(text))
    program = """
        from scrapekit_suite.cspider import xpath

        def process(spider, body, url):
            for _ in range(3):
                spider.save_all(xpath(body, "//b"))
                for number in range(20):
                    xpath(f"<i>{number}</i>", "//i")
    """
    assert load(write("a.py", program)).extract(PAGE) == [{"value": "3"}] * 3
    assert parsed == [PAGE]
