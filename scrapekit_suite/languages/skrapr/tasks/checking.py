"""Tasks that check the page, or wait."""

import asyncio
import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.errors import BadValueError, FailedAssertionError
from scrapekit_suite.languages.skrapr.kinds import ASSERTION, TEXT, JavaScript, Milliseconds
from scrapekit_suite.languages.skrapr.task import Operation, PageTask, QuietTask, Task, Trait

_POLL_SECONDS = 0.04


class _PageText(str):
    """A message with a page's values in it, which errors must not be counted by."""


_MESSAGE = replace(TEXT, escape=lambda filled: _PageText(TEXT.escape(filled)))


@dataclass(frozen=True, kw_only=True)
class Assert(QuietTask):
    """Tries the unit again unless an expression is truthy."""

    # One expression, or two readings of one that uses {{href}}.
    assertion: Annotated[tuple[str, ...], ASSERTION]
    message: Annotated[str, _MESSAGE] = ""

    def operation(self) -> Operation:
        message, detail = "the assertion failed", self.message
        if detail and not isinstance(detail, _PageText):
            message, detail = f"{message}: {detail}", ""
        return {"op": "assert", "assertions": self.assertion, "message": message, "detail": detail}


@dataclass(frozen=True, kw_only=True)
class EnsureCondition(PageTask):
    """Waits for its condition to be truthy, after running a script if it is not."""

    script: JavaScript | None = None
    milliseconds_timeout: Milliseconds = 15000

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> None:
        if "condition" not in given:
            raise BadValueError("condition is missing", 'add "condition", which is the goal')

    @classmethod
    def traits_with(cls, given: Mapping[str, Any]) -> Trait:
        return Trait.LIVE | Trait.ACTS if "script" in given else Trait.LIVE

    @property
    def gate(self) -> None:
        return None

    def operation(self) -> Operation:
        return {"op": "test", "goal": self.condition}

    async def use(self, context: Context, result: Any) -> None:
        if result:
            return
        if self.script:
            async with context.tab.acting():
                await context.ask({"op": "run", "code": self.script})
        clock = asyncio.get_running_loop().time
        deadline = clock() + self.milliseconds_timeout / 1000
        while not await self._holds(context):
            if clock() >= deadline:
                raise FailedAssertionError("the condition did not come true in time")
            await asyncio.sleep(_POLL_SECONDS)

    async def _holds(self, context: Context) -> bool:
        # The page may move on by itself while it is being asked.
        async with context.tab.acting():
            return bool(await context.ask(self.operation()))


@dataclass(frozen=True, kw_only=True)
class Delay(Task):
    """Sleeps for a random time between two bounds."""

    traits = Trait.PAUSES
    bounds: ClassVar[tuple[float, float]] = 5000, 10000

    min_delay: Milliseconds | None = None
    max_delay: Milliseconds | None = None

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> None:
        least, most = given.get("min_delay"), given.get("max_delay")
        if isinstance(least, float) and isinstance(most, float) and least > most:
            raise BadValueError("minDelay is more than maxDelay", "swap them")

    def seconds(self) -> float:
        least, most = self.min_delay, self.max_delay
        if least is None:
            least = self.bounds[0] if most is None else min(self.bounds[0], most)
        if most is None:
            most = max(self.bounds[1], least)
        return random.uniform(least, most) / 1000

    async def run(self, context: Context) -> None:
        await asyncio.sleep(self.seconds())


@dataclass(frozen=True, kw_only=True)
class HumanDelay(Delay):
    """Pauses as a person might. SCRAPEKIT_PAUSE_SCALE scales it."""

    bounds = 5000, 30000

    async def run(self, context: Context) -> None:
        await asyncio.sleep(self.seconds() * context.settings.pause_scale)
