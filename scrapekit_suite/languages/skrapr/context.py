"""What a task can reach while it runs."""

import logging
from pathlib import Path
from typing import Any

from scrapekit_suite.core.errors import printable
from scrapekit_suite.core.flow import FlowSettings, Tab, TaskError
from scrapekit_suite.core.urls import resolve
from scrapekit_suite.languages.skrapr import page
from scrapekit_suite.languages.skrapr.errors import ErrorPageError, detailed
from scrapekit_suite.languages.skrapr.pager import Pager
from scrapekit_suite.languages.skrapr.specs import TaskSpec
from scrapekit_suite.languages.skrapr.state import Deliveries, State
from scrapekit_suite.languages.skrapr.task import Operation
from scrapekit_suite.languages.skrapr.tokens import Tokens
from scrapekit_suite.languages.skrapr.urls import Base

logger = logging.getLogger("scrapekit_suite.skrapr")


class Context:
    """What a task works with, during one attempt at a unit in one tab."""

    def __init__(
        self,
        state: State,
        tab: Tab,
        tokens: Tokens | None,
        deliveries: Deliveries,
        has_turn: bool,
        pager: Pager | None,
    ) -> None:
        self.tab = tab
        self.state = state
        self.tokens = tokens
        self.deliveries = deliveries
        self.has_turn = has_turn
        self.pager = pager
        # The task in hand, and the URL that is being fetched, for the report of a failure.
        self.spec: TaskSpec | None = None
        self.loading: str | None = None
        self._delivered_before = frozenset(deliveries.specs)

    @property
    def settings(self) -> FlowSettings:
        return self.state.run.settings

    @property
    def where(self) -> str:
        return f"{self.spec.place} ({self.spec.name})" if self.spec else ""

    async def evaluate(self, script: str) -> Any:
        """The value of a script, as `Scrape` reads one. Never build it from a page's text."""
        return page.value_of(await self.ask({"op": "value", "code": script}) or "null")

    def check_status(self) -> None:
        """Raise `ErrorPageError` if the tab shows an error that the definition does not expect."""
        status = self.tab.status
        if status >= 400 and not self.state.program.expects(status):
            raise ErrorPageError(status)

    def is_new(self, found: object) -> bool:
        """Whether no earlier page at this same URL has given an item or a link."""
        return self.pager.is_new(found) if self.pager else True

    def deliver(self, item: dict[str, Any]) -> None:
        """Hand over an item, subject to `_id` and `maxResults`.

        A task delivers in only one attempt of its unit.
        """
        assert self.spec
        self.check_status()
        if self.spec not in self._delivered_before:
            self.deliveries.specs.add(self.spec)
            if self.is_new(item):
                self.state.deliver(item, self.tab.url)

    def add_target(self, url: str) -> None:
        """Queue an absolute URL, subject to the filters."""
        self.check_status()
        absolute = resolve(None, url)
        if absolute and self.is_new(absolute):
            self.state.add_target(absolute, self.tab.user_agent)

    def save(self, name: str, data: bytes) -> Path:
        """Write a file in the output folder."""
        try:
            folder = self.settings.output_folder.resolve()
            path = (folder / name).resolve()
            if folder not in path.parents:
                raise detailed(TaskError("the file name leads out of the output folder"), name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or "its name is not valid"
            raise detailed(TaskError(f"cannot write the file: {reason}"), name) from None
        return path

    def warn(self, message: str) -> None:
        logger.warning("%s: %s (on %s)", self.where, printable(message), self.tab.url)

    async def absolute(self, link: str) -> str:
        """Resolve a link against the base URL of the document."""
        url = resolve(None, link) if "://" in link or link.startswith("about:") else None
        return url or self.resolved(link, Base(*await self.ask({"op": "base"})))

    @staticmethod
    def resolved(link: str, base: Base) -> str:
        url = base.resolve(link)
        if url:
            return url
        raise detailed(TaskError("the URL is not valid, or is relative to no page"), link)

    async def ask(self, operation: Operation) -> Any:
        """Run one operation of page.js."""
        results, error = await page.call(self.tab, [operation], self.settings.script_seconds)
        if error:
            raise error
        return results[0] and results[0]["value"]
