"""A dataclass's fields, as the properties of an object in the file."""

import re
from dataclasses import MISSING, dataclass, fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

from scrapekit_suite.languages.skrapr.kinds import PLAIN, Kind


class Tasks(Enum):
    """A list of tasks. Tokens have a meaning in templates, at any depth, and nowhere else."""

    PLAIN = "plain"
    TEMPLATES = "templates"


@dataclass(frozen=True)
class ListOf:
    entry: "Shape"


@dataclass(frozen=True)
class MapOf:
    """Its keys are the user's own, and keep their case and order."""

    member: Kind


@dataclass(frozen=True)
class Json:
    """Free data, whose texts may hold tokens at any depth."""

    kind: Kind


@dataclass(frozen=True)
class Ignored:
    """Accepted whatever it holds, with this warning if there is one."""

    warning: str = ""


@dataclass(frozen=True)
class Alias:
    """A second name for a property."""

    name: str


# A type is a dataclass: an object with properties of its own.
Shape = Kind | Tasks | ListOf | MapOf | Json | Ignored | type


class Property(NamedTuple):
    field: str
    # As a file spells it: `min_delay` is minDelay, and `async_` is async.
    names: tuple[str, ...]
    shape: Shape
    required: bool
    default: Any


def properties_of(record: type) -> tuple[Property, ...]:
    """Raises TypeError for a field that no file could fill."""
    return _properties_of(record)


@cache
def _properties_of(record: type) -> tuple[Property, ...]:
    hints = get_type_hints(record, include_extras=True)
    found = []
    for each in fields(record):
        if not each.init:
            continue
        shape, extras = _shape_of(hints[each.name], f"{record.__name__}.{each.name}")
        name = re.sub(r"_(.?)", lambda word: word[1].upper(), each.name)
        names = (name, *(extra.name for extra in extras if isinstance(extra, Alias)))
        required = each.default is MISSING and each.default_factory is MISSING
        found.append(Property(each.name, names, shape, required, each.default))
    return tuple(found)


def _shape_of(hint: Any, where: str) -> tuple[Shape, tuple[Any, ...]]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        shapes = [extra for extra in arguments[1:] if isinstance(extra, Shape)]
        return (shapes[0] if shapes else _shape_of(arguments[0], where)[0]), arguments[1:]
    if origin in (Union, UnionType) and len(arguments) == 2 and arguments[1] is NoneType:
        return _shape_of(arguments[0], where)
    if origin is tuple and arguments[1:] == (...,):
        return ListOf(_shape_of(arguments[0], where)[0]), ()
    if isinstance(hint, type) and (hint in PLAIN or is_dataclass(hint)):
        return PLAIN.get(hint, hint), ()
    raise TypeError(
        f"{where} must be str, int, float, bool or a kind such as Selector, "
        f"a tuple[X, ...] or X | None of those, not {hint}"
    )
