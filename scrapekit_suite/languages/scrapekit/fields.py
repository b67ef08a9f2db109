"""Read and write the fields of the host's objects, whichever library made their class."""

from collections.abc import Mapping
from types import MemberDescriptorType
from typing import Any


def read_field(owner: object, name: str) -> object:
    """What a field holds, or None while it is unset. Raises if it is not a field."""
    if isinstance(owner, Mapping):
        return owner.get(name)
    # Python's own attributes and the methods are code, which a script may not reach.
    if name.startswith("__") or callable(getattr(type(owner), name, None)):
        raise AttributeError(name)
    try:
        return getattr(owner, name)
    except AttributeError:
        if _is_declared(type(owner), name):
            return None
        raise


def write_field(owner: Any, name: str, value: object) -> None:
    if isinstance(owner, Mapping):
        mapping: Any = owner  # A read-only one raises, which fails the save.
        mapping[name] = value
    else:
        setattr(owner, name, value)


def _is_declared(cls: type, name: str) -> bool:
    """Whether a field with no value exists: as a slot, an annotation or an attrs attribute."""
    if hasattr(cls, name):
        return isinstance(getattr(cls, name), MemberDescriptorType)
    annotated = any(name in getattr(base, "__annotations__", ()) for base in cls.__mro__)
    return annotated or any(field.name == name for field in getattr(cls, "__attrs_attrs__", ()))
