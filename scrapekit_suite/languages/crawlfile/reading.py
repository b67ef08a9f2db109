"""Holds one page, and what has been found on it, while its rule reads it."""

import re
from collections import ChainMap
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, TypeVar

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.core.model import Found
from scrapekit_suite.core.notes import Coverage, Failed, Runaway
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.urls import WEB_SCHEMES, resolve
from scrapekit_suite.languages.crawlfile.jsontext import parse_json
from scrapekit_suite.languages.crawlfile.matches import Json
from scrapekit_suite.languages.crawlfile.placeholders import PAGE_URL
from scrapekit_suite.languages.crawlfile.responses import parse_page

_T = TypeVar("_T")
_SIGN_OF_HTML = re.compile(r"\A\s*<|</(?:html|body|p|div|h1)>", re.IGNORECASE)


class Reading:
    def __init__(self, page: Page, args: Mapping[str, Any]) -> None:
        self.page = page
        self._given = {**args, PAGE_URL: page.url}
        # The records being built, innermost last. Their fields can fill placeholders.
        self.records: list[Mapping[str, Any]] = []
        # Whether a field of the current row has found anything.
        self.found = False
        self.has_rows = False
        # What the page gives besides its items: notes, and the links of other languages.
        self.extras: list[Found] = []
        self.matched: set[str] = set()
        self.value_counts: dict[str, int] = {}
        # The expressions that have passed a limit on this page.
        self.runaways: dict[object, Runaway] = {}
        # The values that microdata gives in attributes, which are written for programs.
        self.stated_texts: set[str] = set()
        # Whether a value has been counted from the time of the response.
        self.has_relative_dates = False
        self._kept: dict[object, Any] = {}
        self.is_xml = False
        # For XML: see `ParsedXml`.
        self.namesakes: Mapping[Element, Element] = {}
        self.root = self._parse()

    def _parse(self) -> Node | Json:
        parsed = parse_page(self.page)
        if isinstance(parsed, Node | Json):
            return parsed
        self.is_xml, self.namesakes = True, parsed.namesakes
        if not parsed.is_whole:
            self.extras.append(Failed("broken XML, read only in part"))
        return parsed.tree

    @property
    def is_script(self) -> bool:
        return self.page.media_type.endswith("script")

    @property
    def is_html(self) -> bool:
        is_data = self.is_xml or self.is_script or isinstance(self.root, Json)
        return not is_data and _SIGN_OF_HTML.search(self.page.text) is not None

    def require_json(self) -> None:
        """Raise `ExtractionError` if an API has sent HTML, such as a bot check."""
        if isinstance(self.root, Node) and self.is_html:
            try:
                # A browser shows JSON as the text of a page.
                self.root = Json(parse_json((self.root.select_one("pre") or self.root).text))
            except ValueError:
                raise ExtractionError("HTML where JSON was expected", self.page.url) from None

    def once(self, key: object, compute: Callable[[], _T]) -> _T:
        """Compute a value once for the page, however many rows ask for it."""
        if key not in self._kept:
            self._kept[key] = compute()
        kept: _T = self._kept[key]
        return kept

    @property
    def values(self) -> Mapping[str, Any]:
        return ChainMap(*reversed(self.records), self._given)

    def now(self) -> datetime | None:
        """Return the time that relative dates count from. None if the server has not said."""
        self.has_relative_dates = True
        header = self.page.header("Date")
        try:
            sent = parsedate_to_datetime(header or "")
            return sent.astimezone(UTC) if sent.tzinfo else sent.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            return None

    def value_of(self, name: str) -> Any:
        """As `values.get`, but faster."""
        for record in reversed(self.records):
            if name in record:
                return record[name]
        return self._given.get(name)

    @cached_property
    def _base_url(self) -> str | None:
        root = self.root
        tag = None if isinstance(root, Json) else root.select_one("base[href]")
        base = tag and resolve(self.page.url, tag.attr("href") or "")
        return base if base and base.startswith(WEB_SCHEMES) else self.page.url

    def absolute(self, link: str) -> str | None:
        return resolve(self._base_url, link, self.page.encoding)

    def count(self, name: str, times: int = 1) -> None:
        """Count how often the selectors of a `Watch` were tried."""
        if times:
            self.value_counts[name] = self.value_counts.get(name, 0) + times

    def coverage(self) -> Coverage:
        return Coverage("", frozenset(self.matched), self.value_counts)
