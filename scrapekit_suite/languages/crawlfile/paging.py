"""`next`: the request for the next page of a list."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.notes import Failed
from scrapekit_suite.core.seen import request_key
from scrapekit_suite.core.urls import origin_of
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.links import first_link
from scrapekit_suite.languages.crawlfile.matches import Json, Match, text_of
from scrapekit_suite.languages.crawlfile.parameters import get_parameter, with_parameter
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.queries import Select
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.selectors import (
    compile_selector,
    has_link,
    has_steps,
    is_there,
)


def digest(value: object) -> str:
    """Return a short name for a value, which is the same in every process."""
    return hashlib.blake2b(ascii(value).encode(), digest_size=8).hexdigest()


def page_number(visit: Visit) -> int:
    return int(visit.values.get("page", 1))


@dataclass(frozen=True, slots=True)
class Paging:
    """Finds the next page: by a link, a cursor (`select` and `param`) or a counter (`param`)."""

    select: Select | None
    param: str | None
    step: int
    max_pages: int | None
    condition: Select | None

    @classmethod
    def compile(cls, keys: schema.Next, place: Place) -> "Paging":
        place = place.at("next")
        select = None
        if has_steps(keys):
            select = compile_selector(keys, place, text_of if keys.param else has_link).select
        if not (select or keys.param) and (keys.step or keys.max or keys.while_):
            place.problems.add(keys.position, "'next' needs a selector or 'param'", "add one")
        if select and keys.step is not None:
            hint = "a counter has only 'param' and 'step'; put a selector under 'while'"
            place.problems.add(keys.position, "both a selector and 'step'", hint)
        if 0 in (keys.step, keys.max):
            place.problems.add(keys.position, "'step' and 'max' cannot be 0", "write 1 or more")
        condition = keys.while_ and compile_selector(keys.while_, place.at("while"), is_there)
        return cls(
            select,
            keys.param.text if keys.param else None,
            keys.step or 1,
            keys.max,
            condition.select if condition else None,
        )

    @property
    def is_counter(self) -> bool:
        return self.select is None

    def after(self, reading: Reading, step: str) -> Visit | None:
        """Return the visit of the next page, if there is one."""
        now = reading.page.visit
        # Read even on the last page allowed, so that the report knows that the selector works.
        request = self._request(reading)
        if self.condition and not _holds(self.condition(reading.root, reading)):
            return None
        if request is None or page_number(now) == self.max_pages:
            return None
        values = {**now.values, "page": page_number(now) + 1}
        if not now.once:
            # A detail's pages are not in the run's duplicate filter, so its record keeps its own.
            values["read"] = [*now.values.get("read", ()), _key(now), _key(_as_redirected(reading))]
            if _key(request) in values["read"]:
                return None
        return request._replace(step=step, depth=now.depth, once=now.once, values=values)

    def _request(self, reading: Reading) -> Visit | None:
        now = reading.page.visit
        matches = self.select(reading.root, reading) if self.select else []
        if self.param is None:
            url = first_link(matches, reading)
            if url is None:
                return None
            same_origin = bool(now.url) and origin_of(url) == origin_of(now.url)
            own = now.headers.items() if same_origin else ()
            return Visit(
                url, headers={name: value for name, value in own if name.lower() != "content-type"}
            )
        if self.select:
            cursor = _value_of(matches)
            return (
                None
                if cursor is None or cursor is False
                else with_parameter(now, self.param, cursor)
            )
        for request in (now, _as_redirected(reading)):
            number = get_parameter(request, self.param)
            if type(number) is int:
                return with_parameter(request, self.param, number + self.step)
            if isinstance(number, str) and re.fullmatch("-?[0-9]{1,18}", number):
                raised = str(int(number) + self.step).zfill(len(number) * number.startswith("0"))
                return with_parameter(request, self.param, raised)
        if now.url:
            reading.extras.append(Failed(f"'next' needs a number in the parameter {self.param}"))
        return None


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
