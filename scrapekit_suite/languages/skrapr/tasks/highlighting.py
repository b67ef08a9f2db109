"""Debugging overlays, drawn by a style sheet that is no part of the DOM.

The inspector's own overlay would not do, since Chromium's headless shell has none.
"""

from dataclasses import dataclass
from typing import Annotated

from scrapekit_suite.languages.skrapr.kinds import Selector, number
from scrapekit_suite.languages.skrapr.properties import Ignored
from scrapekit_suite.languages.skrapr.task import Operation, QuietTask


@dataclass(frozen=True, kw_only=True)
class Color:
    r: Annotated[float, number(0, 255)] = 0
    g: Annotated[float, number(0, 255)] = 0
    b: Annotated[float, number(0, 255)] = 0
    a: Annotated[float, number(0)] = 1


@dataclass(frozen=True, kw_only=True)
class HighlightDomElements(QuietTask):
    """Draws a debugging overlay on the matches, in place of any earlier one."""

    selector: Selector
    color: Color | None = None
    outline_color: Color | None = None
    highlight_config: Annotated[None, Ignored()] = None

    def operation(self) -> Operation:
        style = _painted(self.color or Color(b=255, a=0.7), self.outline_color or Color(r=255))
        return {"op": "highlight", "selector": self.selector, "style": style}


@dataclass(frozen=True, kw_only=True)
class HighlightRect(QuietTask):
    """Draws a debugging overlay on a part of the viewport, in place of any earlier one."""

    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    color: Color | None = None
    outline_color: Color | None = None

    def operation(self) -> Operation:
        box = {"left": self.x, "top": self.y, "width": self.width, "height": self.height}
        style = {
            "content": '""',
            "position": "fixed",
            "z-index": str(2**31 - 1),
            "pointer-events": "none",
            **{name: f"{pixels}px" for name, pixels in box.items()},
            **_painted(self.color or Color(a=0), self.outline_color or Color(a=0)),
        }
        return {"op": "highlight", "selector": ":root", "part": "::after", "style": style}


def _painted(fill: Color, outline: Color) -> dict[str, str]:
    """Return properties that move nothing on the page."""
    return {"box-shadow": f"inset 0 0 0 9999px {_css(fill)}", "outline": f"solid {_css(outline)}"}


def _css(color: Color) -> str:
    return f"rgba({color.r}, {color.g}, {color.b}, {color.a})"
