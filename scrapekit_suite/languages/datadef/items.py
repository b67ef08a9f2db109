"""The top-level `values`: from a row to an item."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from scrapekit_suite.core.model import Item
from scrapekit_suite.languages.datadef.context import Convert, PageContext
from scrapekit_suite.languages.datadef.extras import compile_extras
from scrapekit_suite.languages.datadef.functions import FUNCTIONS, Call, Function
from scrapekit_suite.languages.datadef.hooks import FIRST_HOOK, Hook
from scrapekit_suite.languages.datadef.keywords import KeywordPlace, Keywords, is_comment
from scrapekit_suite.languages.datadef.rows import Row
from scrapekit_suite.languages.datadef.scalars import fresh, is_integer
from scrapekit_suite.languages.datadef.status import Flag, LinkWarning

_KEYWORDS = (
    *("varid", "funcid", "data", "value", "default"),
    *("regex", "type", "calc", "max length", "min length"),
)
# From this id on, a hook is called for its effect, and need not give anything.
_FIRST_SILENT_HOOK = 200

Getter = Callable[[Row, PageContext], Any]


@dataclass(frozen=True)
class ItemCompiler:
    """Compiles the link defs under `values` into one function that makes an item of a row."""

    empty: tuple[Any, ...]
    # The most value paths that any block has.
    last_varid: int
    zone: tzinfo
    functions: Mapping[int, Function]
    hooks: Mapping[int, Hook]

    def compile(self, values: Keywords) -> Callable[[Row, PageContext], Item]:
        fields = []
        for name, link in values.data.items():
            if link is None or (is_comment(name) and not isinstance(link, dict)):
                continue
            field = self._field(link, values / name)
            if field:
                fields.append((name, *field))
        empty = self.empty

        def item_of(row: Row, run: PageContext) -> Item:
            item = {}
            for name, get, default in fields:
                value = get(row, run)
                if value not in empty:
                    item[name] = value
                elif default is not None and default not in empty:
                    item[name] = fresh(default)
            return item

        return item_of

    def _field(self, data: Any, place: KeywordPlace) -> tuple[Getter, Any] | None:
        link = Keywords(data if isinstance(data, dict) else {}, place)
        if link.get("varid", int) is not None or link.get("funcid", int) is not None:
            get = self._link(data, place)
            return get and (get, link.raw("default"))
        has_value = link.has("value")
        link.finish(_KEYWORDS)
        if has_value:
            return lambda *_: fresh(data["value"]), None
        _invalid(place, "this field has no source", "give it 'varid', 'funcid' or 'value'")
        return None

    def _link(self, data: dict[str, Any], place: KeywordPlace) -> Getter | None:
        link = Keywords(data, place)
        varid = link.get("varid", int)
        funcid = link.get("funcid", int) if varid is None else None
        if varid is not None:
            get = self._entry(varid, link)
        elif funcid is not None:
            get = self._call(funcid, link)
        else:
            get = None
            _invalid(place, "this argument gives null", "its id must be a whole number")
        if get:
            link.finish(_KEYWORDS)
        return get

    def _entry(self, varid: int, link: Keywords) -> Getter | None:
        if not 0 <= varid <= self.last_varid:
            hint = f"use 0 (the key) to {self.last_varid}"
            _invalid(link / "varid", f"no row has an entry {varid}", hint)
            return None
        finish = self._extras(link)

        def get(row: Row, run: PageContext) -> Any:
            if varid >= len(row):
                return None
            value = row[varid]
            return finish(value.strip() if isinstance(value, str) else value, run)

        return get

    def _call(self, funcid: int, link: Keywords) -> Getter | None:
        place = link / "funcid"
        if funcid < FIRST_HOOK and funcid not in FUNCTIONS:
            hint = f"use 0 to {max(FUNCTIONS)}, or a hook's id from {FIRST_HOOK} up"
            _invalid(place, f"there is no link function {funcid}", hint)
            return None
        if "data" not in link.data:
            place.warn("this function has no 'data'", "add the list of its arguments")
        getters = [self._argument(*entry) for entry in link.entries("data")]
        finish, default = self._extras(link), link.raw("default")
        hook, empty, zone = self.hooks.get(funcid), self.empty, self.zone
        function = _hooked(funcid, hook) if hook else self.functions.get(funcid)
        if function is None:
            return _without_hook(funcid, place)
        blank = place.note(LinkWarning, f"link function {funcid} gave nothing")
        needs_result = hook and funcid < _FIRST_SILENT_HOOK

        def get(row: Row, run: PageContext) -> Any:
            arguments = [getter(row, run) for getter in getters]
            try:
                value = function(arguments, Call(fresh(default), zone, run.today))
            except Exception as error:
                message = f"link function {funcid} failed with {type(error).__name__}"
                run.notes[place.note(LinkWarning, message)] += 1
                value = fresh(default)
            if value not in empty:
                return finish(value, run)
            if needs_result:
                run.notes[blank] += 1
            return None

        return get

    def _argument(self, data: Any, place: KeywordPlace) -> Getter:
        if isinstance(data, dict) and ("varid" in data or "funcid" in data):
            return self._link(data, place) or (lambda *_: None)
        return lambda *_: fresh(data)

    def _extras(self, link: Keywords) -> Convert:
        extras, default, empty = list(compile_extras(link)), link.raw("default"), self.empty

        def finish(value: Any, run: PageContext) -> Any:
            if value in empty:
                return fresh(default)
            for extra in extras:
                if value is None:
                    break
                value = extra(value, run)
            return fresh(default) if extras and value in empty else value

        return finish


def _invalid(place: KeywordPlace, message: str, hint: str) -> None:
    place.warn(message, hint, Flag.BAD_LINK_DEF)


def _hooked(funcid: int, hook: Hook) -> Function:
    def function(arguments: list[Any], call: Call) -> Any:
        # Other fields read the same row, so the hook gets its own copy.
        result = hook(funcid, list(map(fresh, arguments)), call.default)
        other = result.get("fid") if isinstance(result, dict) else None
        if is_integer(other) and other in FUNCTIONS:
            return FUNCTIONS[other](arguments, call)
        return result

    return function


def _without_hook(funcid: int, place: KeywordPlace) -> Getter:
    message = f"link function {funcid} has no hook, so it gives nothing"
    place.warn(message, "register one in SCRAPEKIT_LINK_FUNCTIONS or Engine(link_functions=...)")
    note = place.note(LinkWarning, message)

    def get(_: Row, run: PageContext) -> None:
        run.notes[note] += 1

    return get
