"""What the stages share: a `PathScope` while compiling, and a `PageContext` for each page."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, tzinfo
from typing import Any

from scrapekit_suite.languages.datadef.filters import ValueFilters
from scrapekit_suite.languages.datadef.keywords import KeywordNote, Keywords
from scrapekit_suite.languages.datadef.tree import Dialect, Node


class PageContext:
    """All that changes while a page is read, so that the compiled definition never does."""

    __slots__ = ("memo", "nodes", "notes", "today", "values")

    def __init__(self, today: date) -> None:
        self.today = today
        self.nodes: dict[int, Node] = {}
        self.values: dict[int, Any] = {}
        self.notes: Counter[KeywordNote] = Counter()
        # Searches of long lists of children, which would otherwise repeat for every row.
        self.memo: dict[tuple[object, Node], Any] = {}


Convert = Callable[[Any, PageContext], Any]
Trace = Callable[[str], object]


@dataclass
class PathScope:
    """What is known of a definition while its paths are compiled."""

    dialect: Dialect
    top: Keywords
    zone: tzinfo
    filters: ValueFilters
    trace: Trace | None = None
    # Each is ("node", id) or ("link", id). Only those of the current block are at hand in a run.
    declared: set[tuple[str, int]] = field(default_factory=set)
    at_hand: set[tuple[str, int]] = field(default_factory=set)

    def setting(self, step: Keywords, name: str, kind: type) -> Keywords:
        """The object that gives a setting: the step if it has it, else the top level."""
        return self.top if step.get(name, kind) is None else step
