"""What a selector knows when it is compiled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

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
    secrets: dict[str, str] = field(default_factory=dict)
    selectors: dict[str, None] = field(default_factory=dict)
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

    def row(self, kind: Kind) -> "Place":
        return replace(self, in_row=True, kind=kind)

    def after(self, *fields: str) -> "Place":
        return replace(self, names=self.names.union(fields))

    def at(self, name: str) -> "Place":
        return replace(self, label=f"{self.label}.{name}" if self.label else name)
