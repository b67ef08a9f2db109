"""What Skrapr's tasks and crawl files can do on a page. `Tab.actions` offers them."""

from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

Button = Literal["left", "middle", "right"]


class Target(NamedTuple):
    """An element: the first match in the document, or else in its open shadow roots."""

    css: str
    # Whether to pass over matches that are hidden or disabled, as a person would.
    usable: bool = False


class Actions(Protocol):
    """Input is real browser input. An action that lacks its element raises `NoElementError`."""

    async def wait_for(self, target: Target, seconds: float, option: str | None = None) -> bool:
        """Return whether the element, with this option if one is given, was there in time."""

    async def locate(self, target: Target | None) -> tuple[float, float]:
        """Scroll an element into view and return its centre. With none, return a random point."""

    async def click(
        self, target: Target, *, button: Button = "left", navigates: bool = False
    ) -> None:
        """Click an element's centre. A `usable` one gets its click even if a banner covers it."""

    async def focus(self, target: Target) -> bool:
        """Put the caret after what a field holds. Return whether the element took the focus."""

    async def fill(self, target: Target, text: str) -> None:
        """Replace what a field holds."""

    async def select(self, target: Target, option: str) -> None:
        """Choose the option of a `select` element that has this label or value."""

    async def scroll_to(self, target: Target) -> None:
        """Scroll an element into view, and let the page react."""

    async def scroll_to_end(self, seconds: float) -> bool:
        """Scroll to the end of the page. Return whether it grew within this time."""

    async def scroll_on(self, pane: Target | None) -> bool:
        """Scroll a pane, or the page, by nearly its own height. Return whether it moved."""

    async def content_digest(self) -> str:
        """Return something short that changes whenever the page's text or links do."""

    def watching(self) -> AbstractContextManager[object]:
        """Follow the page's requests, which `settle` needs to know from their start."""

    def failed_request(self) -> str | None:
        """Return why a request for data to the page's own host has failed, since `watching`."""

    async def settle(self, *, timers: bool = True, thorough: bool = False) -> None:
        """Wait, up to a limit, until the page's requests, short timers and changes have ended.

        `thorough` also waits for longer timers. It is for when an action seems to have no effect.
        """
