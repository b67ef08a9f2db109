"""A match as a value of each `type`. None means that it is missing."""

from collections.abc import Callable
from typing import Any

from turbohtml import Node

from scrapekit_suite.formats.crawlfile.context import Reading, link_in
from scrapekit_suite.formats.crawlfile.markup import Match
from scrapekit_suite.formats.crawlfile.placeholders import as_text
from scrapekit_suite.formats.crawlfile.text import squeeze, text_inside

Convert = Callable[[Match, Reading], Any]


def natural(match: Match, reading: Reading) -> Any:
    """With no `type`: markup gives text, while numbers and booleans stay as they are."""
    return text(match, reading) if isinstance(match, Node | str) else match


def as_written(match: Match, _: Reading) -> Any:
    return None if match == "" else match


def text(match: Match, _: Reading) -> str | None:
    return squeeze(text_inside(match) if isinstance(match, Node) else as_text(match)) or None


def raw(match: Match, _: Reading) -> str | None:
    # str() lets go of the tree that an XPath result remembers.
    return (text_inside(match, gap="") if isinstance(match, Node) else str(as_text(match))) or None


def html(match: Match, reading: Reading) -> str | None:
    return match.html if isinstance(match, Node) else raw(match, reading)


def url(match: Match, reading: Reading) -> str | None:
    link = (link_in(match) or "").strip()
    if not link:
        return None
    # A saved page with no address has nothing to resolve against, so its links stay as written.
    return reading.absolute(link) or (None if reading.page.url else link)


TYPES: dict[str, Convert] = {"text": text, "raw": raw, "html": html, "url": url}
