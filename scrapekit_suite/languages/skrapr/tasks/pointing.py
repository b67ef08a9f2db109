"""Tasks that point, touch and scroll. Pointing is real input, not events made by script."""

import asyncio
import random
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from scrapekit_suite.core.actions import Target
from scrapekit_suite.core.flow import NoElementError
from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.devtools import devtools
from scrapekit_suite.languages.skrapr.kinds import Count, Milliseconds, Selector, choice
from scrapekit_suite.languages.skrapr.task import Task, Trait

if TYPE_CHECKING:
    from playwright.async_api import Page

_Button = Annotated[
    Literal["left", "middle", "right", "none"], choice("left", "middle", "right", "none")
]
_EventType = Annotated[str, choice("mouseMoved", "mousePressed", "mouseReleased")]


@dataclass(frozen=True, kw_only=True)
class _Pointer(Task):
    """A task that aims at an element, and is skipped if that is not to be seen."""

    selector: Selector | None
    is_navigation: bool = False

    async def run(self, context: Context) -> None:
        target = Target(self.selector) if self.selector else None
        turns_in_place = context.pager and context.pager.turns_in_place
        try:
            await self.aim(context, target, self.is_navigation and not turns_in_place)
        except NoElementError as error:
            context.warn(f"skipped, as {error}: {self.selector}")
            if context.pager:
                context.pager.note_skipped(context.spec)

    async def aim(self, context: Context, target: Target | None, navigates: bool) -> None:
        x, y = await context.tab.actions.locate(target)
        async with context.tab.acting(navigates=navigates):
            await self.point(context, context.tab.page, x, y)

    async def point(self, context: Context, page: "Page", x: float, y: float) -> None:
        await page.mouse.move(x, y)


@dataclass(frozen=True, kw_only=True)
class ClickDomElement(_Pointer):
    """Clicks the centre of the first match."""

    button: _Button = "left"

    async def aim(self, context: Context, target: Target | None, navigates: bool) -> None:
        if target and self.button != "none":
            await context.tab.actions.click(target, button=self.button, navigates=navigates)
        else:
            await super().aim(context, target, navigates)


@dataclass(frozen=True, kw_only=True)
class MouseEvent(ClickDomElement):
    """Moves to the first match and sends one mouse event, or without a type a whole click."""

    type: _EventType | None = None

    async def aim(self, context: Context, target: Target | None, navigates: bool) -> None:
        aim = _Pointer.aim if self.type else ClickDomElement.aim
        await aim(self, context, target, navigates)

    async def point(self, context: Context, page: "Page", x: float, y: float) -> None:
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
class ScrollTo(Task):
    """Scrolls the first match into view, and lets the page react."""

    traits = Trait.LIVE

    selector: Selector

    async def run(self, context: Context) -> None:
        try:
            await context.tab.actions.scroll_to(Target(self.selector))
        except NoElementError:
            context.warn(f"nothing matches the selector: {self.selector}")


@dataclass(frozen=True, kw_only=True)
class ScrollToAbsoluteBottom(Task):
    """Scrolls to the end of the page for as long as the page grows."""

    traits = Trait.LIVE

    max_scrolls: Count = 10
    iterate_delay_ms: Milliseconds = 1000

    async def run(self, context: Context) -> None:
        for _ in range(self.max_scrolls):
            if not await context.tab.actions.scroll_to_end(self.iterate_delay_ms / 1000):
                return
        context.warn(f"the page was still growing after {self.max_scrolls} scrolls")
