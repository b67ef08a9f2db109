"""Parses a response as what it is, which its content type does not always say."""

import re
from typing import TYPE_CHECKING

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import HTML_TAGS, Document, parse_html
from scrapekit_suite.core.page import Page
from scrapekit_suite.languages.crawlfile.jsontext import BrokenJsonError, parse_response
from scrapekit_suite.languages.crawlfile.matches import Json

if TYPE_CHECKING:
    from scrapekit_suite.core.xml import ParsedXml

_FIRST_TAG = re.compile(
    r"[\s\ufeff]*+(?P<declaration><\?xml\s)?(?(declaration)[^>]*+>)(?:\s|<\?[^>]*+>|<!--.*?-->)*+"
    r"<(?:!doctype\s+)?(?P<name>[\w:.-]+)(?P<namespace>[^<>]*\sxmlns)?",
    re.IGNORECASE | re.DOTALL,
)
_XML_ROOTS = ("rss", "feed", "rdf:rdf", "urlset", "sitemapindex")
_JSON_LINES = re.compile(r"(?:nd-?json|jsonl|json-?lines|json-seq)$")
# In XHTML these may close themselves. To an HTML parser they would swallow the page.
_EMPTY_RAW_TEXT = re.compile(r"<(script|style|textarea|title|iframe)(\s[^<>]*?)?/>")


def parse_page(page: Page) -> "Document | Json | ParsedXml":
    """Raises `ExtractionError`."""
    media_type = page.media_type
    if media_type == "text/html" and page.text.startswith(("<!DOCTYPE html", "<!doctype html")):
        return page.tree
    as_lines = _JSON_LINES.search(media_type) is not None
    says_json = as_lines or media_type.endswith("json")
    first_tag = _FIRST_TAG.match(page.text)
    if first_tag is None:
        try:
            value = parse_response(page.text, as_lines=as_lines)
        except ValueError as error:
            if says_json or isinstance(error, BrokenJsonError):
                raise ExtractionError("broken JSON", page.url) from error
        else:
            if says_json or isinstance(value, dict | list):
                return Json(value)
    if _is_xml(first_tag, media_type):
        from scrapekit_suite.core.xml import parse_xml

        return parse_xml(page.text, page.url)
    if says_json:
        raise ExtractionError("HTML where JSON was expected", page.url)
    if media_type.endswith("xml"):
        return parse_html(_EMPTY_RAW_TEXT.sub(r"<\1\2></\1>", page.text), page.url)
    return page.tree


def _is_xml(first_tag: re.Match[str] | None, media_type: str) -> bool:
    says_xml = media_type.endswith("xml") and "xhtml" not in media_type
    if first_tag is None:
        return says_xml
    name = first_tag["name"].lower()
    if name in HTML_TAGS:
        # `data` and `object` are also common roots of XML.
        is_declared = first_tag["declaration"] and name in ("data", "object")
        return name != "html" and bool(says_xml or is_declared)
    is_marked = first_tag["declaration"] or first_tag["namespace"]
    return says_xml or name in _XML_ROOTS or bool(is_marked)
