"""What a saved-page test changes in a browser. A crawl's own hooks change nothing."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext
    from scrapy.settings import BaseSettings


class Clock(NamedTuple):
    time: datetime
    zone: str
    # Timers always run. This is whether `Date` moves on from `time` as well.
    runs: bool = False


class BrowserHooks:
    """Prepares each context of a browser. A crawl finds it among its extensions."""

    def __init__(self, clock: Clock | None = None) -> None:
        self._clock = clock

    def add_to(self, settings: "BaseSettings") -> None:
        """Make this very object an extension of the crawl that runs with `settings`."""

        def browser_hooks() -> BrowserHooks:
            return self

        settings["EXTENSIONS"][browser_hooks] = 0

    def context_options(self) -> dict[str, Any]:
        return {"timezone_id": self._clock.zone} if self._clock else {}

    async def prepare(self, context: "BrowserContext") -> None:
        if clock := self._clock:
            set_time = context.clock.set_system_time if clock.runs else context.clock.set_fixed_time
            await set_time(clock.time)

    async def finish(self) -> None:
        """Called while the browser is still there."""
