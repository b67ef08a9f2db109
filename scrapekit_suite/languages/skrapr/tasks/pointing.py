"""Tasks that point, touch and scroll. Pointing is real input, not events made by script."""

import asyncio
import random
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.devtools import devtools
from scrapekit_suite.languages.skrapr.kinds import Count, Milliseconds, Selector, choice
from scrapekit_suite.languages.skrapr.task import Company, Operation, PageTask, Task, Trait

if TYPE_CHECKING:
    from playwright.async_api import Page

_Button = Annotated[
    Literal["left", "middle", "right", "none"], choice("left", "middle", "right", "none")
]
_EventType = Annotated[str, choice("mouseMoved", "mousePressed", "mouseReleased")]


@dataclass(frozen=True, kw_only=True)
class _Pointer(PageTask):
    traits = Trait.ACTS | Trait.LIVE

    selector: Selector | None
    is_navigation: bool = False

    def operation(self) -> Operation:
        return {"op": "point", "selector": self.selector}

    async def use(self, context: Context, answer: Any) -> None:
        if isinstance(answer, str):
            context.warn(f"skipped, as {answer}: {self.selector}")
            return
        async with context.tab.acting(navigates=self.is_navigation):
            await self.point(context, context.tab.page, *answer)

    async def point(self, context: Context, page: "Page", x: float, y: float) -> None:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class ClickDomElement(_Pointer):
    """Clicks the centre of the first match."""

    button: _Button = "left"

    async def point(self, context: Context, page: "Page", x: float, y: float) -> None:
        if self.button == "none":
            await page.mouse.move(x, y)
        else:
            await page.mouse.click(x, y, button=self.button)


@dataclass(frozen=True, kw_only=True)
class MouseEvent(ClickDomElement):
    """Moves to the first match and sends one mouse event, or without a type a whole click."""

    type: _EventType | None = None

    async def point(self, context: Context, page: "Page", x: float, y: float) -> None:
        if not self.type:
            await super().point(context, page, x, y)
            return
        await page.mouse.move(x, y)
        if self.button != "none" and self.type != "mouseMoved":
            send = page.mouse.down if self.type == "mousePressed" else page.mouse.up
            await send(button=self.button)


@dataclass(frozen=True, kw_only=True)
class HumanMouse(_Pointer):
    """Moves the pointer in small steps to the first match, or to a random point."""

    selector: Selector | None = None

    async def point(self, context: Context, page: "Page", x: float, y: float) -> None:
        await page.mouse.move(x, y, steps=random.randint(12, 24))
        await asyncio.sleep(random.uniform(0.05, 0.15) * context.settings.pause_scale)


@dataclass(frozen=True, kw_only=True)
class SimulateTouch(_Pointer):
    """Taps the centre of the first match."""

    async def point(self, context: Context, page: "Page", x: float, y: float) -> None:
        # Playwright taps only where every page is told of a touch screen, which changes layouts.
        async with devtools(page) as session:
            for kind, points in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
                await session.send(
                    "Input.dispatchTouchEvent", {"type": kind, "touchPoints": points}
                )


@dataclass(frozen=True, kw_only=True)
class ScrollTo(PageTask):
    """Scrolls the first match into view, and lets the page react."""

    traits = Trait.LIVE

    selector: Selector

    @property
    def company(self) -> Company:
        return Company.READERS

    def operation(self) -> Operation:
        return {"op": "scrollTo", "selector": self.selector}

    async def use(self, context: Context, answer: Any) -> None:
        if not answer:
            context.warn(f"nothing matches the selector: {self.selector}")


@dataclass(frozen=True, kw_only=True)
class ScrollToAbsoluteBottom(Task):
    """Scrolls to the end of the page for as long as the page grows."""

    traits = Trait.LIVE

    max_scrolls: Count = 10
    iterate_delay_ms: Milliseconds = 1000

    async def run(self, context: Context) -> None:
        wait = self.iterate_delay_ms
        for _ in range(self.max_scrolls):
            if not await context.ask({"op": "scrollToEnd", "waitMs": wait}, wait / 1000):
                return
        context.warn(f"the page was still growing after {self.max_scrolls} scrolls")
