"""What one crawl allows its browser, beyond what Scrapy's middlewares decide."""

from collections.abc import Callable
from dataclasses import dataclass

from scrapekit_suite.core.flow import RefusedError, Render
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.urls import host_of


@dataclass(frozen=True, slots=True)
class Policy:
    """The limits that a definition sets. A hand-written spider has none."""

    scope: Scope | None = None
    health: Health | None = None
    blocked_urls: tuple[str, ...] = ()
    render: Render = "exact"
    # A page that a rendered request was sent to instead of its own is not worth waiting on.
    is_login: Callable[[str], bool] | None = None

    @property
    def is_static(self) -> bool:
        return self.render == "static"

    def blocks(self, url: str) -> bool:
        return any(_holds(url, pattern) for pattern in self.blocked_urls)

    def check(self, url: str) -> None:
        if self.blocks(url):
            raise RefusedError("a blocked URL")
        if self.scope and not self.scope.allows(url):
            raise RefusedError(f"{host_of(url)} is out of scope")

    def count_refusal(self, reason: str, url: str) -> None:
        if self.health:
            self.health.refused.add(reason, url)


def _holds(url: str, pattern: str) -> bool:
    """Match a pattern with stars. As a regex, many stars would take exponential time."""
    offset = 0
    for piece in pattern.split("*"):
        offset = url.find(piece, offset)
        if offset < 0:
            return False
        offset += len(piece)
    return True
