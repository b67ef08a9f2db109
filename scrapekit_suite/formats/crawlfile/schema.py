"""The keys of a crawl file. `reader` checks a file against these classes.

A `list` also takes one value on its own. A class with a `short` field also takes plain text.
"""

from dataclasses import dataclass, field
from typing import Literal, NewType

from scrapekit_suite.core.errors import Position
from scrapekit_suite.formats.crawlfile.syntax import Scalar

# Text that must not be blank, as it was written.
Text = NewType("Text", Scalar)
# Any scalar, null included.
Constant = NewType("Constant", Scalar)
Share = NewType("Share", float)


@dataclass(frozen=True, kw_only=True)
class Keys:
    position: Position


@dataclass(frozen=True, kw_only=True)
class Selector(Keys):
    short: Text | None = None
    from_: Literal["page"] | None = None
    value: Constant | None = None
    css: Text | None = None
    xpath: Text | None = None


@dataclass(frozen=True, kw_only=True)
class Field(Selector):
    each: Selector | None = None
    type: Literal["text", "raw", "html", "url", "exists"] | None = None


@dataclass(frozen=True, kw_only=True)
class Follow(Selector):
    allow: list[Text] = field(default_factory=list)
    deny: list[Text] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Rule(Keys):
    match: Text | None = None
    each: Selector | None = None
    fields: dict[str, Field] = field(default_factory=dict)
    follow: list[Follow] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Expect(Keys):
    min_items: int | None = None
    max_errors: Share | None = None


@dataclass(frozen=True, kw_only=True)
class CrawlFile(Rule):
    start: list[Text] = field(default_factory=list)
    pages: list[Rule] = field(default_factory=list)
    hosts: list[Text] = field(default_factory=list)
    depth: int | None = None
    args: dict[str, Constant] = field(default_factory=dict)
    encoding: Text | None = None
    expect: Expect | None = None
