"""What the tokens of one generated sub-flow stand for."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import orjson

BUILT_IN = ("$index", "$zeroBasedIndex", "$oneBasedIndex", "$title", "$url", "$href")
_MISSING = object()


@dataclass(frozen=True, slots=True)
class Tokens:
    """The values for one `element`: an element's attributes, or a member of a script's array."""

    element: Any
    index: int = 0
    title: str = ""
    url: str = ""
    # The element's `href`, made absolute.
    link: str | None = None
    outer: "Tokens | None" = None
    # Attributes have no {{this}}, which is then the outer element's.
    is_data: bool = False
    # Whether {{href}} stands for {{$href}}, as on an assertion's second try.
    resolves_href: bool = False

    def text(self, name: str) -> str:
        """Return what a token stands for, or "" if nothing.

        >>> inner = Tokens({"size": {"EU": 42}}, outer=Tokens({"sku": "a1", "size": "L"}))
        >>> [inner.text(name) for name in ("Size.eu", "size", "../size", "sku", "colour")]
        ['42', '{"EU":42}', 'L', 'a1', '']
        """
        value = _MISSING if name.startswith("../") else self._own(name)
        if value is _MISSING:
            return self.outer.text(name.removeprefix("../")) if self.outer else ""
        if value is None or isinstance(value, str):
            return value or ""
        return orjson.dumps(value).decode()

    def with_resolved_href(self) -> "Tokens":
        outer = self.outer and self.outer.with_resolved_href()
        return replace(self, outer=outer, resolves_href=True)

    def _own(self, name: str) -> Any:
        match name.lower():
            case "$index" | "$zerobasedindex":
                return self.index
            case "$onebasedindex":
                return self.index + 1
            case "$title":
                return self.title
            case "$url":
                return self.url
            case "$href":
                return _MISSING if self.link is None else self.link
            case "href" if self.resolves_href and self.link is not None:
                return self.link
        # An attribute's name may itself hold a dot.
        value = _member(self.element, name)
        if value is not _MISSING:
            return value
        value, path = self.element, name.split(".")
        if self.is_data and path[0].lower() == "this":
            path = path[1:]
        for key in path:
            value = _member(value, key)
        return value


def _member(holder: Any, key: str) -> Any:
    if isinstance(holder, list) and key.isdecimal() and int(key) < len(holder):
        return holder[int(key)]
    if not isinstance(holder, Mapping):
        return _MISSING
    if key in holder:
        return holder[key]
    return next((value for name, value in holder.items() if name.lower() == key.lower()), _MISSING)


def read_elements(text: str) -> Any:
    """Parse JSON from the page, and keep each number as JavaScript spelled it."""
    return json.loads(text, parse_float=orjson.Fragment, parse_int=orjson.Fragment)


def member_text(element: Any, name: str) -> str | None:
    value = _member(element, name)
    return value if isinstance(value, str) else None
