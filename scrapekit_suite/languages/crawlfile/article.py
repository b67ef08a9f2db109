"""`from: article`: a page's main content, as trafilatura finds it."""

import warnings
from importlib.util import find_spec

from scrapekit_suite.core.errors import Position, install_hint
from scrapekit_suite.core.html import Node, parse_fragment
from scrapekit_suite.languages.crawlfile.matches import Match
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.queries import Select
from scrapekit_suite.languages.crawlfile.reading import Reading


def article_step(position: Position, place: Place) -> Select:
    if not find_spec("trafilatura"):
        place.problems.add(position, "'from: article' needs trafilatura", install_hint("article"))
    return lambda _, reading: reading.once("article", lambda: _article_of(reading))


def _article_of(reading: Reading) -> list[Match]:
    if not isinstance(reading.root, Node) or reading.is_xml:
        return []
    # It imports urllib3's support for SOCKS, which warns that it is not installed.
    with warnings.catch_warnings(action="ignore"):
        import trafilatura

    html = trafilatura.extract(
        reading.page.text,
        output_format="html",
        include_comments=False,
        include_formatting=True,
        include_images=True,
        include_links=True,
    )
    return [parse_fragment(_with_code_restored(html))] if html else []


def _with_code_restored(html: str) -> str:
    """trafilatura writes each `code` as `pre`, which would end the paragraph that it is in."""
    from lxml import etree

    root = etree.fromstring(html, etree.XMLParser(recover=True, huge_tree=True))
    for element in root.iter("pre"):
        parent = element.getparent()
        assert parent is not None
        if parent.tag == "pre" and len(parent) == 1 and not (parent.text or "").strip():
            element.tag = "code"
            parent.text, element.tail = None, (element.tail or "").strip()
        elif parent.tag != "body" and not len(element) and "\n" not in (element.text or ""):
            element.tag = "code"
    return etree.tostring(root, encoding="unicode", method="html")
