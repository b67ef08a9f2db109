"""The rows of a page that was clicked, scrolled or captured: each is given once."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from email.utils import formatdate
from functools import cached_property
from typing import Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Element
from scrapekit_suite.core.model import Found, PartNeededError
from scrapekit_suite.core.notes import Lost
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.views import View, unpack_views
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.matches import Json, Match, elements_of, node_of, text_of
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.rules import Level
from scrapekit_suite.languages.crawlfile.wrong_page import BOT_CHECK, notice_in

_TYPES = {False: b"text/html; charset=utf-8", True: b"application/json"}


class _Rows:
    """The rows of one view. Two are the same if they look the same, and give the same record."""

    def __init__(self, view: View, whole: Page, level: Level, args: Mapping[str, Any]) -> None:
        headers = {k: value for k, value in whole.headers.items() if k.lower() != b"content-type"}
        headers[b"Content-Type"] = _TYPES[view.is_json]
        self.page = replace(whole, text=view.text, url=view.url, headers=headers, parts={})
        self._level = level
        self._reading = reading = Reading(self.page, args)
        self._rows = (
            elements_of(level.each(reading.root, reading)) if level.each else [reading.root]
        )
        self._records: dict[int, str] = {}
        # A page that is one record may change in many ways that its fields do not see.
        is_record = level.gives_records and not level.each and not view.is_json
        self._looks = ["" if is_record else _look_of(row) for row in self._rows]

    def __len__(self) -> int:
        return len(self._rows)

    def key(self, index: int) -> int:
        return hash((self._looks[index], self._record(index)))

    @cached_property
    def keys(self) -> list[int]:
        return [self.key(index) for index in range(len(self))]

    def unseen(self, seen: Counter[int]) -> list[int]:
        """Return the places of the new rows. A row that is there twice counts twice."""
        counts: Counter[int] = Counter()
        places = []
        for index, key in enumerate(self.keys):
            counts[key] += 1
            if counts[key] > seen[key]:
                places.append(index)
        return places

    def continues(self, earlier: "_Rows") -> bool:
        """Whether this is the earlier view with rows added, or with some values filled in."""
        if len(self) < len(earlier):
            return False
        places = range(len(earlier))
        if len(self) > len(earlier):
            return all(
                (self._looks[index] and self._looks[index] == earlier._looks[index])
                or self._record(index) == earlier._record(index)
                for index in places
            )
        if self._looks != earlier._looks or not all(self._looks):
            return False
        return any(self._record(index) == earlier._record(index) for index in places)

    def notice(self) -> str | None:
        """Return what the site has sent in place of rows, if that is a bot check or an error."""
        root = self._reading.root
        if self._rows:
            return None
        if isinstance(root, Json) and isinstance(root.value, dict):
            return (
                "an error in JSON" if root.value.get("error") or root.value.get("errors") else None
            )
        return BOT_CHECK if notice_in(self._reading) == BOT_CHECK else None

    def level_for(self, places: Sequence[int]) -> Level:
        """Return the rule as it would be if the view had only these rows."""
        level = replace(self._level, render=None)
        each = level.each
        if each is None:
            return level

        def chosen(root: Match, reading: Reading) -> list[Match]:
            rows = self._rows if reading is self._reading else elements_of(each(root, reading))
            return _as_matches([rows[index] for index in places])

        return replace(level, each=chosen)

    def _record(self, index: int) -> str:
        if index not in self._records:
            # Rows that `where` leaves out must still be told apart.
            level = replace(self.level_for([index]), where=None)
            self._records[index] = repr(level.read(self._reading))
        return self._records[index]


class RowKeeper:
    """See `core.rendering.ViewKeeper`. Of a list that only grows, it keeps the last view alone."""

    def __init__(self, level: Level, args: Mapping[str, Any], visit: Visit) -> None:
        self.views: list[View] = []
        self.notice: str | None = None
        self._level = level
        self._args = args
        # With one date, "2 minutes ago" reads the same in every view.
        self._whole = Page("", headers={b"Date": formatdate(usegmt=True).encode()}, visit=visit)
        self._last: _Rows | None = None
        # The rows of the views before the last.
        self._seen: Counter[int] = Counter()

    def add(self, view: View) -> bool:
        try:
            return self._add(view, _Rows(view, self._whole, self._level, self._args))
        except PartNeededError:
            reason = "a Skrapr or ZScrape step cannot read a clicked, scrolled or captured page"
            raise ExtractionError(reason) from None

    def _add(self, view: View, rows: _Rows) -> bool:
        last, self.notice = self._last, rows.notice()
        if last is not None and rows.continues(last):
            self.views[-1], self._last = view, rows
            return any(rows.key(index) not in self._seen for index in range(len(last), len(rows)))
        if last is not None:
            last_counts = Counter(last.keys)
            known = {key: max(self._seen[key], last_counts[key]) for key in rows.keys}
            if not rows.unseen(Counter(known)):
                return False
            _remember(self._seen, last_counts)
        self.views.append(view)
        self._last = rows
        return len(rows) > 0


def read_views(
    page: Page, level: Level, args: Mapping[str, Any], read: Callable[[Level, Page], list[Found]]
) -> list[Found]:
    """Read each view's new rows with `read`. A page that has no views is read as it is."""
    packed = unpack_views(page.text)
    if packed is None:
        return read(replace(level, render=None), page)
    results: list[Found] = []
    seen: Counter[int] = Counter()
    for number, view in enumerate(packed.views, 1):
        rows = _Rows(view, page, level, args)
        places = rows.unseen(seen) if len(packed.views) > 1 else range(len(rows))
        # A rule with no rows at all has its own things to say.
        if places or (number == len(packed.views) and not seen):
            results += read(rows.level_for(places), rows.page)
        if number < len(packed.views):
            _remember(seen, Counter(rows.keys))
    if packed.error:
        results.append(Lost(packed.error))
    return results


def _remember(seen: Counter[int], counts: Counter[int]) -> None:
    """As `seen |= counts`, which would go through all of `seen` each time."""
    for key, count in counts.items():
        seen[key] = max(seen[key], count)


def _look_of(row: Match) -> str:
    """Return a row's text and links. Its other attributes may change as it is shown."""
    if isinstance(row, Json | str):
        return text_of(row)
    node = node_of(row)
    links = [node, *node.select("[href]")] if isinstance(node, Element) else node.select("[href]")
    return " ".join(filter(None, [text_of(row), *(link.attr("href") for link in links)]))


def _as_matches(rows: list[Match]) -> list[Match]:
    """Undo `elements_of`, so that a row which is an array stays one row."""
    values = [row.value for row in rows if isinstance(row, Json)]
    first = rows[0] if rows else None
    return [type(first)(values)] if isinstance(first, Json) else rows
