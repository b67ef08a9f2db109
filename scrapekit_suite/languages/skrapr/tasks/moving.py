"""Tasks that move the tab, or queue pages."""

from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.flow import LOAD_SECONDS
from scrapekit_suite.core.urls import resolve
from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.kinds import Count, Milliseconds, Name, Selector, Url
from scrapekit_suite.languages.skrapr.task import Company, Operation, PageTask, Task, Trait


@dataclass(frozen=True, kw_only=True)
class Navigate(Task):
    """Loads a URL, and waits for its load event."""

    traits = Trait.NONE

    url: Url
    referrer: Name | None = None
    force: bool = False
    user_agent: Name | None = None
    milliseconds_timeout: Milliseconds = LOAD_SECONDS * 1000

    async def run(self, context: Context) -> None:
        await self.load(context, await context.absolute(self.url), fresh=False)

    async def load(self, context: Context, url: str, *, fresh: bool) -> None:
        tab, fresh = context.tab, fresh or self.force
        if url == tab.url and not fresh:
            return
        context.loading = url
        await tab.goto(
            url,
            referrer=self.referrer and resolve(url, self.referrer),
            user_agent=self.user_agent,
            fresh=fresh,
            timeout=self.milliseconds_timeout / 1000 or LOAD_SECONDS,
        )
        context.loading = None


@dataclass(frozen=True, kw_only=True)
class GoBack(Task):
    """Moves back through the tab's history."""

    traits = Trait.HISTORY

    steps_back: Count = 1

    async def run(self, context: Context) -> None:
        if self.steps_back:
            await context.tab.go(-self.steps_back)


@dataclass(frozen=True, kw_only=True)
class GoForward(Task):
    """Moves forward through the tab's history."""

    traits = Trait.HISTORY

    steps_forward: Count = 1

    async def run(self, context: Context) -> None:
        if self.steps_forward:
            await context.tab.go(self.steps_forward)


@dataclass(frozen=True, kw_only=True)
class AddAnchorsAsTargets(PageTask):
    """Queues the link of each matching a or area element."""

    is_reader = True

    selector: Selector

    @property
    def company(self) -> Company:
        return Company.READERS

    def operation(self) -> Operation:
        return {"op": "anchors", "selector": self.selector}

    async def use(self, context: Context, links: Any) -> None:
        for url in links:
            context.add_target(url)


@dataclass(frozen=True, kw_only=True)
class AddCurrentPageAsTarget(Task):
    """Queues the tab's URL, so that rules are applied to it."""

    traits = Trait.NONE

    async def run(self, context: Context) -> None:
        context.add_target(context.tab.url)
