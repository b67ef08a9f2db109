"""Links: `follow`, and the first link of a selector."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from scrapekit_suite.core.html import Element
from scrapekit_suite.core.notes import Skipped
from scrapekit_suite.core.urls import WEB_SCHEMES, is_chosen
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.matches import Match, elements_of
from scrapekit_suite.languages.crawlfile.patterns import compile_regex
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.queries import Select
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.selectors import compile_selector, has_link, has_steps

# `#__next` is the root of every page that Next.js has made.
_PAGING = re.compile(r"(?<![a-z])(?<!#__)(?:next|older|paginat|pager)", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"[?&/_-](?:paged?|page_?(?:no|num|number)|pg|seite|pagina|strona|sayfa|offset)[=/-]?(\d{1,9})"
    r"(?![\w-])",
    re.IGNORECASE,
)


def web_links(links: Iterable[str | None], reading: Reading) -> Iterator[str]:
    """Absolute http(s) URLs without fragments. A bad link costs only itself."""
    # Tables of contents link to one page many times over: resolve it once.
    for link in dict.fromkeys(link.partition("#")[0] for link in links if link is not None):
        url = reading.absolute(link)
        if url is None and reading.page.url:
            reading.extras.append(Skipped("malformed link"))
        elif url and url.startswith(WEB_SCHEMES):
            yield url


def links_of(matches: list[Match], reading: Reading) -> list[str | None]:
    if reading.is_xml:
        return [link_in(match, xml=True, images=False) for match in elements_of(matches)]
    # Nearly all are anchors, and a page may have thousands.
    return [
        (type(match) is Element and match.attr("href")) or link_in(match, images=False)
        for match in elements_of(matches)
    ]


def first_link(matches: list[Match], reading: Reading) -> str | None:
    """The first URL that leads somewhere, which an empty link or a fragment alone does not."""
    links = (
        link for link in links_of(matches, reading) if link and link.strip()[:1] not in ("", "#")
    )
    return next((url for link in links for url in web_links([link], reading)), None)


def is_later_page(url: str) -> bool:
    """Whether an address is that of a list's second page, or of a later one.

    >>> is_later_page("https://example.com/blog/page/2/"), is_later_page("https://example.com/p/2")
    (True, False)
    """
    found = _PAGE_NUMBER.search(url)
    return found is not None and int(found[1]) > 1


def are_pages_of(url: str, links: Sequence[str]) -> bool:
    """Whether some links lead on through the list that is at `url`, and none leads elsewhere."""
    if not (links and _PAGE_NUMBER.search(links[-1])):
        return False
    own = _without_number(url)
    return all(_without_number(link) == own for link in links)


def _without_number(url: str) -> list[str]:
    return sorted(filter(None, re.split("[/?&]", _PAGE_NUMBER.sub("", url))))


@dataclass(frozen=True, slots=True)
class Follow:
    select: Select
    allow: Sequence[re.Pattern[str]]
    deny: Sequence[re.Pattern[str]]
    # Whether it is written as a link to the next page is, such as `a.next`.
    is_paging: bool

    @classmethod
    def compile(cls, keys: schema.Follow, place: Place) -> "Follow":
        if not has_steps(keys) and (keys.allow or keys.deny):
            place.problems.add(keys.position, "'follow' needs a selector", "add 'css: a'")
        return cls(
            compile_selector(keys, place.at("follow"), has_link).select,
            [compile_regex(pattern, place.problems) for pattern in keys.allow],
            [compile_regex(pattern, place.problems) for pattern in keys.deny],
            any(
                _PAGING.search(written.text)
                for written in (keys.short, keys.css, keys.xpath)
                if written
            ),
        )

    def urls(self, reading: Reading) -> Iterable[str]:
        urls = web_links(links_of(self.select(reading.root, reading), reading), reading)
        if not (self.allow or self.deny):
            return urls
        return (url for url in urls if is_chosen(url, self.allow, self.deny))
