"""`value-filters`: the lists that `member-off` tests values against."""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.languages.datadef.keywords import KeywordNote, KeywordPlace, Keywords
from scrapekit_suite.languages.datadef.status import ParseWarning

# In place of a caller's list, it lets every value through.
EVERYTHING = "*"
Additions = Mapping[str, Collection[Any]]


class ValueFilters:
    """The definition's lists, with what the caller adds to them."""

    def __init__(self, top: Keywords, *additions: Additions) -> None:
        own = top.within("value-filters")
        self._lists: dict[str, list[Any]] = {name: [*own.get(name, list, ())] for name in own.data}
        self._open: set[str] = set()
        self.used: set[str] = set()
        for added in additions:
            for name, entries in added.items():
                if entries == EVERYTHING:
                    self._open.add(name)
                self._lists.setdefault(name, []).extend(entries)

    def test(self, name: str, place: KeywordPlace) -> tuple[Callable[[Any], bool], KeywordNote]:
        """Return a function that says if a value passes, and the note for a dropped row."""
        self.used.add(name)
        entries = self._lists.get(name)
        note = place.note(None, f"a row was dropped by the filter {name!r}")
        if not entries:
            state = "does not exist" if entries is None else "is empty"
            hint = f"fill it with -a value-filters.{name}=A,B or open it with the value *"
            hint = suggest(name, self._lists, hint) if entries is None else hint
            place.warn(f"the filter {name!r} {state}, so it drops every row", hint)
            note = place.note(ParseWarning, f"a row was dropped: the filter {name!r} {state}")
        if name in self._open:
            return lambda _: True, note
        scalars = frozenset(entry for entry in entries or () if isinstance(entry, Hashable))
        others = [entry for entry in entries or () if not isinstance(entry, Hashable)]
        return lambda value: value in (scalars if isinstance(value, Hashable) else others), note
