"""A unit is the work that fails together, and is tried again together."""

import asyncio
import time
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from scrapekit_suite.core.backoff import seconds_before_retry
from scrapekit_suite.core.flow import (
    BrowserError,
    FlowError,
    NoNavigationError,
    RefusedError,
    RetryableError,
    Tab,
    TaskError,
)
from scrapekit_suite.languages.skrapr.context import Context, logger
from scrapekit_suite.languages.skrapr.errors import ErrorPageError, FailedAssertionError, detailed
from scrapekit_suite.languages.skrapr.pager import Pager
from scrapekit_suite.languages.skrapr.roles import gets_past_an_error
from scrapekit_suite.languages.skrapr.runner import run_tasks
from scrapekit_suite.languages.skrapr.specs import TaskSpec
from scrapekit_suite.languages.skrapr.state import Deliveries, State
from scrapekit_suite.languages.skrapr.tasks.moving import Navigate
from scrapekit_suite.languages.skrapr.tokens import Tokens
from scrapekit_suite.languages.skrapr.urls import Base


class UnitOutcome(Enum):
    """How an attempt at a unit ended."""

    DONE = auto()
    AGAIN = auto()
    # A navigation was forbidden, and the tab is where it was before that.
    REFUSED = auto()
    # Given up, on a page that loaded.
    FAILED = auto()
    # Given up after a failed navigation: the tab shows nothing of use.
    LOST = auto()


class Stakes(Enum):
    """What is lost if a unit fails. Many pages fail the run."""

    ONE_PAGE = auto()
    MANY_PAGES = auto()
    # Many pages, unless the link to them is dead or may not be followed.
    LINKED_LIST = auto()


@dataclass
class Unit:
    """Tasks that are run, and retried, together: a startup segment, a rule or a sub-flow."""

    state: State
    # Names it in the report of a failure that belongs to none of its tasks.
    label: str
    specs: tuple[TaskSpec, ...] = ()
    tokens: Tokens | None = None
    deliveries: Deliveries = field(default_factory=Deliveries)
    # Whether these are the tasks of a rule.
    is_firing: bool = False
    # Whether it, or a parent, holds `State.turn`.
    has_turn: bool = False
    # For a detached sub-flow, that of the page it was generated on.
    base: Base | None = None
    stakes: Stakes = Stakes.ONE_PAGE
    pager: Pager | None = None
    # Whether rules are applied to the page that it leads to.
    has_rules: bool = False
    failures: int = 0
    # When its next attempt may begin, on the monotonic clock.
    not_before: float = 0
    # The page that its first attempt began on, to which a retry returns.
    began: str | None = None
    _opening_url: str | None = None

    @cached_property
    def enabled(self) -> list[TaskSpec]:
        return [spec for spec in self.specs if spec.is_enabled(self.tokens)]

    @cached_property
    def opening(self) -> Navigate | None:
        """The `Navigate` that it begins with, whatever the page."""
        task = self.enabled[0].task(self.tokens) if self.enabled else None
        return task if isinstance(task, Navigate) and not task.condition else None

    async def run(self, tab: Tab, first_load: str | None = None) -> UnitOutcome:
        """Try until it is done or given up."""
        outcome = await self.attempt(tab, first_load)
        while outcome is UnitOutcome.AGAIN:
            outcome = await self.attempt(tab)
        return outcome

    async def attempt(self, tab: Tab, first_load: str | None = None) -> UnitOutcome:
        """Try once. `first_load` is a URL to load first, if the tab is not where it should be."""
        seconds = self.not_before - time.monotonic()
        if seconds > 0:
            async with tab.waiting():
                await asyncio.sleep(seconds)
        context = Context(self.state, tab, self.tokens, self.deliveries, self.has_turn, self.pager)
        if self.began is None:
            self.began = first_load or tab.url
        elif not self._opening_url:
            first_load = self.began
        try:
            await self._work(context, first_load)
        except BrowserError:
            raise
        except RefusedError as refusal:
            if self.stakes is Stakes.MANY_PAGES:
                reason = f"{context.where or self.label}: {refusal}"
                self.state.run.lose(reason, context.loading or tab.url)
            return UnitOutcome.REFUSED
        except FlowError as error:
            return self._failed(context, error)
        except Exception as error:
            # Not foreseen, so worth a traceback; but it too costs only this unit.
            logger.exception("%s failed on %s", context.where or self.label, tab.url)
            return self._failed(context, detailed(TaskError(type(error).__name__), str(error)))
        return UnitOutcome.DONE

    async def _work(self, context: Context, first_load: str | None) -> None:
        if first_load:
            context.loading = first_load
            await context.tab.goto(first_load, fresh=True)
            context.loading = None
        specs, url_before = self.enabled, context.tab.url
        opening = self.opening
        if opening:
            context.spec, *specs = specs
            if self.base:
                self._opening_url = context.resolved(opening.url, self.base)
            elif not self._opening_url:
                self._opening_url = await context.absolute(opening.url)
            await opening.load(context, self._opening_url, fresh=self.failures > 0)
        await run_tasks(context, specs, in_rule=self.is_firing)
        if context.tab.status >= 400 and not self._is_left_to_rules(context.tab, url_before):
            context.check_status()

    def _is_left_to_rules(self, tab: Tab, url_before: str) -> bool:
        """Whether it has led to an error page that the rules know how to get past."""
        if not self.has_rules or (self.is_firing and tab.url == url_before):
            return False
        rules = self.state.program.rules_for(tab.url, tab.mime_type)
        return gets_past_an_error([spec for _, rule in rules for spec in rule.tasks])

    def _failed(self, context: Context, error: FlowError) -> UnitOutcome:
        if isinstance(error, TaskError) and not context.loading:
            try:
                # A script that fails on an error page says less than the status does.
                context.check_status()
            except ErrorPageError as error_page:
                error = error_page
        return self.fail(error, context.loading or context.tab.url, context.where)

    def fail(self, error: FlowError, url: str, where: str = "") -> UnitOutcome:
        """Count a failed attempt, and report the unit if that was its last."""
        self.failures += 1
        reason = f"{where or self.label}: {error}"
        retryable = isinstance(error, RetryableError)
        if retryable and self.failures < self.state.run.settings.attempts:
            logger.debug("Trying again after %s (on %s)", reason, url)
            seconds = seconds_before_retry(self.failures, self.state.run.settings.retry_delay)
            self.not_before = time.monotonic() + seconds
            return UnitOutcome.AGAIN
        report = self.state.run.lose if self._loses_many(error) else self.state.run.fail
        report(reason, url, "; ".join(getattr(error, "__notes__", ())))
        has_no_page = retryable and not isinstance(error, FailedAssertionError)
        return (
            UnitOutcome.LOST
            if has_no_page or isinstance(error, ErrorPageError)
            else UnitOutcome.FAILED
        )

    def _loses_many(self, error: FlowError) -> bool:
        # A "next" that leads nowhere is how many lists end.
        if isinstance(error, NoNavigationError) and self.pager:
            return False
        if self.stakes is Stakes.LINKED_LIST:
            return not (isinstance(error, ErrorPageError) and error.status in (404, 410))
        return self.stakes is Stakes.MANY_PAGES
