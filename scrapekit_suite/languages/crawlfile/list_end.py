"""Whether a page of a list leads on, lies past the list's end, or has been lost.

Each page hands the next a few facts about the list so far, in its visit's values.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from scrapekit_suite.core.notes import Lost
from scrapekit_suite.core.urls import path_and_query
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.counters import shows_more_pages
from scrapekit_suite.languages.crawlfile.last_page import says_it_is_last, states_its_length
from scrapekit_suite.languages.crawlfile.list_shape import ListPlace, find_list, shape_of
from scrapekit_suite.languages.crawlfile.matches import Json, Match
from scrapekit_suite.languages.crawlfile.paging import (
    PAGES_LEFT,
    Paging,
    digest,
    page_number,
    turns_the_page,
)
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.wrong_page import (
    BOT_CHECK,
    NOT_FOUND,
    asks_to_log_in,
    is_bot_check,
    is_not_found,
    says_nothing_found,
)

# Where a visit keeps those facts. Any visit that has it is for a page of a list.
LIST = "list"
# A site may answer every number with a row such as "Nothing on page 99".
MAX_EMPTY_PAGES = 10
# Where a list that nothing else bounds is taken for endless, as a calendar is.
MAX_PAGES = 10_000
MAX_PAGES_WITH_NOTHING_NEW = 1000
# New rows push old ones onto the next page, so one page of known keys may be chance.
_MAX_KNOWN_PAGES = 3
_KEYS_KEPT = 500
_SIZES_KEPT = 3
# A first page may have this many pinned rows on top of a page's worth.
_MOST_PINNED = 3
# What sites answer to a page number that is too high.
_PAST_THE_END = (400, 404, 410, 416, 422)
_HOW_TO_MEND = "check the name of 'param', or give 'next' a 'max'"


class Row(NamedTuple):
    """What a list needs to know of one of its rows."""

    match: Match
    # What it held, or its bare text if no field found anything.
    content: object
    is_empty: bool
    # Its key, or the request for its detail if the key is there. None if there is no key.
    identity: object

    def left_out(self) -> "Row":
        """Mark a row that `where` has refused, so that it is new if it later passes."""
        return self if self.identity is None else self._replace(identity=["out", self.identity])


class ListEnd(Enum):
    # The list goes on, if `next` finds a request.
    NONE = auto()
    # The page's rows count, and no page follows.
    LAST = auto()
    # The page only repeats or is blank, and gives nothing.
    PAST = auto()
    # The page repeats the one before and gives nothing. The next shows whether that is the end.
    REPEAT = auto()


class ListPage:
    """One page of a list, among the pages before it."""

    def __init__(self, reading: Reading, paging: Paging, rows: Sequence[Row]) -> None:
        self._reading, self._paging, self._rows = reading, paging, rows
        self._visit = reading.page.visit
        self._before: Mapping[str, Any] = self._visit.values.get(LIST, {})
        self._is_first = page_number(self._visit) == 1
        self._keys = [digest(row.identity)[:8] for row in rows if row.identity is not None]
        self._list = ListPlace() if rows else find_list(reading, self._before.get("shape"))
        held = [row.content for row in rows] or self._list.content
        self._content = digest(sorted(self._keys) if 0 < len(self._keys) == len(rows) else held)
        # Rows that `each` filters out of a JSON list are real, however many pages they fill.
        is_filtered = bool(self._list.size) and isinstance(reading.root, Json)
        self._is_empty = not is_filtered and all(row.is_empty for row in rows)
        self._is_repeat = self._content in (self._before.get("first"), self._before.get("last"))
        known = set(self._before.get("keys", ()))
        self._is_known = bool(self._keys) and known.issuperset(self._keys)

    def loss(self, has_next: bool) -> Lost | None:
        """Return why this is not the page that the list has led to, if it is not."""
        if self._is_after_a_repeat:
            gap = Lost("the list goes on after a page that only repeated the one before it")
            return None if self.ending() is ListEnd.PAST else gap
        if self._is_repeat and self._hides_more_pages():
            return Lost(f"a page that repeats another, though the site has more: {_HOW_TO_MEND}")
        is_over = (ListEnd.PAST, ListEnd.REPEAT)
        is_promised = _is_promised(self._visit, self._paging) and not self._is_page_one_after_zero
        if is_promised and self.ending() in is_over:
            return Lost(self._reason_for_loss(has_next) or "the list ends before its 'last' page")
        if self._is_first:
            return None
        reason = self._reason_for_loss(has_next)
        # A short page may be chance, which is likelier than a link to a page that is not there.
        if self._before.get("is_last") and self._paging.is_counter and reason != BOT_CHECK:
            return None
        if not reason and self._before.get("counts_more") and not (self._rows or self._list.size):
            reason = "an empty page, where the page before counted more"
        return Lost(reason) if reason else None

    def ending(self) -> ListEnd:
        before = self._before
        if self._is_after_a_repeat:
            return ListEnd.NONE if self._has_only_new_rows() else ListEnd.PAST
        if self._is_repeat and self._may_be_a_gap():
            return ListEnd.REPEAT
        if self._is_known and before.get("known_pages", 0) + 1 >= _MAX_KNOWN_PAGES:
            return ListEnd.LAST
        if turns_the_page(self._visit):
            if self._is_repeat and not self._is_empty:
                return ListEnd.PAST
            # A form's button leads on as a link does, but a cursor would stay for ever.
            if self._paging.param and not (self._rows or self._list.size):
                return ListEnd.PAST
        if not self._paging.is_counter:
            if self._links_on_past_the_end():
                return ListEnd.PAST
            is_back_at_the_start = self._is_redirected and self._content == before.get("first")
            return ListEnd.PAST if is_back_at_the_start and not self._is_empty else ListEnd.NONE
        is_over = (
            not (self._rows or self._list.size)
            or self._is_repeat
            or (self._is_empty and before.get("empty_pages", 0) + 1 >= MAX_EMPTY_PAGES)
        )
        if not is_over:
            return ListEnd.NONE
        return ListEnd.LAST if self._is_first else ListEnd.PAST

    def endlessness(self, following: Visit) -> Lost | None:
        """Return why the list is taken for one that never ends, if it is."""
        if self._paging.max_pages or PAGES_LEFT in following.values:
            return None
        is_long = page_number(self._visit) >= MAX_PAGES
        if self._pages_with_nothing_new >= MAX_PAGES_WITH_NOTHING_NEW:
            cause = f"{MAX_PAGES_WITH_NOTHING_NEW:,} pages running had no new row"
        elif is_long and not states_its_length(self._reading, self._before.get("rows", 0)):
            cause = f"it goes on after {MAX_PAGES:,} pages"
        else:
            return None
        return Lost(f"a list that seems endless, as {cause}: give 'next' a 'max' or a 'while'")

    def facts(self) -> dict[str, Any]:
        """Return what the next page is told."""
        before, reading = self._before, self._reading
        if self._is_repeat and self.ending() is ListEnd.REPEAT:
            if self._is_page_one_after_zero:
                return dict(before)
            return {**before, "repeated": self._row_digests()}
        shape = before.get("shape")
        if not shape or not shape.get("had_rows"):
            first = next((row.match for row in self._rows if not row.is_empty), None)
            shape = shape_of(reading, first)
        size = max(len(self._rows), find_list(reading, shape).size)
        seen = before.get("rows", 0) + size
        is_last = says_it_is_last(reading, self._paging, size, seen)
        is_counted = self._paging.is_counter and is_last is False
        if is_last is None and self._is_short(size):
            is_last = True
        sizes = before.get("sizes", [])
        return {
            "first": before.get("first", self._content),
            "last": self._content,
            "keys": list(dict.fromkeys([*before.get("keys", ()), *self._keys]))[-_KEYS_KEPT:],
            "known_pages": (before.get("known_pages", 0) + 1) * self._is_known,
            "empty_pages": (before.get("empty_pages", 0) + 1) * self._is_empty,
            "stale_pages": self._pages_with_nothing_new,
            "rows": seen,
            "sizes": [*sizes, size][-_SIZES_KEPT:] if size else sizes,
            "counts_more": is_counted and states_its_length(reading, seen + 1),
            "is_last": is_last,
            "shape": shape,
        }

    def _may_be_a_gap(self) -> bool:
        """Whether a repeat may come from a cache, and not from a counter that is past the end."""
        is_as_before = self._content == self._before.get("last")
        is_open = not (self._before.get("is_last") or self._is_redirected or self._is_empty)
        return self._paging.is_counter and is_as_before and is_open

    def _hides_more_pages(self) -> bool:
        """Whether the site itself says that a counter's list does not end at this repeat."""
        before, counter = self._before, self._paging.counter
        if not counter or self._is_empty or before.get("is_last") or self._is_page_one_after_zero:
            return False
        is_first_again = before.get("first") == before.get("last")
        return (
            before.get("is_last") is False
            or (is_first_again and states_its_length(self._reading, before.get("rows", 0) + 1))
            or (not self._is_redirected and shows_more_pages(self._reading, counter))
        )

    def _has_only_new_rows(self) -> bool:
        """A last page that is sent again and again may differ in a count of views."""
        is_old = self._is_empty or self._is_repeat or self._is_known
        if is_old or not set(self._row_digests()).isdisjoint(self._before["repeated"]):
            return False
        return not (self._is_redirected or self._reason_for_loss(has_next=False))

    def _row_digests(self) -> list[str]:
        return [digest(row.content)[:8] for row in self._rows[:_KEYS_KEPT] if not row.is_empty]

    @property
    def _is_after_a_repeat(self) -> bool:
        return "repeated" in self._before

    @property
    def _is_page_one_after_zero(self) -> bool:
        """Many sites count from 1, and send their first page for 0 too."""
        counter = self._paging.counter
        is_second = page_number(self._visit) == 2
        return bool(is_second and counter and counter.step == counter.value_in(self._visit) == 1)

    def _is_short(self, size: int) -> bool:
        """Whether this page has fewer rows than a full one, as only the last page would."""
        sizes = self._before.get("sizes")
        if not (sizes and size):
            return False
        may_be_pinned = len(sizes) == 1 and not isinstance(self._reading.root, Json)
        return bool(size < min(sizes) - may_be_pinned * min(_MOST_PINNED, sizes[0] // 4))

    def _links_on_past_the_end(self) -> bool:
        """Whether the site offers a next page even where it says that there are no results.

        A calendar does too, between its events, but its pages are not all of one size.
        """
        sizes = self._before.get("sizes", [])
        is_regular = len(set(sizes[:-1])) <= 1
        has_gone_on = self._before.get("empty_pages", 0) + 1 >= MAX_EMPTY_PAGES
        is_over = len(sizes) > 1 and is_regular and has_gone_on and not self._rows
        return is_over and says_nothing_found(self._reading)

    def _reason_for_loss(self, has_next: bool) -> str | None:
        reading, shape = self._reading, self._before.get("shape", {})
        is_counter = self._paging.is_counter
        if not self._is_empty or self._list.size:
            # With no `each`, the heading of a bot check passes for a record.
            is_whole_page = len(self._rows) == 1 and self._rows[0].match is reading.root
            is_dead_end = is_whole_page and (is_counter or not has_next)
            return BOT_CHECK if is_dead_end and is_bot_check(reading) else None
        if not reading.page.text.strip():
            is_normal = is_counter and reading.page.status != 202
            return None if is_normal else "an empty response in place of the next page"
        if self._list.error:
            return self._list.error
        if isinstance(reading.root, Json) or (has_next and not is_counter):
            return None
        if is_bot_check(reading):
            return BOT_CHECK
        # A link on a full page has promised more.
        is_promised = not (is_counter or self._before.get("is_last"))
        if is_promised and is_not_found(reading):
            return NOT_FOUND
        if says_nothing_found(reading) or not shape.get("had_rows"):
            return None
        if self._is_redirected:
            return "redirected away from the list"
        if is_promised and self._list.lacks_container and asks_to_log_in(reading):
            return "a login in place of the next page"
        # Past its end, a counter may well get a bare page.
        is_alike = self._list.is_alike if self._list.is_alike is not None else is_counter
        return None if is_alike else "a page of another kind than those before it"

    @property
    def _pages_with_nothing_new(self) -> int:
        is_stale = self._is_empty or self._is_repeat or self._is_known
        return int(self._before.get("stale_pages", 0) + 1) if is_stale else 0

    @property
    def _is_redirected(self) -> bool:
        asked = self._visit.url
        return path_and_query(asked) != path_and_query(self._reading.page.url or asked)


def is_past_the_end(visit: Visit, paging: Paging, status: int) -> bool:
    """Whether a response that gave no page is how this list ends."""
    if page_number(visit) == 1 or _is_promised(visit, paging):
        return False
    if "repeated" in visit.values.get(LIST, {}):
        return True
    was_last = visit.values.get(LIST, {}).get("is_last")
    if status == 404 and paging.is_counter:
        return was_last is not False
    return bool(was_last) and (status in _PAST_THE_END or status == 200)


def facts_for_link(visit: Visit) -> dict[str, Any] | Lost:
    """Return what a page is told that `follow` takes for the next, or why it is not asked for."""
    links = visit.values.get(LIST, {}).get("links", 0) + 1
    if links < MAX_PAGES:
        return {"links": links}
    cause = f"it goes on after {MAX_PAGES:,} pages"
    return Lost(f"a list that seems endless, as {cause}: use 'next' with a 'max', or add a 'deny'")


def _is_promised(visit: Visit, paging: Paging) -> bool:
    """Whether `last` has said that this page is there.

    The very last page may go while the list is read, and beside an offset, `last` may count rows.
    """
    return paging.step == 1 and bool(visit.values.get(PAGES_LEFT))
