"""A page of the browser, where nothing waits for ever."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from playwright.async_api import CDPSession, Page

from scrapekit_suite.browser.scripts import KIT
from scrapekit_suite.core.flow import FlowError, RetryableError, TaskError

_CRASHED = "the tab or the browser crashed"
_COMMAND_SECONDS = 30
_PING_SECONDS = 2
_DOCUMENT_GONE = ("navigated or closed", "context was destroyed", "Cannot find", "was collected")
_BROWSER_GONE = ("has been closed", "crashed", "Connection closed", "Target closed")

_background: set[asyncio.Task[None]] = set()


class DocumentGoneError(RetryableError):
    """An evaluation gave no result, because the tab moved on."""


def in_background(work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
    """Run tidying-up work and ignore its errors: it is moot if the page has gone meanwhile."""

    async def quietly() -> None:
        with suppress(Exception):
            await work

    task = asyncio.create_task(quietly())
    _background.add(task)
    task.add_done_callback(_background.discard)
    task.add_done_callback(lambda _: work.close())
    return task


class LivePage:
    """Talks to a page over a session of its own, which costs fewer messages than Playwright's."""

    def __init__(self, page: Page, cdp: CDPSession, target: dict[str, Any]) -> None:
        self.page = page
        self.cdp = cdp
        # A page's id is also that of its top frame.
        self.id: str = target["targetId"]
        self.context_id: str = target["browserContextId"]
        self.is_dead = False
        self.on_death: list[Callable[[], object]] = []
        # Each running limit, with the time that it had left when it was last set.
        self._limits: dict[asyncio.Timeout, float | None] = {}
        self._holds = 0
        page.on("crash", lambda _: self.kill())
        page.on("close", lambda _: self.kill())

    def kill(self) -> None:
        """Close the page, and fail everything that waits for it."""
        if self.is_dead:
            return
        self.is_dead = True
        for limit in self._limits:
            if not limit.expired():
                limit.reschedule(0)
        while self.on_death:
            self.on_death.pop()()
        in_background(self.page.close())

    @asynccontextmanager
    async def limited(self, seconds: float | None) -> AsyncIterator[None]:
        """Raise TimeoutError when the time is up, and a `FlowError` for the browser's errors."""
        if self.is_dead:
            raise RetryableError(_CRASHED)
        try:
            async with asyncio.timeout(None if self._holds else seconds) as limit:
                self._limits[limit] = seconds
                try:
                    yield
                finally:
                    del self._limits[limit]
        except FlowError:
            raise
        except Exception as error:
            flow_error = self._as_flow_error(error)
            if flow_error:
                raise flow_error from error
            raise

    def hold_clock(self, held: bool) -> None:
        """Stop the time limits while a navigation waits for its turn, and start them again."""
        self._holds += 1 if held else -1
        if self.is_dead or self._holds != int(held):
            return
        now = asyncio.get_running_loop().time()
        for limit, left in self._limits.items():
            if left is None or limit.expired():
                continue
            if held:
                self._limits[limit] = (limit.when() or now) - now
            limit.reschedule(None if held else now + left)

    async def send(self, method: str, **params: Any) -> dict[str, Any]:
        try:
            async with self.limited(_COMMAND_SECONDS):
                return await self.cdp.send(method, params)
        except TimeoutError:
            self.kill()
            raise RetryableError("the tab stopped responding") from None

    async def evaluate(self, function: str, args: Sequence[Any], seconds: float) -> Any:
        call = f"{KIT}.call(({function}\n), {json.dumps(json.dumps(args))})"
        params = {"expression": call, "awaitPromise": True, "returnByValue": True}
        try:
            async with self.limited(seconds):
                reply = await self.cdp.send("Runtime.evaluate", params)
        except TimeoutError:
            await self.recover()
            raise TaskError(f"the script did not finish within {seconds:g} s") from None
        if details := reply.get("exceptionDetails"):
            text = details.get("exception", {}).get("description") or details["text"]
            raise TaskError(text.partition("\n")[0])
        result = reply["result"]["value"]
        value = _load(result[1:])
        if result[0] == "!":
            raise TaskError(value)
        return value

    async def responds(self, seconds: float = _PING_SECONDS) -> bool:
        """Whether the page is free to run a script. Its earlier events have then arrived too."""
        try:
            async with self.limited(seconds):
                await self.cdp.send("Runtime.evaluate", {"expression": "0"})
        except TimeoutError:
            return False
        except FlowError:
            pass
        return not self.is_dead

    async def recover(self) -> None:
        """Stop a script that does not end. If the page is still stuck, close it."""
        if await self.responds(_PING_SECONDS / 4):
            return
        in_background(self.cdp.send("Runtime.terminateExecution"))
        if not await self.responds():
            self.kill()

    def _as_flow_error(self, error: Exception) -> FlowError | None:
        text = str(error).partition("\n")[0]
        is_playwrights = type(error).__module__.startswith("playwright")
        # When Playwright's own process has gone, it raises a bare Exception.
        may_be_ours = is_playwrights or type(error) is Exception
        if self.is_dead or (may_be_ours and any(sign in text for sign in _BROWSER_GONE)):
            self.kill()
            return RetryableError(_CRASHED)
        if not is_playwrights:
            return None
        if any(sign in text for sign in _DOCUMENT_GONE):
            return DocumentGoneError("the page moved on while a script was running")
        return TaskError(text)


def _load(text: str) -> Any:
    try:
        value = json.loads(text)
        if "\\ud" in text:
            # Half a surrogate pair, as `slice` leaves, could not be written to any feed.
            whole = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
            return json.loads(whole.decode("utf-16", "replace"))
    except RecursionError:
        raise TaskError("the script's result is nested too deeply") from None
    return value
