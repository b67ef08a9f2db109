"""What a page gave, as it is stored, and back."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from scrapekit_suite.core.model import Found, KeyedItem
from scrapekit_suite.core.notes import (
    Blank,
    Coverage,
    Dropped,
    Fallback,
    Filtered,
    Keyless,
    Note,
    Skipped,
    Unreadable,
)
from scrapekit_suite.core.visit import Visit

# A page with any other note, such as one that says it has failed, is not stored.
_PLAIN_NOTES: dict[str, type[Note]] = {
    kind.__name__: kind for kind in (Skipped, Blank, Dropped, Keyless, Fallback, Filtered)
}
_NO_VISIT = Visit("")


class PageResult(NamedTuple):
    """One page of the last healthy run, and what tells whether it still holds."""

    # The address after redirects.
    url: str
    # When the site last sent the page or said that it was unchanged, in seconds since 1970.
    checked: float
    # The `stamp` that its visit had, if that is enough to go by.
    stamp: str
    # The headers that make a request for it conditional.
    conditions: dict[str, str]
    # Its items, visits and notes, as `packed` gives them.
    parts: list[list[Any]]

    @property
    def is_empty(self) -> bool:
        """Whether nothing was found on the page. A detail still gives its row's item then."""
        has_no_match = any(part[0] == "coverage" and not part[2] for part in self.parts)
        return has_no_match or not any(part[0] in ("item", "keyed", "visit") for part in self.parts)

    def found(self) -> list[Found]:
        return list(map(_unpacked, self.parts))


def packed(results: Iterable[Found]) -> list[list[Any]] | None:
    """Return a page's results as plain values, or None if they could not be made again."""
    parts: list[list[Any]] = []
    for found in results:
        match found:
            case Visit():
                pairs = zip(Visit._fields, found, _NO_VISIT, strict=True)
                parts.append(["visit", {name: own for name, own, usual in pairs if own != usual}])
            case Coverage():
                parts.append(["coverage", found.reason, list(found.matched), dict(found.values)])
            case Unreadable():
                parts.append(["unreadable", found.reason, found.text])
            case Note() if type(found) in _PLAIN_NOTES.values():
                parts.append([type(found).__name__, found.reason])
            case KeyedItem() if not found.unfetched:
                parts.append(["keyed", dict(found), found.key, found.kind, found.rule])
            case _ if type(found) in (dict, list, str, int, float, bool):
                parts.append(["item", found])
            case _:
                return None
    return parts


def _unpacked(part: list[Any]) -> Found:
    match part:
        case ["visit", fields]:
            return Visit(**fields)
        case ["item", item]:
            return item  # type: ignore[no-any-return]
        case ["keyed", fields, key, kind, rule]:
            return KeyedItem(fields, tuple(key), kind, rule)
        case ["coverage", reason, matched, values]:
            return Coverage(reason, frozenset(matched), values)
        case ["unreadable", reason, text]:
            return Unreadable(reason, text)
    return _PLAIN_NOTES[part[0]](part[1])
