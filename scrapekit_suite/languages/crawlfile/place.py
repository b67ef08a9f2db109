"""What a selector knows when it is compiled."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from scrapekit_suite.core.errors import Position
from scrapekit_suite.core.expect import SelectorLabel, Watch
from scrapekit_suite.core.model import Definition
from scrapekit_suite.languages.common.problems import Problems

# Loads a file in another language: its path, the language, and arguments.
LoadPart = Callable[[str, str, Mapping[str, Any]], Definition]
Kind = Literal["markup", "json", "either"]


@dataclass(slots=True)
class Build:
    """What compiling one crawl file gathers."""

    problems: Problems
    load_part: LoadPart
    args: Mapping[str, Any] = field(default_factory=dict)
    # The columns that start requests carry into the items, each with its type.
    columns: dict[str, type | None] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    # Where `${login.token}` stands.
    token_uses: list[Position] = field(default_factory=list)
    selectors: list[SelectorLabel] = field(default_factory=list)
    watches: list[Watch] = field(default_factory=list)
    # The user's own functions for expressions, and whether the file calls any.
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    calls_own_functions: bool = False
    parts: dict[tuple[str, str], Definition] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Place:
    """Where in the file a selector stands."""

    build: Build
    # The names that placeholders may use here, beside `env`.
    names: frozenset[str]
    # A row that is carried as it stands may bring any name.
    any_name: bool = False
    # How the report names what is read here, such as `variants.size`.
    label: str = ""
    in_row: bool = False
    kind: Kind = "either"
    locale: str | None = None

    @property
    def problems(self) -> Problems:
        return self.build.problems

    @contextmanager
    def watching(self, name: str | None, tries: tuple[str, ...] | None) -> Iterator[None]:
        """Make the first selector that the block compiles one that must match, if `tries` is given.

        `name` is the field that it fills.
        """
        before = len(self.build.selectors)
        yield
        for selector in self.build.selectors[before : before + 1]:
            # A nested record may have no selector of its own, and then this is an inner field's.
            if tries and (name is None or selector.text.startswith(f"{self.at(name).label}:")):
                self.build.watches.append(Watch(selector, name, tries))

    def row(self, kind: Kind) -> "Place":
        return replace(self, in_row=True, kind=kind)

    def after(self, *fields: str) -> "Place":
        return replace(self, names=self.names.union(fields))

    def at(self, name: str) -> "Place":
        return replace(self, label=f"{self.label}.{name}" if self.label else name)
