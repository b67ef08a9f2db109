"""A data_def's requests, as the first visits of a crawl."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import islice
from urllib.parse import quote, urlencode

from scrapekit_suite.core.errors import DefinitionError, Problem
from scrapekit_suite.core.starts import MAX_HOSTS_IN_A_PATTERN, Starts
from scrapekit_suite.core.urls import host_of, web_url
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.datadef.arguments import Arguments
from scrapekit_suite.languages.datadef.data_def import DataDef
from scrapekit_suite.languages.datadef.request import (
    DAY,
    DAY_RANGE,
    VARIABLE,
    RequestPart,
    Variables,
    no_request,
    whole_number,
)
from scrapekit_suite.languages.datadef.status import UrlWarning

_PAST_THE_HOST = re.compile(r"://[^/?#]*[/?#]")
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
# The bits of tvgrabpyAPI's `url-type` that say that a page holds more than one day.
_SEVERAL_DAYS = 12


class Visits:
    """Makes a data_def's first visits. Each carries the day that its page is read on."""

    def __init__(self, data_def: DataDef, arguments: Arguments) -> None:
        self._data_def, self._arguments = data_def, arguments
        self._parts = parts = data_def.request_parts
        self._names = arguments.names_read_by(parts.parts)
        self._offset = _day_variable(data_def)
        # A bad range or day is an error in the arguments, whatever the definition is used for.
        self._first = next(arguments.combinations(self._names))
        self._day(self._first, data_def.today())
        self.fixed_headers = {
            name: _header(name, part, {}, date.min)
            for name, part in parts.headers.items()
            if part.function is None
        }

    def starts(self) -> Starts | Problem:
        """Return the starts, or the problem that keeps even the first request from being made."""
        try:
            self._parts.check_has_url()
            today = self._data_def.today()
            self._visit(self._first, today)
            return Starts(self._visits, self._hosts(today), may_vary=True)
        except DefinitionError as error:
            return error.problems[0]

    def current_date(self, visit: Visit) -> date | None:
        """The day of a one-day page. A page from elsewhere has one if `offset` is one number."""
        if "day" in visit.values:
            return date.fromisoformat(visit.values["day"])
        if self._offset and len(list(islice(self._arguments.values_of(self._offset), 2))) == 1:
            return self._day(self._first, self._data_def.today())
        return None

    def _visits(self) -> Iterator[Visit]:
        """Every request that can be made. If one cannot, `DefinitionError` follows the last."""
        today = self._data_def.today()
        first, lost = None, 0
        for variables in self._arguments.combinations(self._names):
            try:
                yield self._visit(variables, today)
            except DefinitionError as error:
                given = ", ".join(f"{name}={value!r}" for name, value in variables.items())
                problem = error.problems[0]
                problem = replace(problem, message=f"with {given}: {problem.message}")
                self._data_def.warn_of_problems(UrlWarning, [problem])
                first, lost = first or problem, lost + 1
        if first:
            message = f"{lost:,} of the requests could not be made, the first {first.message}"
            raise DefinitionError(replace(first, message=message))

    def _visit(self, variables: Variables, today: date) -> Visit:
        url = "".join(_in_url(part, variables, today) for part in self._parts.url)
        address = url.partition("#")[0]
        data = {name: part.value(variables, today) for name, part in self._parts.data.items()}
        if data:
            if "?" not in address and not address.endswith("&"):
                address += "?"
            elif not address.endswith(("?", "&")):
                address += "&"
            address += urlencode(data, doseq=True, safe=",", errors="replace", quote_via=quote)
        headers = {
            name: _header(name, part, variables, today)
            for name, part in self._parts.headers.items()
            if name not in self.fixed_headers
        }
        values = {"day": self._day(variables, today).isoformat()} if self._offset else {}
        # Requests that differ only in a header are different pages.
        return Visit(self._web_url(address), headers=headers, values=values, once=not headers)

    def _day(self, variables: Variables, today: date) -> date:
        try:
            return today + timedelta(whole_number(variables.get(self._offset or "")) or 0)
        except OverflowError:
            message = f"the variable {self._offset!r} leads to no date"
            raise no_request(self._parts.place, message, "it counts days from today") from None

    def _hosts(self, today: date) -> frozenset[str]:
        """Find every host that is asked. Only variables before the path can change it."""
        origin: list[RequestPart] = []
        text = ""
        for part in self._parts.url:
            if not _PAST_THE_HOST.search(text):
                origin.append(part)
                text += _in_url(part, self._first, today)
        hosts = set()
        combinations = self._arguments.combinations(self._arguments.names_read_by(origin))
        for count, variables in enumerate(combinations):
            if count == MAX_HOSTS_IN_A_PATTERN:
                message = f"the host depends on more than {MAX_HOSTS_IN_A_PATTERN:,} combinations"
                raise no_request(self._parts.place, message, "use smaller ranges")
            url = "".join(_in_url(part, variables, today) for part in origin)
            hosts.add(host_of(self._web_url(url)))
        return frozenset(hosts)

    def _web_url(self, text: str) -> str:
        try:
            return web_url(text)
        except ValueError as error:
            hint = "check 'url' and its variables"
            raise no_request(self._parts.place, str(error), hint) from None


def _day_variable(data_def: DataDef) -> str | None:
    """The variable that picks the day, if each page holds one day."""
    days = {
        part.variables for part in data_def.request_parts.parts if part.function in (DAY, DAY_RANGE)
    }
    kind = whole_number(data_def.keywords.data.get("url-type")) or 0
    names = [name for variables in days for name in variables or ()]
    return names[0] if len(names) == 1 and not kind & _SEVERAL_DAYS else None


def _in_url(part: RequestPart, variables: Variables, today: date) -> str:
    text = str(part.value(variables, today))
    # A variable such as "C#" would end the address there.
    return text.replace("#", "%23") if part.function == VARIABLE else text


def _header(name: str, part: RequestPart, variables: Variables, today: date) -> str:
    value = str(part.value(variables, today))
    if not _HEADER_NAME.fullmatch(name) or _CONTROL.search(value):
        hint = "a header's name is one word, and its value is one line"
        raise no_request(part.place, f"the header {name!r} cannot be sent", hint)
    return value
