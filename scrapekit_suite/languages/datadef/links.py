"""Values that a step compares with: literals, and `{"link": id}` in their place."""

from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.languages.datadef.context import PageContext, PathScope
from scrapekit_suite.languages.datadef.keywords import KeywordPlace, Keywords
from scrapekit_suite.languages.datadef.scalars import FAILURES, is_integer, to_int
from scrapekit_suite.languages.datadef.status import ParseWarning

LINK_KEYWORDS = ("link", "calc", "previous", "next")


def as_is(value: Any) -> Any:
    """Return a value that can be compared. A list or an object raises TypeError."""
    hash(value)
    return value


def as_text(value: Any) -> str | None:
    return None if as_is(value) is None else str(value)


def as_lower(value: Any) -> str | None:
    return None if as_is(value) is None else str(value).lower()


@dataclass(frozen=True, slots=True)
class Choices:
    """The values that a step accepts: literals, and links that are read in each run."""

    fixed: frozenset[Any]
    # Each gives its value as a tuple, which is empty if that value is of no use.
    links: tuple[Callable[[PageContext], tuple[Any, ...]], ...]

    def values_in(self, run: PageContext) -> Set[Any]:
        if not self.links:
            return self.fixed
        return self.fixed.union(*[link(run) for link in self.links])


def is_link(value: Any) -> bool:
    return isinstance(value, dict) and "link" in value


def with_places(value: Any, place: KeywordPlace) -> list[tuple[Any, KeywordPlace]]:
    """Pair each entry of a list with its place. A lone value stands for a list of one."""
    if isinstance(value, list):
        return [(entry, place / index) for index, entry in enumerate(value)]
    return [(value, place)]


def compile_choices(
    entries: list[tuple[Any, KeywordPlace]], scope: PathScope, convert: Callable[[Any], Any]
) -> Choices:
    fixed, links = set(), []
    for entry, place in entries:
        if is_link(entry):
            link = Keywords(entry, place)
            links.append(compile_link(link, scope, convert))
            link.finish(LINK_KEYWORDS)
            continue
        try:
            fixed.add(convert(entry))
        except FAILURES:
            wanted = "a whole number" if convert is to_int else "a plain value"
            place.warn("this value matches nothing", f'write {wanted} or {{"link": id}}')
    return Choices(frozenset(fixed), tuple(links))


def compile_link(
    link: Keywords, scope: PathScope, convert: Callable[[Any], Any]
) -> Callable[[PageContext], tuple[Any, ...]]:
    number = link.raw("link")
    require(scope, "link", number, link / "link")
    shift = _shift(link) if convert in (as_is, to_int) else 0
    unusable = (link / "link").note(ParseWarning, f"link {number} has no usable value")

    def read(run: PageContext) -> tuple[Any, ...]:
        with suppress(*FAILURES):
            value = convert(run.values.get(number))
            if number not in run.values:
                run.notes[unusable] += 1
            return (value + shift if shift and isinstance(value, (int, float)) else value,)
        run.notes[unusable] += 1
        return ()

    return read


def _shift(link: Keywords) -> int | float:
    match link.get("calc", list):
        case ["plus", int() | float() as amount, *_]:
            return amount
        case ["min", int() | float() as amount, *_]:
            return -amount
        case list():
            (link / "calc").warn("this 'calc' is ignored", 'write ["plus", n] or ["min", n]')
    return 0


def require(scope: PathScope, kind: str, number: Any, place: KeywordPlace) -> None:
    """Check that an earlier step stores this id. `kind` is its keyword: "node" or "link"."""
    if not is_integer(number):
        place.error(f"the id of a {kind} cannot be {number!r}", "use a whole number")
    elif (kind, number) not in scope.declared:
        ids = sorted(stored_id for stored_kind, stored_id in scope.at_hand if stored_kind == kind)
        known = ", ".join(map(str, ids))
        hint = f'add "{kind}": {number} to one' + (f", or use one of {known}" if known else "")
        place.error(f"no earlier step stores {kind} {number}", hint)
    elif (kind, number) not in scope.at_hand:
        message = f"{kind} {number} is stored by the init-path or another block, out of reach"
        place.warn(message, "store it in this block's key path")
