"""The interface between the languages and the browser, so that neither imports the other.

A language that drives a browser puts a `FlowPlan` in its `Definition`. For each crawl the browser
layer makes one `Flow` from it, hands that a `Run`, and calls `start`, then `visit` for each queued
visit, then `finish`. A language that only needs JavaScript and a DOM for a page that is already
downloaded has a `ScriptedExtractor` as its step. All times are in seconds.

Every `evaluate` calls a JavaScript function with the in-page runtime, `kit`, as its first argument:

    kit.expression(text, strict = false)   the value of an expression, which may be an object
                                           literal and may end in `;` or a `//` comment
    kit.script(text)                       the last statement's value, as with `eval`; text that
                                           is one expression is read as one; a function is called
    kit.jQuery()                           loads the built-in jQuery 3 as `window.jQuery` and `$`,
                                           with no request, and returns it
    kit.stringify(value)                   `JSON.stringify`, from before the page could replace it
    kit.describe(error)                    the text of anything thrown, such as "TypeError: ..."

`expression` and `script` run in the global scope, and return a promise as it is. Where the page has
not defined them, `$`, `$$` and `$x` mean what they do in a console, and are not added to `window`.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeGuard, cast

from scrapekit_suite.core.actions import Actions
from scrapekit_suite.core.errors import DefinitionError, Position, Problem, install_hint
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.visit import Visit

if TYPE_CHECKING:
    from playwright.async_api import Page as PlaywrightPage

Render = Literal["exact", "lean", "static"]
BLANK = "about:blank"
LOAD_SECONDS = 15.0
# A list that is clicked or scrolled through for longer is taken to have no end.
MAX_LIST_PAGES = 1000


class BrowserError(DefinitionError):
    """There is no browser to be had, which ends the run. Let it pass."""

    @classmethod
    def saying(cls, message: str, hint: str) -> "BrowserError":
        return cls(Problem(Position("<browser>"), message, hint))


def require_browser_extra() -> None:
    if not all(map(find_spec, ("playwright", "scrapy_playwright", "xstatic"))):
        hint = install_hint("browser")
        raise BrowserError.saying("the packages that drive a browser are not installed", hint)


class FlowError(Exception):
    """Something failed in a tab. Its text has no URL in it, so equal errors count together."""


class RetryableError(FlowError):
    """Another attempt may work: a network error, a load that ran out of time or never began, a
    status in RETRY_HTTP_CODES, a crashed tab or browser. The tab works again after a `goto`."""


class NoNavigationError(RetryableError):
    """An action was to lead to another page, and did not."""


class TaskError(FlowError):
    """Another attempt would fail too: JavaScript that throws or does not finish in time, a URL that
    is not http(s), a step beyond the end of the history."""


class NoElementError(TaskError):
    """An action's element is not there, or cannot be pointed at."""


class RefusedError(FlowError):
    """robots.txt, the scope or a blocked URL forbade a navigation, and the tab stayed where it was.
    It is already counted as refused: do not retry it, and do not report it with `Run.fail`."""


@dataclass(frozen=True, slots=True)
class FlowSettings:
    # SCRAPEKIT_TABS: how many borrowed tabs work at once.
    tabs: int = 4
    # SCRAPEKIT_RENDER. `lean` loads no images and lays a page out only on demand. `static` also
    # runs none of the page's scripts, and no timer or event listener; `evaluate` still works.
    render: Render = "exact"
    # 1 + RETRY_TIMES, or 1 when retries are off.
    attempts: int = 3
    # SCRAPEKIT_RETRY_DELAY: the seconds before a second attempt. Later ones wait longer.
    retry_delay: float = 1.0
    # SCRAPEKIT_OUTPUT_FOLDER: where screenshots and other files go. It may not exist yet. Pages
    # can choose file names, so it must not be the folder that holds the user's own.
    output_folder: Path = Path("output")
    # SCRAPEKIT_PAUSE_SCALE: multiplies the pauses that imitate a person.
    pause_scale: float = 1.0
    # SCRAPEKIT_OVERLAP_DELAYS: whether work that sets its own pace may overlap all the same.
    overlap_delays: bool = False
    # SCRAPEKIT_SCRIPT_TIMEOUT: the default limit of one evaluation.
    script_seconds: float = 30.0
    # SCRAPEKIT_BROWSER, as a setting or in the environment: the path of Chromium.
    browser: str | None = field(default_factory=lambda: os.environ.get("SCRAPEKIT_BROWSER"))


class SessionStorage(NamedTuple):
    """A copy of what one origin keeps in one tab."""

    origin: str
    entries: Mapping[str, str]


class Tab(Protocol):
    """One tab, for one task at a time. Dialogs are accepted at once, and pop-ups are closed.

    Every top-level navigation, whatever starts it, passes Scrapy's downloader middlewares, delays
    and limits. The time that it waits for its turn does not count against any time limit here.
    """

    @property
    def page(self) -> "PlaywrightPage":
        """For input, screenshots and PDFs, and only inside `acting`. A crash replaces it."""

    @property
    def actions(self) -> Actions:
        """Clicking, filling, waiting and scrolling. They need no `acting` around them."""

    @property
    def url(self) -> str:
        """As the browser shows it now, fragment included. `BLANK` before the first `goto`."""

    @property
    def status(self) -> int:
        """Of the current document; 200 for `BLANK`."""

    @property
    def mime_type(self) -> str:
        """Of the current document, such as `text/html`."""

    @property
    def user_agent(self) -> str | None:
        """What `goto` or `Run.tab` last set, or None for the run's own."""

    async def goto(
        self,
        url: str,
        *,
        referrer: str | None = None,
        user_agent: str | None = None,
        fresh: bool = False,
        timeout: float = LOAD_SECONDS,
    ) -> None:
        """Load an absolute URL and wait for its `load` event. It never retries by itself.

        A change of fragment alone keeps the document, unless `fresh` is set or this is the first
        load of a borrowed tab. `user_agent` stays in force for this tab.
        """

    async def go(self, steps: int, *, timeout: float = LOAD_SECONDS) -> None:
        """Move back (negative) or forward, in a history that begins at this tab's first `goto`."""

    async def evaluate(self, function: str, *args: Any, timeout: float | None = None) -> Any:
        """Call `function(kit, *args)` in the page's own world, under any CSP, in one round trip.

        `function` is JavaScript source, and may be async. Arguments and the result pass as JSON;
        `undefined` gives None. A load that is under way finishes first. If the document goes away
        before the result, that is a `RetryableError`, except inside `acting`, where it gives None.
        """

    def acting(
        self, *, navigates: bool = False, timeout: float = LOAD_SECONDS
    ) -> AbstractAsyncContextManager[None]:
        """Wrap every use of `page`, and any `evaluate` that may navigate.

        Playwright's errors come out as `FlowError`s, and a page that hangs is stopped however long
        the block is. On leaving, a navigation that the block started is waited for, up to its
        load. With `navigates`, one must happen within `timeout`; one inside the document counts.
        """

    async def session_storage(self) -> SessionStorage:
        """For `Run.tab`. One round trip, so read it once for all the tabs that need it."""

    async def fetch(self, url: str) -> bytes:
        """Download an absolute URL with the session's cookies, under the rules for a navigation."""

    def waiting(self) -> AbstractAsyncContextManager[None]:
        """Give up this tab's share of the limit while it only waits for tabs that it borrows."""


class Run(Protocol):
    """What the crawl offers a flow. All its tabs share cookies, `localStorage` and the cache."""

    @property
    def settings(self) -> FlowSettings: ...

    async def main_tab(self) -> Tab:
        """The same tab for the whole run. It is outside the limit, and is never lent."""

    def tab(
        self, *, user_agent: str | None = None, storage: SessionStorage | None = None
    ) -> AbstractAsyncContextManager[Tab]:
        """Borrow a blank tab with no history, waiting in turn for one. Any number may wait."""

    def deliver(self, item: dict[str, Any]) -> None:
        """Send an item on to the pipelines now."""

    def queue(self, visit: Visit) -> None:
        """Add to the back of the queue. Duplicates are the flow's business, and are not dropped."""

    def skip(self, reason: str, url: str) -> None:
        """Count something that was left out on purpose, for the closing report."""

    def fail(self, reason: str, url: str, detail: str = "") -> None:
        """Log and count work that was given up. Only `detail` may be about this one page."""

    def lose(self, reason: str, url: str, detail: str = "") -> None:
        """As `fail`, for a page that stands for many, such as a list. That fails the run."""

    def remember(self, *fact: Any) -> None:
        """Note a change of state as JSON values. A job stores it with the work that made it."""

    def stop(self) -> None:
        """Drop the queue, cancel `start` or the running visits, and go on to `finish`.

        Cancelling arrives as `asyncio.CancelledError` at their next `await`, so start tasks of your
        own with `asyncio.gather` or a task group. In `finish` it does nothing.
        """


class Flow(Protocol):
    """The state of one run. An exception that escapes is counted, and the run goes on."""

    async def start(self, starts: Iterator[Visit]) -> None:
        """Runs first and alone. `starts` are `Definition.starts()`, which `url` may replace."""

    async def visit(self, visit: Visit) -> None:
        """Runs for each queued visit, first in first out, at most `settings.tabs` at once."""

    def restore(self, facts: Iterable[Sequence[Any]]) -> None:
        """For a job that goes on: forget all, but for what its finished work had remembered."""

    async def finish(self) -> None:
        """Runs last, also after failures and `Run.stop`, but not if the crawl is interrupted."""

    async def read(self, url: str) -> None:
        """For a crawl file, in place of all the above: work on one page, in borrowed tabs."""


@dataclass(frozen=True, slots=True)
class FlowPlan:
    """`Definition.flow`. The hosts of `Definition.start` and `Definition.hosts` are its scope."""

    # Called before any request. It may raise `DefinitionError`, as for a task that `static` lacks.
    open: Callable[[Run], Flow]
    # No request is made for a URL with one of these anywhere in it; `*` is any run of characters.
    blocked_urls: tuple[str, ...] = ()

    def check(self, settings: FlowSettings) -> None:
        """Raise what `open` would raise. It may read nothing of a run but its settings."""
        self.open(cast(Run, SimpleNamespace(settings=settings)))


class Sandbox(Protocol):
    """JavaScript and a DOM with no network, in a tab that only one definition uses."""

    async def evaluate(self, function: str, *args: Any, timeout: float | None = None) -> Any:
        """As `Tab.evaluate`, with a crash retried. `kit.detach(html, url)` gives a new `window`
        with that document and its own jQuery, in which nothing is loaded and no script runs."""


class ScriptedExtractor(Protocol):
    """A step that a crawl awaits in place of calling its `extract`."""

    async def extract_in(self, sandbox: Sandbox, page: Page) -> list[Any]:
        """Raise `ExtractionError` for a page that cannot be read."""


def is_scripted(step: object) -> TypeGuard[ScriptedExtractor]:
    return hasattr(step, "extract_in")


offline_settings: ContextVar[FlowSettings] = ContextVar("offline_settings")


class OfflineExtraction:
    """Runs a scripted step outside any crawl, in a browser that the process keeps for that.

    The browser's layer is above the languages, so the package's `__init__` supplies `host`.
    """

    host: Callable[[ScriptedExtractor, Page, FlowSettings], list[Any]]

    def __call__(self, extractor: ScriptedExtractor, page: Page) -> list[Any]:
        require_browser_extra()
        return self.host(extractor, page, offline_settings.get(FlowSettings()))


extract_offline = OfflineExtraction()
