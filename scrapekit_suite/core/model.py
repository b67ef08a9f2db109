"""What every language compiles to."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from scrapekit_suite.core.errors import DefinitionError, Problem
from scrapekit_suite.core.health import Expect
from scrapekit_suite.core.page import Download, Page
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.visit import Visit

Item = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Note:
    """Something for the closing report, which counts equal reasons together."""

    reason: str


class Skipped(Note):
    """Something on a page that was left out on purpose."""


class Failed(Note):
    """The page counts as a failed request, though it may still give items."""


Found = Item | Visit | Note


class Extractor(Protocol):
    """Synchronous, with no I/O and no state kept between pages."""

    def extract(self, page: Page) -> Iterable[Found]:
        """Raise `ExtractionError` for a page that cannot be read."""


@dataclass(frozen=True, slots=True)
class RequestOptions:
    """What a definition adds to its requests, wherever it starts."""

    headers: Mapping[str, str] = field(default_factory=dict)
    # For the hosts of the start URLs only.
    cookies: Mapping[str, str] = field(default_factory=dict)
    proxy: str | None = None


@dataclass(frozen=True, slots=True)
class Saver:
    """A program's own way to store items, and how many calls of it may overlap."""

    save: Callable[[Any], object]
    threads: int = 1


@dataclass(frozen=True, slots=True)
class Definition:
    """A compiled definition. It holds no run state, so any number of crawls can share it."""

    name: str
    steps: Mapping[str, Extractor]
    # A problem here says why there is no start URL. It stops a crawl, but not `extract`.
    start: Starts | Problem | None = None
    # Hosts in scope, beyond those of the start URLs.
    hosts: tuple[str, ...] = ()
    encoding: str | None = None
    requests: RequestOptions = field(default_factory=RequestOptions)
    # Scrapy settings, which beat the project's. Never take their names freely from a file: many
    # settings name code to import.
    settings: Mapping[str, Any] = field(default_factory=dict)
    saver: Saver | None = None
    expect: Expect = field(default_factory=Expect)
    warnings: tuple[Problem, ...] = ()
    # Compiles it again in another process. None if it runs a user's code, which may keep state.
    rebuild: Callable[[], "Definition"] | None = None

    def starts(self) -> Iterator[Visit]:
        """The first requests, made on demand."""
        if isinstance(self.start, Problem):
            raise DefinitionError(self.start)
        shared = self.requests.headers
        visits = self.start.visits() if self.start else ()
        return (visit._replace(headers={**shared, **visit.headers}) for visit in visits)

    def read(self, page: Page) -> list[Found]:
        """Everything that a page gives, or nothing at all if it fails half way."""
        return list(self.steps[page.visit.step].extract(page))

    def extract(self, page: str | bytes, url: str | None = None) -> list[Item]:
        """The items of one page, with no network. Bytes are decoded as a browser would."""
        saved = (
            Page(page, url) if isinstance(page, str) else Download(page, url, self.encoding).page()
        )
        return [found for found in self.read(saved) if not isinstance(found, Visit | Note)]
