"""The objects that a page describes in microdata, in the form that JSON-LD would give them.

The HTML parser's own reader ignores `content` outside `meta`, where most shops put their prices.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.languages.crawlfile.jsonld import LinkedData
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.matches import Match, Microdata, text_of
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.templates import select_shown

MAX_DEPTH = 50
# With `itemref`, every object may hold every other one many times over.
MAX_VALUES = 200_000

_LINKS = frozenset("a area link audio embed iframe img source track video".split())
_STATED_IN = {"data": "value", "meter": "value", "time": "datetime", "object": "data"}


def microdata_of(reading: Reading, wanted: str) -> list[Match]:
    """Return what the page is about, of one type."""
    data = reading.once("microdata", lambda: LinkedData(_MicrodataPage(reading).objects()))
    return reading.once(
        ("microdata", wanted), lambda: list(map(Microdata, data.objects_of(wanted)))
    )


class _MicrodataPage:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._values = 0

    def objects(self) -> list[dict[str, Any]]:
        """Return the objects that are not the property of another."""
        scopes = self._select("[itemscope]")
        referred = {name for scope in scopes for name in (scope.attr("itemref") or "").split()}

        def is_property(scope: Element) -> bool:
            # Many sites give `itemprop` to an object that nothing holds.
            holders = (node for node in scope.ancestors if isinstance(node, Element))
            return bool(scope.attr("itemprop")) and (
                scope.attr("id") in referred
                or any("itemscope" in node.attrs or node.attr("id") in referred for node in holders)
            )

        return [self._object(scope, ()) for scope in scopes if not is_property(scope)]

    @cached_property
    def _by_id(self) -> dict[str | None, Element]:
        return {element.attr("id"): element for element in reversed(self._select("[id]"))}

    def _select(self, css: str) -> list[Element]:
        root = self._reading.root
        return select_shown(root, css) if isinstance(root, Node) else []

    def _object(self, scope: Element, holders: tuple[Element, ...]) -> dict[str, Any]:
        values: dict[str, list[Any]] = {"@type": (scope.attr("itemtype") or "").split()}
        holders = (*holders, scope)
        for element in self._properties(scope):
            if element not in holders:
                value = self._value(element, holders)
                for name in (element.attr("itemprop") or "").split():
                    values.setdefault(name, []).append(value)
        return {name: own[0] if len(own) == 1 else own for name, own in values.items() if own}

    def _properties(self, scope: Element) -> Iterator[Element]:
        names = (scope.attr("itemref") or "").split()
        referred = [self._by_id[name] for name in names if name in self._by_id]
        pending: list[Node] = [*scope.children, *referred][::-1]
        seen: set[Element] = set()
        while pending:
            element = pending.pop()
            if not isinstance(element, Element) or element in seen:
                continue
            seen.add(element)
            if element.attr("itemprop"):
                yield element
            if "itemscope" not in element.attrs:
                pending += reversed(element.children)

    def _value(self, element: Element, holders: tuple[Element, ...]) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(holders) > MAX_DEPTH:
            message = f"microdata of more than {MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise ExtractionError(message, self._reading.page.url)
        if "itemscope" in element.attrs:
            return self._object(element, holders)
        stated = element.attr("content") or element.attr(_STATED_IN.get(element.tag, "content"))
        if stated:
            self._reading.stated_texts.add(stated.strip())
            return stated.strip()
        link = link_in(element) if element.tag in _LINKS else None
        if link:
            return self._reading.absolute(link.strip()) or link
        return text_of(element)
