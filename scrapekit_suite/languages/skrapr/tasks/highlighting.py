"""Debugging overlays. They are those of the browser's inspector, which no page can see."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.kinds import Selector, number
from scrapekit_suite.languages.skrapr.properties import Ignored
from scrapekit_suite.languages.skrapr.task import Operation, PageTask, Task, Trait

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Page

# An overlay lasts as long as its session, so each open page keeps the one that drew on it.
_sessions: dict["Page", "CDPSession"] = {}


@dataclass(frozen=True, kw_only=True)
class Color:
    r: Annotated[float, number(0, 255)] = 0
    g: Annotated[float, number(0, 255)] = 0
    b: Annotated[float, number(0, 255)] = 0
    a: Annotated[float, number(0)] = 1


@dataclass(frozen=True, kw_only=True)
class HighlightDomElements(PageTask):
    """Draws a debugging overlay on the matches, in place of any earlier one."""

    selector: Selector
    color: Color | None = None
    outline_color: Color | None = None
    highlight_config: Annotated[None, Ignored()] = None

    def operation(self) -> Operation:
        return {"op": "count", "selector": self.selector}

    async def use(self, context: Context, result: Any) -> None:
        if not result:
            return
        colors = {
            "contentColor": _rgba(self.color or Color(b=255, a=0.7)),
            "borderColor": _rgba(self.outline_color or Color(r=255)),
        }
        async with _overlay(context) as session:
            root = (await session.send("DOM.getDocument", {"depth": 0}))["root"]
            where = {"nodeId": root["nodeId"], "selector": self.selector}
            # It draws on one node, and on the selector's other matches.
            where |= await session.send("DOM.querySelector", where)
            await session.send("Overlay.highlightNode", {**where, "highlightConfig": colors})


@dataclass(frozen=True, kw_only=True)
class HighlightRect(Task):
    """Draws a debugging overlay on a part of the viewport, in place of any earlier one."""

    traits = Trait.NONE

    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    color: Color | None = None
    outline_color: Color | None = None

    async def run(self, context: Context) -> None:
        box = {name: round(getattr(self, name)) for name in ("x", "y", "width", "height")}
        colors = {
            "color": _rgba(self.color or Color(a=0)),
            "outlineColor": _rgba(self.outline_color or Color(a=0)),
        }
        async with _overlay(context) as session:
            await session.send("Overlay.highlightRect", {**box, **colors})


def _rgba(color: Color) -> dict[str, float]:
    return {"r": round(color.r), "g": round(color.g), "b": round(color.b), "a": min(color.a, 1)}


@asynccontextmanager
async def _overlay(context: Context) -> AsyncIterator["CDPSession"]:
    async with context.tab.acting():
        page = context.tab.page
        if page not in _sessions:
            session = await page.context.new_cdp_session(page)
            await session.send("DOM.enable")
            await session.send("Overlay.enable")
            _sessions[page] = session
            page.on("domcontentloaded", _erase)
            page.once("close", _forget)
        yield _sessions[page]


async def _erase(page: "Page") -> None:
    """Remove the overlay, since a rectangle would outlast its document."""
    with suppress(Exception):  # the page may have closed meanwhile
        await _sessions[page].send("Overlay.hideHighlight")


def _forget(page: "Page") -> None:
    _sessions.pop(page, None)
