"""Knows the pages that sites send with status 200 in place of the one that was asked for."""

import re

from scrapekit_suite.core.html import Node
from scrapekit_suite.languages.crawlfile.matches import text_of
from scrapekit_suite.languages.crawlfile.reading import Reading

BOT_CHECK = "a bot check or an error page"
# On a longer page, only the headings count.
_SHORT_PAGE = 1000
_BOT_CHECK = re.compile(
    r"captcha|checking (?:your|the) (?:browser|connection)|(?:just a|one) moment(?:[.,…]|$)"
    r"|(?:are|that) you(?:'re| are)? (?:not )?(?:a )?(?:human|robot|bot)|not a (?:ro)?bot"
    r"|verify(?:ing)? (?:you|that)|human verification|security check|attention required"
    r"|access (?:is )?denied|request (?:was )?(?:blocked|rejected)|been blocked|403 forbidden"
    r"|unusual traffic|too many requests|rate limit|pardon our interruption"
    r"|enable (?:javascript|js|cookies)|something went wrong|try again (?:later|in)"
    r"|(?:service|temporarily) unavailable|(?:for|under) maintenance|(?:server|database) error",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(
    r"(?:error )?(?:404\W*)?(?:\w+ )?not found\W*|(?:error )?404", re.IGNORECASE
)
_NOTHING_FOUND = re.compile(
    r"\bno (?:more|further|match|result|item|product|post|entr|row|record|comment|data)"
    r"|nothing (?:found|here|more|to)|not found|\b404\b|\b0 results"
    r"|end of (?:the )?(?:list|result)",
    re.IGNORECASE,
)


def is_bot_check(reading: Reading) -> bool:
    """Whether a page reads like a bot check or an error."""
    return bool(_BOT_CHECK.search(_message_of(reading)))


def notice_in(reading: Reading) -> str | None:
    """Return what a page is, if it is no more than a short notice."""
    root = reading.root
    if not isinstance(root, Node):
        return None
    headings = [text_of(element) for element in root.select("title, h1")]
    if any(map(_NOT_FOUND.fullmatch, headings)):
        return 'a page that says "not found", with status 200'
    is_suspect = len(reading.page.text) < 10 * _SHORT_PAGE or any(map(_BOT_CHECK.search, headings))
    is_notice = is_suspect and is_bot_check(reading) and len(text_of(root)) < _SHORT_PAGE
    return BOT_CHECK if is_notice else None


def says_nothing_found(reading: Reading) -> bool:
    return bool(_NOTHING_FOUND.search(_message_of(reading)))


def _message_of(reading: Reading) -> str:
    root = reading.root
    if not isinstance(root, Node):
        return ""
    text = text_of(root)
    headings = " ".join(element.text for element in root.select("title, h1, h2"))
    return f"{headings} {text}" if len(text) < _SHORT_PAGE else headings
