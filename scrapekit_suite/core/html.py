"""Parses HTML into the tree that a browser with scripts off would build.

This is the only module that imports turbohtml. Others take the tree's types from here.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

import turbohtml
from turbohtml import (
    Comment,
    Doctype,
    Document,
    DocumentFragment,
    Element,
    Namespace,
    Node,
    Text,
    TokenType,
    XPath,
)
from turbohtml.convert import css_to_xpath

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.unclosed import Tag, close_rows

__all__ = [
    "HTML_TAGS",
    "MAX_NESTING",
    "Comment",
    "Doctype",
    "Document",
    "DocumentFragment",
    "Element",
    "Namespace",
    "Node",
    "Text",
    "XPath",
    "check_css",
    "controls_by_form",
    "css_to_xpath",
    "parse_fragment",
    "parse_html",
    "parse_well_formed_xml",
]

HTML_TAGS = frozenset(
    """
    a abbr acronym address area article aside audio b base bdi bdo big blockquote body br button
    canvas caption center cite code col colgroup data datalist dd del details dfn dialog dir div dl
    dt em embed fieldset figcaption figure font footer form frame frameset h1 h2 h3 h4 h5 h6 head
    header hgroup hr html i iframe img input ins kbd label legend li link main map mark marquee math
    menu meta meter nav nobr noscript object ol optgroup option output p param picture pre progress
    q rp rt ruby s samp script search section select slot small source span strike strong style sub
    summary sup svg table tbody td template textarea tfoot th thead time title tr track tt u ul var
    video wbr
    """.split()
)

# The parser leaves elements this deep empty, and does not say so.
MAX_NESTING = 512
_AT_THE_LIMIT = XPath("/*" * MAX_NESTING)
_DEEP = XPath("/*" * 64)
_WHOLE_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_FORM_CONTROLS = ("input", "select", "textarea", "button")
_TABLE_PARTS = ("tr", "td", "th", "tbody", "thead", "tfoot")
_TABLE_PART = re.compile(rf"<(?:{'|'.join(_TABLE_PARTS)})[\s>]", re.IGNORECASE)


def parse_html(text: str, url: str | None = None) -> Document:
    """Parse a page. `url` only names it in the error for markup that is nested too deeply."""
    if not _WHOLE_PAGE.match(text):
        text = _with_table_opened(text)
    tree = _parse(text)
    if _is_too_deep(tree):
        # Real pages get this deep in one way: a template forgets to close its rows.
        text = re.sub(r"\r\n?", "\n", text)
        tree = _parse(close_rows(text, _tags(text)))
        if _is_too_deep(tree):
            raise ExtractionError(f"the markup is nested {MAX_NESTING} levels deep", url)
    return tree


def parse_fragment(text: str) -> Element:
    """Parse a piece of HTML that stands in other data, as the children of a `body`."""
    body = parse_html(f"<!DOCTYPE html><body>{_with_table_opened(text)}").select_one("body")
    return body or Element("body")


def controls_by_form(text: str) -> list[set[tuple[str, str | None]]]:
    """Return the tag and name of the controls that are written inside each form, in order.

    A form owns all of them, though bad nesting may have left some outside it in the tree.

    >>> controls_by_form("<div><form></div><input name=a></form><input name=b>")
    [{('input', 'a')}]
    """
    forms: list[set[tuple[str, str | None]]] = []
    is_open, templates = False, 0
    for token in turbohtml.tokenize(text):
        is_start = token.type is TokenType.START_TAG
        if token.tag == "template":
            templates = templates + 1 if is_start else max(templates - 1, 0)
        elif token.tag == "form" and not templates:
            if is_start and not is_open:
                forms.append(set())
            is_open = is_start
        elif is_open and is_start and not templates and token.tag in _FORM_CONTROLS:
            forms[-1].add((token.tag, token.attr("name")))
    return forms


def check_css(selector: str) -> None:
    """Raise ValueError, with the cause alone, for what a browser would refuse."""
    try:
        Element("p").matches(selector)
    except ValueError as error:
        raise ValueError(str(error).rpartition('": ')[2].partition(" at position")[0]) from None


def parse_well_formed_xml(text: str) -> Document:
    """Parse XML into the same kind of tree, so that one engine runs every selector."""
    return turbohtml.parse_xml(text)


def _parse(text: str) -> Document:
    return turbohtml.parse(text, positions=False, allow_declarative_shadow_roots=False)


def _with_table_opened(text: str) -> str:
    """Outside a table the parser drops rows, but a "load more" response may be rows alone."""
    if not _TABLE_PART.search(text):
        return text
    text = re.sub(r"\r\n?", "\n", text)
    for tag in _tags(text):
        if tag.name in ("table", "template", "html", "body"):
            break
        if tag.name in _TABLE_PARTS:
            return f"{text[: tag.offset]}<table>{text[tag.offset :]}"
    return text


def _is_too_deep(tree: Document) -> bool:
    # Every step of a path costs time, so most pages are cleared by the short one.
    return bool(_DEEP(tree) and _AT_THE_LIMIT(tree))


def _tags(text: str) -> Iterator[Tag]:
    """The start and end tags as they are written, but for those that close themselves."""
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    for token in turbohtml.tokenize(text):
        if token.tag and not token.self_closing:
            offset = line_starts[token.line - 1] + token.col
            is_start = token.type is TokenType.START_TAG
            yield Tag(token.tag, is_start, offset, dict(token.attrs or ()))
