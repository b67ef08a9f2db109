"""Knows the pages that sites send with status 200 in place of the one that was asked for."""

import re
from urllib.parse import urlsplit

from scrapekit_suite.core.html import Node
from scrapekit_suite.languages.crawlfile.matches import text_of
from scrapekit_suite.languages.crawlfile.reading import Reading

BOT_CHECK = "a bot check or an error page"
NOT_FOUND = 'a page that says "not found", with status 200'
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
_DEAD_END = re.compile(
    r"\b(?:log-?[io]n|sign[-_]?in|auth|sessions?|captcha|challenge|consent|blocked|error|404)\b",
    re.IGNORECASE,
)
_LOG_IN = re.compile(r"\b(?:log|sign) ?in\b", re.IGNORECASE)
_NOTHING_FOUND = re.compile(
    r"\bno (?:more|further|match|result|item|product|post|entr|row|record|comment|data)"
    r"|nothing (?:found|here|more|to)|not found|\b404\b|\b0 results"
    r"|end of (?:the )?(?:list|result)",
    re.IGNORECASE,
)


def is_bot_check(reading: Reading) -> bool:
    """Whether a page reads like a bot check or an error."""
    return bool(_BOT_CHECK.search(_message_of(reading)))


def is_headed_as_bot_check(reading: Reading) -> bool:
    """Whether a short page says in its title or heading that it is a bot check or an error."""
    root = reading.root
    is_headed = any(map(_BOT_CHECK.search, _headings_of(reading)))
    return is_headed and isinstance(root, Node) and len(text_of(root)) < _SHORT_PAGE


def is_not_found(reading: Reading) -> bool:
    """Whether a page is headed as those with status 404 are."""
    return any(map(_NOT_FOUND.fullmatch, _headings_of(reading)))


def asks_to_log_in(reading: Reading) -> bool:
    root = reading.root
    has_password = isinstance(root, Node) and bool(root.select("input[type=password]"))
    return has_password or any(map(_LOG_IN.search, _headings_of(reading)))


def notice_in(reading: Reading, only_headings: bool = False) -> str | None:
    """Return what a page is, if it is no more than a short notice.

    `only_headings` is for a page that has some data, and may say "temporarily unavailable" of that.
    """
    if not reading.page.text.strip():
        return "an empty response"
    if is_not_found(reading):
        return NOT_FOUND
    if is_headed_as_bot_check(reading):
        return BOT_CHECK
    root = reading.root
    if only_headings or not isinstance(root, Node) or len(reading.page.text) >= 10 * _SHORT_PAGE:
        return None
    return BOT_CHECK if is_bot_check(reading) and len(text_of(root)) < _SHORT_PAGE else None


def redirect_away(reading: Reading) -> str | None:
    """Return where a request was sent instead, if to a login, an error page or the home page."""
    asked = urlsplit(reading.page.visit.url)
    found = urlsplit(reading.page.url or reading.page.visit.url)
    if asked.path.rstrip("/") == found.path.rstrip("/"):
        return None
    if is_dead_end(asked.path, found.path):
        return "redirected to a login or an error page"
    return None if found.path.strip("/") or found.query else "redirected to the home page"


def is_dead_end(asked_path: str, found_path: str) -> bool:
    """Whether a redirect has led to a login or an error page."""
    return bool(_DEAD_END.search(found_path)) and not _DEAD_END.search(asked_path)


def says_nothing_found(reading: Reading) -> bool:
    return bool(_NOTHING_FOUND.search(_message_of(reading)))


def _headings_of(reading: Reading) -> list[str]:
    root = reading.root
    return [text_of(each) for each in root.select("title, h1")] if isinstance(root, Node) else []


def _message_of(reading: Reading) -> str:
    root = reading.root
    if not isinstance(root, Node):
        return ""
    text = text_of(root)
    headings = " ".join(element.text for element in root.select("title, h1, h2"))
    return f"{headings} {text}" if len(text) < _SHORT_PAGE else headings
