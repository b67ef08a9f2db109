"""What every language compiles to."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, runtime_checkable

from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.core.expect import Expect, SelectorLabel, Watch
from scrapekit_suite.core.flow import FlowPlan, is_scripted
from scrapekit_suite.core.notes import Failed as Failed
from scrapekit_suite.core.notes import Note as Note
from scrapekit_suite.core.notes import Skipped as Skipped
from scrapekit_suite.core.page import Download, Page
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.visit import Visit

Item = dict[str, Any]


class KeyedItem(dict[str, Any]):
    """A dict that also tells pipelines its kind, and which of its fields identify it."""

    __slots__ = ("key", "kind", "rule", "unfetched")

    def __init__(
        self,
        fields: Mapping[str, Any],
        key: tuple[str, ...],
        kind: str | None = None,
        rule: str = "",
        unfetched: tuple[str, ...] = (),
    ) -> None:
        super().__init__(fields)
        self.key, self.kind, self.rule = key, kind, rule
        # Fields that are empty only because their page could not be fetched.
        self.unfetched = unfetched

    def identity(self) -> tuple[str, ...]:
        """A run gives only the first of the items that share one. Empty if there is no key."""
        return (self.rule, *(repr(self.get(name)) for name in self.key)) if self.key else ()


@dataclass(frozen=True, slots=True)
class Shape:
    """What a definition says about the items of one rule, before there are any."""

    key: tuple[str, ...] = ()
    kind: str | None = None
    rule: str = ""
    # In order, each with its type if that is declared. Dates travel in items as ISO 8601 text.
    columns: Mapping[str, type | None] = field(default_factory=dict)
    # Whether an item may have other fields too.
    is_open: bool = True


Found = Item | Visit | Note


class Extractor(Protocol):
    """Synchronous, with no I/O and no state kept between pages."""

    def extract(self, page: Page) -> Iterable[Found]:
        """Raise `ExtractionError` for a page that cannot be read."""


@runtime_checkable
class Rescuer(Protocol):
    """An extractor that has something to give even when its page cannot be had."""

    def expects(self, visit: Visit, status: int) -> bool:
        """Whether this error status is normal, as a 404 is after the last page."""

    def rescue(self, visit: Visit) -> Iterable[Found]: ...


@runtime_checkable
class Gatherer(Protocol):
    """A rescuer whose item waits for several pages, so it may have others still to ask for."""

    def go_on_without(self, visit: Visit, status: int) -> Iterable[Found]:
        """As `rescue`, for a response that gave no page. It may give visits too."""


@runtime_checkable
class ListReader(Protocol):
    """An extractor that knows which of its pages stand for many others."""

    def stands_for_many(self, visit: Visit, status: int | None) -> bool:
        """Whether losing this page, with this error status if it had one, fails the run."""


class Forecast(NamedTuple):
    """The visits that will follow one of a list, unless the list ends first."""

    visits: Iterator[Visit]
    # Whether the site has said that they are there.
    is_sure: bool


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


class PartNeededError(Exception):
    """A step cannot wait for a browser. Fill `Page.parts` for it, and call it again."""

    def __init__(self, part: "Definition", page: Page) -> None:
        super().__init__(part.name)
        self.part, self.page = part, page


@dataclass(frozen=True)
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
    # The default `Accept` header, for a definition that reads no HTML.
    accept: str | None = None
    # Scrapy settings, which beat the project's. Never take their names freely from a file: many
    # settings name code to import.
    settings: Mapping[str, Any] = field(default_factory=dict)
    saver: Saver | None = None
    # The first visit of logging in. Each of its steps gives the next visit, until one gives none.
    login: Visit | None = None
    # Whether the last of them gives a token, for which `TOKEN_MARK` stands in its requests.
    has_token: bool = False
    # Drives a browser through the whole run, in place of `steps`.
    flow: FlowPlan | None = None
    # How to render a visit's page, or None to download it as it is.
    rendering: Callable[[Visit], Rendering | None] | None = None
    # For a page of a list that goes by a counter. None if the definition has no such list.
    forecast: Callable[[Visit], Forecast | None] | None = None
    # Whether an XLSX response is a page to it.
    reads_workbooks: bool = False
    # The files in other languages that it hands pages to.
    parts: tuple["Definition", ...] = ()
    # Each start URL is a fetch of its own. It has its own cookies, and its response is read, with
    # `Page.exchange`, whatever its type and even if another URL led to the same page.
    separate_starts: bool = False
    secrets: Secrets = field(default_factory=Secrets)
    # Every selector, and those that must match somewhere. `Coverage` notes name them by `str`.
    selectors: tuple[SelectorLabel, ...] = ()
    watches: tuple[Watch, ...] = ()
    # Whether an item holds all of its fields, so that a field it lacks is another kind of item's.
    declares_fields: bool = False
    shapes: tuple[Shape, ...] = ()
    expect: Expect = field(default_factory=Expect)
    warnings: tuple[Problem, ...] = ()
    # Whether reading a page calls functions that the user has added to its language.
    calls_own_functions: bool = False
    # If a file lists its start URLs: a digest of its other files, which outlasts edits of the list.
    rules_digest: str = ""
    # Compiles it again in another process. None if it runs a user's code, which may keep state.
    rebuild: Callable[[], "Definition"] | None = None

    @property
    def flows(self) -> list[FlowPlan]:
        return [each.flow for each in (self, *self.parts) if each.flow]

    @cached_property
    def reads_in_browser(self) -> bool:
        is_own = self.flow or any(map(is_scripted, self.steps.values()))
        return bool(is_own) or any(part.reads_in_browser for part in self.parts)

    def starts(self) -> Iterator[Visit]:
        """The first requests, made on demand."""
        if isinstance(self.start, Problem):
            raise DefinitionError(self.start)
        shared = self.requests.headers
        visits = self.start.visits() if self.start else ()
        return (visit._replace(headers={**shared, **visit.headers}) for visit in visits)

    def read(self, page: Page) -> list[Found]:
        """Everything that a page gives, or nothing at all if it fails half way."""
        if self.flow and not self.steps:
            message = "this definition drives a browser, so it cannot read a saved page"
            raise DefinitionError(Problem(Position(self.name), message, "use `scrapekit run`"))
        while True:
            try:
                return list(self.steps[page.visit.step].extract(page))
            except PartNeededError as need:
                page.parts[id(need.part)] = need.part.read(need.page)

    def with_rescues(self, results: Iterable[Found]) -> Iterator[Found]:
        """With no network, rows that wait for another page are given as they stand."""
        for found in results:
            step = self.steps.get(found.step) if isinstance(found, Visit) and found.values else None
            if isinstance(found, Visit) and isinstance(step, Rescuer):
                yield from step.rescue(found)
            else:
                yield found

    def extract(self, page: str | bytes, url: str | None = None) -> list[Item]:
        """The items of one page, with no network. Bytes are decoded as a browser would."""
        saved = (
            Page(page, url) if isinstance(page, str) else Download(page, url, self.encoding).page()
        )
        results = self.with_rescues(self.read(saved))
        items = [found for found in results if not isinstance(found, Visit | Note)]
        first: dict[object, Item] = {}
        for index, item in enumerate(items):
            first.setdefault((isinstance(item, KeyedItem) and item.identity()) or index, item)
        return list(first.values())
