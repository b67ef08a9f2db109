"""Tells a session id by the way that a site writes it into all the links of a page."""

import re
from collections.abc import Sequence

from scrapekit_suite.core.html import Node
from scrapekit_suite.core.noise import SESSION_PARAMETER, without_noise
from scrapekit_suite.core.urls import origin_of
from scrapekit_suite.languages.crawlfile.reading import Reading

# A short value is more likely the number of a shop, a story or a talk.
_CANDIDATE = re.compile(r"[?&]((\w*(?:sid|sess)\w*|s)=[\w%.-]{16,})(?=[&\n]|$)", re.IGNORECASE)
_LEAST_PAGES = 3
_LEAST_SHARE = 0.8


def session_parameter(urls: Sequence[str], reading: Reading) -> str | None:
    """Return the name of the session id in these links of a page, if they have one."""
    page = reading.page
    candidates = _CANDIDATE.findall("\n".join(urls))
    known = page.visit.values.get(SESSION_PARAMETER)
    if not (candidates and page.url and isinstance(reading.root, Node)):
        return None
    if any(name == known for _, name in candidates):
        return str(known)
    pair, name = candidates[0]
    # The page may only be handing on what chose it.
    if pair.partition("=")[2] in page.url:
        return None
    hrefs = (anchor.attr("href") or "" for anchor in reading.root.select("a[href]"))
    links = {reading.absolute(href) or "" for href in hrefs if not href.startswith("#")}
    own = [link for link in links if link.startswith(f"{origin_of(page.url)}/")]
    marked = [link for link in own if pair in link]
    pages = {without_noise(link, name) for link in marked}
    is_everywhere = len(pages) >= _LEAST_PAGES and len(marked) >= _LEAST_SHARE * len(own)
    return str(name) if is_everywhere else None
