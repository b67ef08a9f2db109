"""Where a value stands on a page, and what a selector finds there."""

from functools import lru_cache
from typing import NamedTuple

from scrapekit_suite.core.html import Element, Node, Text
from scrapekit_suite.drafting.elements import own_texts, upward
from scrapekit_suite.languages.crawlfile import markup
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.matches import Match, Query, text_of

TEXT = "::text"


class Spot(NamedTuple):
    """An element, or the part of it that `ending` selects: `::text` or `::attr(name)`."""

    element: Element
    ending: str = ""
    # With `::text`: which of the element's own text nodes, from 0.
    number: int = 0
    # Whether the value is the element's address, and not its text.
    is_link: bool = False

    @classmethod
    def of_text(cls, text: Text) -> "Spot":
        assert isinstance(text.parent, Element)
        return cls(text.parent, TEXT, own_texts(text.parent).index(text))

    @classmethod
    def of_attribute(cls, element: Element, name: str, is_link: bool = False) -> "Spot":
        return cls(element, f"::attr({name})", is_link=is_link)

    @property
    def attribute(self) -> str | None:
        return self.ending[len("::attr(") : -1] if self.ending.startswith("::attr(") else None

    @property
    def node(self) -> Node:
        return own_texts(self.element)[self.number] if self.ending == TEXT else self.element

    @property
    def value(self) -> str:
        if self.attribute:
            return self.read(self.element.attr(self.attribute) or "")
        return self.read(self.node.text if self.ending == TEXT else self.element)

    def read(self, match: Match) -> str:
        """The value that a match gives, when it is read as this spot is."""
        return (link_in(match) or "").strip() if self.is_link else text_of(match)

    def with_wrappers(self, scope: Node) -> list["Spot"]:
        """This spot, and the elements around it that hold nothing else."""
        spots = [self]
        if not self.ending and not self.is_link:
            value = self.value
            for outer in upward(self.element, scope)[1:4]:
                if outer == scope or text_of(outer) != value:
                    break
                spots.append(Spot(outer))
        return spots


def select(selector: str, scope: Node) -> list[Match]:
    """The matches of CSS or XPath, as a crawl file finds them. A bad selector has none."""
    query = _compiled(selector)
    return query(scope) if query else []


def select_elements(selector: str, scope: Node) -> list[Element]:
    return [match for match in select(selector, scope) if isinstance(match, Element)]


def first_value(selector: str, scope: Node, like: Spot) -> str:
    matches = select(selector, scope)
    return like.read(matches[0]) if matches else ""


@lru_cache(maxsize=4096)
def _compiled(selector: str) -> Query | None:
    try:
        return markup.xpath(selector) if markup.is_xpath(selector) else markup.css(selector)
    except ValueError:
        return None
