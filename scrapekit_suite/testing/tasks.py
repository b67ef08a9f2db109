"""The crawls that a worker is asked to run for a test, and what they give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapekit_suite.browser.test_hooks import Clock
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import Visit


class RobotsResponse(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes
    expires: float


@dataclass(frozen=True)
class FetchTask:
    """Downloads pages as the definition in `file` would."""

    file: str | Source | None
    args: Mapping[str, Any]
    settings: Mapping[str, Any]
    visits: Sequence[Visit]
    # The robots.txt files that earlier tasks have fetched, by URL. This task adds its own.
    robots: dict[str, RobotsResponse] | None = None


@dataclass(frozen=True)
class FlowReplayTask:
    """Runs a definition that drives a browser: on the site, or else on `har`."""

    file: str | Source
    args: Mapping[str, Any]
    settings: Mapping[str, Any]
    visit: Visit
    # For a crawl file, whose own page is already there.
    download: Download | None = None
    har: bytes | None = None
    clock: Clock | None = None
    stand_ins: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class FlowResult:
    found: list[Any]
    # What the browser was sent, secrets and all, and the cookies that it had in the end.
    har: dict[str, Any]
    cookies: list[str]
