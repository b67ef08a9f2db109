"""Tells from a rule's selectors which kinds of response it can read."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from scrapekit_suite.core.html import HTML_TAGS
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.delegates import LANGUAGES
from scrapekit_suite.languages.crawlfile.queries import is_only_jmespath
from scrapekit_suite.languages.crawlfile.rendering import pages_in_browser
from scrapekit_suite.languages.crawlfile.selectors import is_computed

ACCEPT_HTML = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_ACCEPT_JSON = "application/json, */*;q=0.8"
# A server that has both gives XML, as it does to a browser.
_ACCEPT_DATA = "application/json;q=0.9, application/xml, */*;q=0.8"

# Such as `data.items`, which is a path in JSON and also CSS.
_PATH = re.compile(r"([A-Za-z_]\w*)(?:\.[A-Za-z_]\w*|\[\d+\])*")
# Tags that are also common at the start of a path, as in `meta.cursor`.
_COMMON_KEYS = ("address", "body", "details", "meta", "object", "output", "source", "summary")
_MARKUP_STEPS = ("css", "xpath", "jsonld", "microdata", "table", *LANGUAGES)


class Format(Enum):
    JSON = auto()
    # JSON or XML, since no element of HTML has the name.
    DATA = auto()
    # A name such as `title`, which all of them have.
    ANY = auto()
    MARKUP = auto()


def format_of(level: schema.Reads) -> Format:
    """What a rule or a detail needs its page to be."""
    formats = set(_formats_of_level(level))
    if Format.MARKUP in formats or not formats - {Format.ANY}:
        return Format.MARKUP if Format.MARKUP in formats else Format.ANY
    return Format.JSON if Format.JSON in formats and Format.ANY not in formats else Format.DATA


def accept_header(levels: Iterable[schema.Reads]) -> str | None:
    """What to ask for if no rule reads HTML. Many APIs would send it, as they do to a browser."""
    levels = list(levels)
    formats = {found for level in levels for found in _formats_of_level(level)}
    if Format.MARKUP in formats or any(map(_is_rendered, levels)):
        return None
    if Format.JSON in formats:
        return _ACCEPT_JSON
    return _ACCEPT_DATA if Format.DATA in formats else None


def _is_rendered(level: schema.Reads) -> bool:
    return bool(level.render or (level.next and pages_in_browser(level.next)))


def _formats_of_level(level: schema.Reads) -> Iterator[Format]:
    """Only selectors that start from the page count: the others read what those have found."""
    selectors: list[schema.Selector | None] = [level.each, level.next]
    if not level.each:
        selectors += (field.each or field for field in level.fields.values())
        selectors.append(level.detail.link if level.detail else None)
    if isinstance(level, schema.Rule):
        selectors += level.follow
    for selector in filter(None, selectors):
        yield from _formats_of_selector(selector)


def _formats_of_selector(keys: schema.Selector) -> Iterator[Format]:
    if keys.try_:
        for choice in keys.try_:
            yield from _formats_of_selector(choice)
    elif keys.value or keys.header or is_computed(keys):
        return
    elif keys.from_ == "article":
        yield Format.MARKUP
    elif keys.short:
        yield _format_of_text(keys.short.text.strip())
    elif any(getattr(keys, name) for name in _MARKUP_STEPS):
        yield Format.MARKUP
    elif keys.json:
        yield Format.JSON
    elif isinstance(keys, schema.Field) and keys.fields:
        for field in keys.fields.values():
            yield from _formats_of_selector(field.each or field)
    elif keys.re or isinstance(keys, schema.Field):
        yield Format.MARKUP


def _format_of_text(text: str) -> Format:
    if is_only_jmespath(text):
        return Format.JSON
    path = _PATH.fullmatch(text)
    if path is None:
        return Format.MARKUP
    # HTML has a `data` element, but APIs use the name far more.
    if path[1] == "data" or path[1].lower() not in HTML_TAGS:
        return Format.DATA
    return Format.ANY if text == path[1] or path[1] in _COMMON_KEYS else Format.MARKUP
