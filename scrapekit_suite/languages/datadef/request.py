"""Building a request from variables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.languages.datadef.dates import in_utc
from scrapekit_suite.languages.datadef.hooks import FIRST_HOOK, Hook, wants_variables
from scrapekit_suite.languages.datadef.keywords import KeywordPlace, Keywords, is_comment
from scrapekit_suite.languages.datadef.scalars import FAILURES, fresh, is_integer, to_int

Variables = Mapping[str, Any]
Build = Callable[[Variables, date], Any]

# The ids of the built-in URL functions.
VARIABLE, ITEM_RANGE, DAY, DAY_RANGE = 0, 4, 11, 14


class Request(NamedTuple):
    """What a definition asks for. Nothing in it is percent-encoded."""

    url: str
    encoding: str
    headers: dict[str, Any]
    data: dict[str, Any]
    is_json: bool


@dataclass(frozen=True, slots=True)
class RequestPart:
    """One piece of a request: a part of its URL, a header, or a query parameter."""

    place: KeywordPlace
    build: Build
    # The function that makes it; None for a literal.
    function: int | None = None
    # The variables that it reads; None for a hook that may read any.
    variables: tuple[str, ...] | None = ()

    def value(self, variables: Variables, today: date) -> Any:
        """Build the piece, or raise `DefinitionError`."""
        try:
            value = self.build(variables, today)
        except DefinitionError:
            raise
        except Exception as error:
            message = f"URL function {self.function} failed: {type(error).__name__}: {error}"
            raise no_request(self.place, message, "check the variables that it reads") from error
        if value is None:
            message = f"URL function {self.function} gave nothing, so there is no request"
            raise no_request(self.place, message, "have its hook return text")
        return value


def no_request(place: KeywordPlace, message: str, hint: str) -> DefinitionError:
    return DefinitionError.at(place.position, message, hint)


def whole_number(value: Any) -> int | None:
    """Read a variable as a whole number, or return None. A command line gives it as text."""
    try:
        return to_int(value) if isinstance(value, str) or is_integer(value) else None
    except FAILURES:
        return None


class RequestParts:
    """The keywords `url`, `url-header`, `accept-header` and `url-data`, compiled."""

    def __init__(self, top: Keywords, zone: tzinfo, hooks: Mapping[int, Hook]) -> None:
        self._top, self._zone, self._hooks = top, zone, hooks
        self.place = top / "url"
        url = top.get("url", (str, list))
        entries = top.entries("url") if isinstance(url, list) else []
        if isinstance(url, str):
            entries = [(url, self.place)]
        url_parts = (self._part(entry, place) for entry, place in entries)
        self.url = [part for part in url_parts if part]
        self.data = dict(self._named("url-data"))
        self.headers = dict(self._named("url-header"))
        if top.data.get("accept-header") in (None, ""):
            top.accept("accept-header")
        elif top.get("url-header", dict) is None:
            accept = top.get("accept-header", str)
            if accept:
                self.headers["Accept"] = RequestPart(top / "accept-header", lambda *_: accept)
        self.parts = [*self.url, *self.data.values(), *self.headers.values()]

    def check_has_url(self) -> None:
        if not self.url:
            hint = "add one, or pass -a url=https://example.com/"
            raise no_request(self.place, "this data_def has no 'url'", hint)

    def _named(self, keyword: str) -> Iterator[tuple[str, RequestPart]]:
        parts = self._top.within(keyword)
        for name, entry in parts.data.items():
            part = None if is_comment(name) else self._part(entry, parts / name)
            if part:
                yield name, part

    def _part(self, entry: Any, place: KeywordPlace) -> RequestPart | None:
        if isinstance(entry, str):
            return RequestPart(place, lambda *_: entry)
        call = [entry] if is_integer(entry) else entry
        if not isinstance(call, list):
            hint = 'write text, a function id or ["variable"]'
            place.warn("this part of the request is dropped", hint)
            return None
        function, *arguments = call if call and is_integer(call[0]) else (VARIABLE, *call)
        if function >= FIRST_HOOK:
            return self._hooked(function, arguments, place)
        if function == VARIABLE:
            (name,) = _names(arguments, place, "url-var")
            return RequestPart(place, _variable(name, place), VARIABLE, (name,))
        if function == ITEM_RANGE:
            return RequestPart(place, self._item_range(), ITEM_RANGE, ("count", "cnt-offset"))
        if function in (DAY, DAY_RANGE):
            defaults = ("offset",) if function == DAY else ("start", "end")
            names = _names(arguments, place, *defaults)
            return RequestPart(place, self._days(names, place), function, names)
        hint = f'a number here is a function id: 0, 4, 11 or 14; for the number write "{function}"'
        place.warn(f"there is no URL function {function}, so this part is dropped", hint)
        return None

    def _hooked(self, function: int, arguments: list[Any], place: KeywordPlace) -> RequestPart:
        hook = self._hooks.get(function)
        if hook is None:
            message = f"URL function {function} has no hook, so there is no request"
            hint = "register one in SCRAPEKIT_URL_FUNCTIONS or Engine(url_functions=...)"
            place.warn(message, hint)

            def refuse(*_: object) -> None:
                raise no_request(place, message, hint)

            return RequestPart(place, refuse, function)
        if not wants_variables(hook):
            return RequestPart(place, lambda *_: hook(function, fresh(arguments)), function)
        return RequestPart(
            place,
            lambda variables, _: hook(function, fresh(arguments), variables=dict(variables)),
            function,
            None,
        )

    def _item_range(self) -> Build:
        default = self._top.get("default-item-count", int, 0)
        between = self._top.get("item-range-splitter", str, "-")

        def build(variables: Variables, _: date) -> str:
            count = whole_number(variables.get("count"))
            count = default if count is None else count
            skipped = (whole_number(variables.get("cnt-offset")) or 0) * count
            return f"{skipped + 1}{between}{skipped + count}"

        return build

    def _days(self, names: tuple[str, ...], place: KeywordPlace) -> Build:
        write = self._day_writer(place)
        between = self._top.get("date-range-splitter", str, "~") if len(names) > 1 else ""

        def build(variables: Variables, today: date) -> Any:
            days = [write(whole_number(variables.get(name)) or 0, today) for name in names]
            return days[0] if len(days) == 1 else between.join(map(str, days))

        return build

    def _day_writer(self, place: KeywordPlace) -> Callable[[int, date], Any]:
        top, zone = self._top, self._zone
        kind = top.get("url-date-type", int, 0)
        if kind == 1:
            factor = top.get("url-date-multiplier", int, 1)
            return lambda offset, today: _midnight(today + timedelta(offset), zone) * factor
        if kind == 2:
            return _weekday_writer(top, place)
        if kind:
            (top / "url-date-type").warn(f"'url-date-type' cannot be {kind}", "use 0, 1 or 2")
        layout = top.get("url-date-format", str)
        if layout:
            return lambda offset, today: (today + timedelta(offset)).strftime(layout)
        return lambda offset, _: str(offset)


def _names(arguments: list[Any], place: KeywordPlace, *defaults: str) -> tuple[str, ...]:
    """Return the names of the variables that a URL function reads."""
    if len(arguments) > len(defaults) or not all(isinstance(name, str) for name in arguments):
        hint = f"it takes the names of variables, by default {' and '.join(map(repr, defaults))}"
        place.warn("an argument of this URL function is ignored", hint)
    given = [*arguments, *defaults[len(arguments) :]]
    return tuple(
        name if isinstance(name, str) else default
        for name, default in zip(given, defaults, strict=False)
    )


def _variable(name: str, place: KeywordPlace) -> Build:
    def build(variables: Variables, _: date) -> str:
        value = variables.get(name)
        if value is None:
            hint = f"pass -a {name}=VALUE"
            raise no_request(place, f"the request needs the variable {name!r}", hint)
        entries = value.values() if isinstance(value, Mapping) else value
        is_many = isinstance(value, (Mapping, list, tuple))
        return ",".join(map(str, entries)) if is_many else str(value)

    return build


def _midnight(day: date, zone: tzinfo) -> int:
    return int(in_utc(datetime.combine(day, time()), zone).timestamp())


def _weekday_writer(top: Keywords, place: KeywordPlace) -> Callable[[int, date], str]:
    by_offset = {
        days: name for name, days in reversed(top.offsets("url-relative-weekdays").items())
    }
    names = top.names("url-weekdays", 7)
    if len(names) != 7:
        place.warn("weekdays are written as numbers", "add 'url-weekdays', from Monday")
        names = range(7)
    return lambda offset, today: by_offset.get(offset, str(names[(today.weekday() + offset) % 7]))
