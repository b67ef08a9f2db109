"""Lets "scrape, then click next" go on when the click leaves the URL as it is."""

import json
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from scrapekit_suite.core.flow import NoNavigationError, RetryableError, Tab
from scrapekit_suite.languages.skrapr.specs import TaskSpec
from scrapekit_suite.languages.skrapr.urls import page_of


@dataclass
class Pager:
    """The pages behind one URL. Each gives only what the pages before it did not."""

    # The rule that ends in the click.
    rule_index: int
    click: TaskSpec
    # What is run again on each further page: up to the last task that collects, and the rest.
    collecting: tuple[TaskSpec, ...]
    turning: tuple[TaskSpec, ...]
    page_number: int = 1
    has_news: bool = False
    # Whether a click has changed the page with no navigation, though `isNavigation` expects one.
    turns_in_place: bool = False
    _digest_before: str | None = None
    _earlier: Counter[str] = field(default_factory=Counter)
    _here: Counter[str] = field(default_factory=Counter)

    def is_new(self, found: object) -> bool:
        """Note an item or a link of this page. One that is there twice counts twice."""
        key = json.dumps(found, default=str)
        self._here[key] += 1
        is_new = self._here[key] > self._earlier[key]
        self.has_news |= is_new
        return is_new

    def begin_next_page(self) -> None:
        for key, count in self._here.items():
            self._earlier[key] = max(self._earlier[key], count)
        self._here.clear()
        self.page_number += 1
        self.has_news, self._digest_before = False, None

    @asynccontextmanager
    async def clicking(self, tab: Tab) -> AsyncIterator[None]:
        """Wrap the click, and wait for what it sets off."""
        actions, page = tab.actions, page_of(tab.url)
        self._digest_before = await actions.content_digest()
        with actions.watching():
            try:
                yield
            except NoNavigationError:
                if not await self.has_turned(tab):
                    raise
                self.turns_in_place = True
            if not self._digest_before or page_of(tab.url) != page:
                return
            await actions.settle()
            if not await self.has_turned(tab):
                await actions.settle(thorough=True)
            failure = actions.failed_request()
            if failure and not await self.has_turned(tab):
                raise RetryableError(f"a request for the next page failed: {failure}")

    def note_skipped(self, spec: TaskSpec | None) -> None:
        """Hear of a task that had nothing to point at. If that is the click, the list has ended."""
        if spec is self.click:
            self._digest_before = None

    async def has_turned(self, tab: Tab) -> bool:
        """Whether the click has been made, and the page shows something else since."""
        return (
            bool(self._digest_before) and self._digest_before != await tab.actions.content_digest()
        )
