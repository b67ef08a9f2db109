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
    """An object whose keys are the user's own, and keep their case and order."""

    member: Kind


@dataclass(frozen=True)
class JsonProperty:
    """Free data, whose texts may hold tokens at any depth."""

    kind: Kind


@dataclass(frozen=True)
class Ignored:
    """A property that is accepted whatever it holds, with this warning if there is one."""

    warning: str = ""


@dataclass(frozen=True)
class Alias:
    """A second name for a property."""

    name: str


# A type is a dataclass: an object with properties of its own.
Shape = Kind | Tasks | ListOf | MapOf | JsonProperty | Ignored | type


class Property(NamedTuple):
    field: str
    # As a file spells it: `min_delay` is minDelay, and `async_` is async.
    names: tuple[str, ...]
    shape: Shape
    required: bool
    default: Any


def properties_of(record: type) -> tuple[Property, ...]:
    """List a dataclass's properties. A field that no file could fill raises TypeError."""
    return _properties_of(record)


@cache
def _properties_of(record: type) -> tuple[Property, ...]:
    hints = get_type_hints(record, include_extras=True)
    found = []
    for attribute in fields(record):
        if not attribute.init:
            continue
        shape, extras = _shape_of(hints[attribute.name], f"{record.__name__}.{attribute.name}")
        name = re.sub(r"_(.?)", lambda word: word[1].upper(), attribute.name)
        names = (name, *(extra.name for extra in extras if isinstance(extra, Alias)))
        required = attribute.default is MISSING and attribute.default_factory is MISSING
        found.append(Property(attribute.name, names, shape, required, attribute.default))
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
