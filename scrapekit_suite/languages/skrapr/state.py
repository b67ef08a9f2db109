"""What one run remembers."""

import asyncio
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from scrapekit_suite.core.flow import Run
from scrapekit_suite.core.model import KeyedItem
from scrapekit_suite.core.urls import WEB_SCHEMES
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.skrapr.program import SkraprProgram, SkraprRule
from scrapekit_suite.languages.skrapr.specs import TaskSpec
from scrapekit_suite.languages.skrapr.urls import UrlFilters, page_of

KEY = "_id"
_TARGET_STEP = "target"


@dataclass(slots=True)
class Deliveries:
    """Which tasks of a unit have delivered, kept across its attempts and its parents'."""

    specs: set[TaskSpec] = field(default_factory=set)
    sub_flows: dict[Any, "Deliveries"] = field(default_factory=dict)


class State:
    """What a run has delivered, visited and fired. A job saves each change as a fact."""

    def __init__(self, program: SkraprProgram, run: Run) -> None:
        self.program = program
        self.run = run
        self.is_shutting_down = False
        # Held by a sub-flow that may change what the session shares, or that sets the pace.
        self.turn = asyncio.Lock()
        # Each collecting task of a rule, with a page on which it has run to its end.
        self._collected: set[tuple[str, str]] = set()
        self._filters = UrlFilters(program.include_filter, program.exclude_filter)
        self._items_left = program.max_results
        self._keys: set[str] = set()
        self._known_pages: set[str] = set()
        self._fired: set[tuple[int, str]] = set()
        self._firings: Counter[int] = Counter()
        self._page_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def is_full(self) -> bool:
        return self._items_left == 0

    def deliver(self, item: dict[str, Any], url: str) -> None:
        if self.is_full:
            return
        key = _key_of(item)
        if key.strip():
            if key in self._keys:
                self.run.skip(f"an item with this {KEY} was already delivered", url)
                return
            item = KeyedItem(item, (KEY,))
        self.run.deliver(item)
        self._change("delivered", key.strip() and key)
        if self.is_full:
            self.run.stop()

    def allows(self, url: str) -> bool:
        allowed = self._filters.allow(url)
        if not allowed:
            self.run.skip("dropped by includeFilter or excludeFilter", url)
        return allowed

    def add_target(self, url: str, user_agent: str | None, *, filtered: bool = True) -> None:
        if not url.startswith(WEB_SCHEMES) or page_of(url) in self._known_pages:
            return
        if self.is_shutting_down:
            self.run.skip("shutdown cannot add targets", url)
        elif not filtered or self.allows(url):
            self.know(url)
            headers = {"User-Agent": user_agent} if user_agent else {}
            self.run.queue(Visit(url, _TARGET_STEP, headers=headers))

    def know(self, url: str) -> None:
        """Remember that a page is queued, or has had rules applied to it."""
        page = page_of(url)
        if page not in self._known_pages:
            self._change("known", page)

    def has_collected(self, spec: TaskSpec, page: str) -> bool:
        return (spec.place, page) in self._collected

    def note_collected(self, spec: TaskSpec, page: str) -> None:
        self._change("collected", spec.place, page)

    def claim(self, index: int, rule: SkraprRule, url: str, page_number: int = 1) -> bool:
        """Take one of a rule's firings for this page. Nothing waits here, so `max` is exact."""
        firing = index, page_of(url) + (f" {page_number}" if page_number > 1 else "")
        if firing in self._fired or (rule.max is not None and self._firings[index] >= rule.max):
            return False
        self._change("fired", *firing)
        return True

    def _change(self, *fact: Any) -> None:
        self.run.remember(*fact)
        self.apply(fact)

    def apply(self, fact: Sequence[Any]) -> None:
        """Take in one fact, whether it is new or restored from a job."""
        match fact:
            case ["known", page]:
                self._known_pages.add(page)
            case ["collected", place, page]:
                self._collected.add((place, page))
            case ["fired", index, page]:
                self._fired.add((index, page))
                self._firings[index] += 1
            case ["delivered", key]:
                self._keys.add(key)
                self._items_left = self._items_left and self._items_left - 1

    def lock_of(self, page: str) -> asyncio.Lock:
        """The lock that makes two tabs on one page collect there in turn, as one tab would."""
        return self._page_locks.setdefault(page, asyncio.Lock())


def _key_of(item: dict[str, Any]) -> str:
    key = item.get(KEY)
    if key is None or isinstance(key, str):
        return key or ""
    return json.dumps(key, ensure_ascii=False, separators=(",", ":"), default=str)
