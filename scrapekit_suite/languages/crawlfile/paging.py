"""`next`: the request for the next page of a list."""

import hashlib
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.noise import SESSION_PARAMETER
from scrapekit_suite.core.notes import Failed, Lost
from scrapekit_suite.core.seen import request_key
from scrapekit_suite.core.urls import origin_of
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.buttons import first_submission
from scrapekit_suite.languages.crawlfile.counters import Counter
from scrapekit_suite.languages.crawlfile.link_header import is_link_header, links_by_relation
from scrapekit_suite.languages.crawlfile.links import first_link
from scrapekit_suite.languages.crawlfile.matches import Json, Match, text_of
from scrapekit_suite.languages.crawlfile.parameters import (
    get_parameter,
    with_parameter,
    with_parameters,
)
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.queries import Select
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.selectors import (
    compile_selector,
    has_link,
    has_steps,
    is_there,
)

# In a visit's values: how many pages come after it by `last`, and what `param: "*"` has replaced.
PAGES_LEFT, _REPLACED = "left", "replaced"
_REQUESTS_KEPT = 1000
# The lane of a request that may be just like the one before it, and is told apart by its number.
_TURN = "turn "


def digest(value: object) -> str:
    """Return a short name for a value, which is the same in every process."""
    return hashlib.blake2b(ascii(value).encode(), digest_size=8).hexdigest()


def page_number(visit: Visit) -> int:
    return int(visit.values.get("page", 1))


def turns_the_page(visit: Visit) -> bool:
    """Whether the site may keep the list's place itself, so that only new rows show progress."""
    return visit.lane.startswith(_TURN)


@dataclass(frozen=True, slots=True)
class Paging:
    """Finds the next page: by a link or a button, a cursor (`select` and `param`) or a counter."""

    select: Select | None
    param: str | None
    step: int
    max_pages: int | None
    condition: Select | None
    last: Select | None

    @classmethod
    def compile(cls, keys: schema.Next, place: Place) -> "Paging":
        place = place.at("next")
        select = None
        if has_steps(keys):
            select = compile_selector(keys, place, text_of if keys.param else has_link).select
        _check(keys, place)
        condition = keys.while_ and compile_selector(keys.while_, place.at("while"), is_there)
        last = keys.last and compile_selector(keys.last, place.at("last"), has_link)
        return cls(
            select,
            keys.param.text if keys.param else None,
            keys.step or 1,
            keys.max,
            condition.select if condition else None,
            last.select if last else None,
        )

    @property
    def is_counter(self) -> bool:
        return self.select is None

    @property
    def continues_rows(self) -> bool:
        """Whether the next page may hold the same rows with more of their data, as in MediaWiki."""
        return bool(self.param and self.param.endswith("*"))

    @property
    def counter(self) -> Counter | None:
        return Counter(self.param, self.step) if self.param and self.is_counter else None

    def after(self, reading: Reading, step: str) -> Visit | None:
        """Return the visit of the next page, if there is one."""
        now = reading.page.visit
        # Read even on the last page allowed, so that the report knows that the selector works.
        request = self._request(reading)
        if self.condition and not _holds(self.condition(reading.root, reading)):
            return None
        if request is None or page_number(now) == self.max_pages:
            return None
        values = {**now.values, **request.values, "page": page_number(now) + 1}
        # Where the site keeps the list's place, its session id tells two lists apart.
        values.pop(SESSION_PARAMETER, None)
        if not now.once:
            # A detail's pages are not in the run's duplicate filter, so its record keeps its own.
            read = [*now.values.get("read", ()), _key(now), _key(_as_redirected(reading))]
            values["read"] = list(dict.fromkeys(read))[-_REQUESTS_KEPT:]
            if _key(request) in values["read"] and not turns_the_page(request):
                return None
        # What told whether this page has changed says nothing of the next.
        # A detail's pages are reused together, since rows move from one of them to the next.
        stamp = "" if now.once else now.stamp
        request = request._replace(step=step, depth=now.depth, once=now.once)
        return request._replace(values=values, stamp=stamp)

    def _request(self, reading: Reading) -> Visit | None:
        if self.counter:
            return self._by_counter(self.counter, reading)
        now = reading.page.visit
        matches = self.select(reading.root, reading) if self.select else []
        if self.param is None:
            return _by_link(matches, reading)
        request = _by_cursor(self.param, _value_of(matches), reading)
        if request is None:
            return None
        return request._replace(lane=_turn_after(now) if _key(request) == _key(now) else "")

    def _by_counter(self, counter: Counter, reading: Reading) -> Visit | None:
        now = reading.page.visit
        shown = self.last(reading.root, reading) if self.last else []
        for asked in (now, _as_redirected(reading)):
            number, request = counter.value_in(asked), counter.raised(asked)
            if number is None or request is None:
                continue
            left = counter.pages_left(shown, number, page_number(now))
            # A pager often has no link to the last page on the last page itself.
            left = now.values.get(PAGES_LEFT) if left is None else left
            values = {} if left is None else {PAGES_LEFT: left - 1}
            return None if left == 0 else request._replace(values=values, lane="")
        if now.url:
            reading.extras.append(Failed(f"'next' needs a number in the parameter {self.param}"))
        return None


def _check(keys: schema.Next, place: Place) -> None:
    add, has_selector = place.problems.add, has_steps(keys)
    if not (has_selector or keys.param) and (keys.step or keys.max or keys.while_ or keys.last):
        add(keys.position, "'next' needs a selector or 'param'", "add one")
    if has_selector and keys.step is not None:
        hint = "a counter has only 'param' and 'step'; put a selector under 'while'"
        add(keys.position, "both a selector and 'step'", hint)
    if has_selector and keys.last:
        add(keys.last.position, "'last' is for a counter", "write {param: page, last: ...}")
    if keys.param and keys.param.text.endswith("*") and not has_selector:
        hint = "add the selector of the object, such as 'json: continue'"
        add(keys.param.position, "'*' needs an object to take the parameters from", hint)
    if 0 in (keys.step, keys.max):
        add(keys.position, "'step' and 'max' cannot be 0", "write 1 or more")


def _by_link(matches: list[Match], reading: Reading) -> Visit | None:
    now = reading.page.visit
    if matches and is_link_header(matches[0]):
        matches = [links_by_relation(str(matches[0])).get("next", "")]
    url = first_link(matches, reading)
    request = Visit(url) if url else first_submission(matches, reading)
    if request is None:
        return None
    same_origin = bool(now.url) and origin_of(request.url) == origin_of(now.url)
    renewed = {"content-type", *map(str.lower, request.headers)}
    own = now.headers.items() if same_origin else ()
    headers = {name: value for name, value in own if name.lower() not in renewed}
    lane = _turn_after(now) if request.method == "POST" else ""
    return request._replace(headers={**headers, **request.headers}, lane=lane)


def _by_cursor(param: str, cursor: Any, reading: Reading) -> Visit | None:
    now = reading.page.visit
    if cursor is None or cursor is False:
        return None
    if not param.endswith("*"):
        return with_parameter(now, param, cursor)
    if not isinstance(cursor, dict):
        if cursor != []:  # which is how PHP writes an empty object
            reading.extras.append(Lost("'next' needs an object to take the parameters from"))
        return None
    given = {param[:-1] + name: value for name, value in cursor.items() if value is not None}
    # Each object continues the first request, so what the one before it set is undone.
    before = now.values.get(_REPLACED, {})
    replaced = {name: before.get(name, get_parameter(now, name)) for name in given}
    request = with_parameters(now, before | given)
    return request._replace(values={_REPLACED: replaced}) if given else None


def _turn_after(visit: Visit) -> str:
    return f"{_TURN}{page_number(visit) + 1}"


def _as_redirected(reading: Reading) -> Visit:
    return reading.page.visit._replace(url=reading.page.url or "")


def _key(visit: Visit) -> str:
    return digest(request_key(visit.url, visit.method, visit.body))


def _value_of(matches: list[Match]) -> Any:
    if not matches or not text_of(matches[0]):
        return None
    return matches[0].value if isinstance(matches[0], Json) else text_of(matches[0])


def _holds(matches: list[Match]) -> bool:
    """An element holds by being there, even if it has no text."""
    if not matches:
        return False
    first = matches[0]
    if isinstance(first, Json) and not isinstance(first.value, str):
        return bool(first.value)
    return not isinstance(first, Json | str) or text_of(first).lower() not in ("", "false")
