"""What a definition asks the browser to do with a page before it is read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from scrapekit_suite.core.views import View

RENDER_SECONDS = 30.0


class PageAction(NamedTuple):
    """One entry of `do`."""

    kind: Literal["click", "fill", "select", "wait"]
    css: str
    # What to fill in, or the option to select. It may be a secret. None if a value is missing.
    text: str | None = ""
    optional: bool = False


class ListAction(NamedTuple):
    """What brings a list's next rows."""

    kind: Literal["click", "scroll"]
    # The button, or the pane. None scrolls the page.
    css: str | None
    max_pages: int | None = None


class ViewKeeper(Protocol):
    """Knows a list's rows, and so which views of one page are worth keeping."""

    @property
    def views(self) -> Sequence[View]: ...

    @property
    def notice(self) -> str | None:
        """What the latest view has in place of rows, such as a bot check. That is no end."""

    def add(self, view: View) -> bool:
        """Return whether the view has a new row. Raise `ExtractionError` if it is unreadable."""


@dataclass(frozen=True, slots=True)
class Rendering:
    """How to render one page. It is made anew for each download, so no queue ever holds it."""

    # CSS that must match after the actions.
    wait: str | None = None
    # The seconds allowed for the load, and for each wait.
    timeout: float = RENDER_SECONDS
    actions: tuple[PageAction, ...] = ()
    # The JSON responses from these URLs are the page's views, in place of its markup.
    capture: re.Pattern[str] | None = None
    next: ListAction | None = None
    # Needed with `capture` or `next`.
    make_keeper: Callable[[], ViewKeeper] | None = None
