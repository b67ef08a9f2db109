"""CSpider's regex, XPath, JSON and URL tools. A bad expression raises."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from lxml import etree
from parsel import Selector

from scrapekit_suite.core.urls import resolve

REGEX_ALL, REGEX_NO_ALL = 0, 1

# A colon before a port number does not end a scheme.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?![0-9]+(?:[/?#]|$))", re.IGNORECASE)
_STRING_VALUE = etree.XPath("string()", smart_strings=False)
# The body of the page being processed, and a function that parses it only once.
_page: ContextVar[tuple[str, Callable[[], Any]] | None] = ContextVar("page", default=None)


def regex_all(
    pattern: str | re.Pattern[str], text: str, limit: int | None = None, group: int = REGEX_ALL
) -> list[str]:
    """Each whole match, or with `group=1` the first group of each.

    >>> regex_all(r"(a)(\\d)", "a1 a2 a3", 2), regex_all(r"(a)(\\d)", "a1 a2", group=1)
    (['a1', 'a2'], ['a', 'a'])
    """
    compiled = re.compile(pattern)
    if group > compiled.groups:
        raise ValueError(f"the pattern {compiled.pattern!r} has no group {group}")
    return [found[group] or "" for found in islice(compiled.finditer(text), limit)]


def match(pattern: str | re.Pattern[str], text: str) -> bool:
    """Whether the pattern is found anywhere.

    >>> match("b", "abc"), match("^b", "abc")
    (True, False)
    """
    return re.search(pattern, text) is not None


def xpath(text: str, path: str, limit: int | None = None) -> list[str]:
    """The text of each node that XPath 1.0 finds in HTML, untrimmed.

    >>> xpath("<p> a <b>b</b>&amp;c</p><p/>", "//p")
    [' a b&c', '']
    """
    root = _tree_of(text)
    try:
        found = _compiled(path)(root)
    except etree.XPathError as error:
        raise ValueError(f"bad XPath {path!r}: {error}") from None
    if not isinstance(found, list):
        return [found if isinstance(found, str) else root.xpath(f"string({path})")][:limit]
    return [node if isinstance(node, str) else _text_of(node) for node in found[:limit]]


def jmespath(text: str, path: str, limit: int | None = None) -> list[Any]:
    """The values that JMESPath finds in JSON.

    >>> jmespath('{"rows": [{"id": 1}, {"id": 2}]}', "rows[].id")
    [1, 2]
    """
    return list(_parse_json(text).jmespath(path).getall()[:limit])


def join(base: str, link: str) -> str | None:
    """Make a link absolute, or return None if it cannot be.

    >>> join("T.test/a/b/c", "../d/./%7Ee f#g")
    'http://t.test/a/d/~e%20f#g'
    """
    url = resolve(with_scheme(base), link)
    return url.replace("%7E", "~").replace("%7e", "~") if url and "%" in url else url


def joinall(base: str, links: Iterable[str]) -> list[str]:
    """Trim and join each link. One that cannot be joined stays as it is."""
    return [join(base, link) or link for link in map(str.strip, links)]


def with_scheme(url: str) -> str:
    return url if url.startswith("http://") or _SCHEME.match(url) else f"http://{url}"


@contextmanager
def parsed_once(body: str) -> Iterator[None]:
    """Keep this page's tree, however many other texts are queried in between."""
    token = _page.set((body, cache(lambda: _parse(body))))
    try:
        yield
    finally:
        _page.reset(token)


def _tree_of(text: str) -> Any:
    page = _page.get()
    if page is not None:
        body, parse_body = page
        if body == text:
            return parse_body()
    return _parse_fragment(text)


def _parse(text: str) -> Any:
    # The root is used directly: a Selector around each result would double the time.
    return Selector(text, type="html").root


_parse_fragment = lru_cache(4)(_parse)


@lru_cache(4)
def _parse_json(text: str) -> Selector:
    # parsel would read text that is not JSON as null.
    return Selector(root=json.loads(text), type="json")


@lru_cache(512)
def _compiled(path: str) -> etree.XPath:
    return etree.XPath(path, smart_strings=False)


def _text_of(node: Any) -> str:
    return str(_STRING_VALUE(node)) if isinstance(node.tag, str) else node.text or ""
