"""The variable pool, and what saving into each kind of value does."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from scrapekit_suite.languages.scrapekit.fields import read_field, write_field

Classes = Mapping[str, Callable[[], object]]


class Variables:
    """One run's variables.

    Every container is a plain list or dict from the start, so the result needs no converting, even
    inside the host's objects. A list is an array and a dict is a record unless it is noted below.
    """

    __slots__ = ("_classes", "_dictionaries", "_fixed", "_objects", "values")

    def __init__(self, classes: Classes) -> None:
        self.values: dict[str, Any] = {}
        self._classes = classes
        # Keyed by id. Each table holds its values, so that no other value can take their ids.
        self._fixed: dict[int, object] = {}
        self._dictionaries: dict[int, object] = {}
        self._objects: dict[int, tuple[object, dict[str, None]]] = {}

    def create(self, class_name: str, name: str) -> bool:
        """Bind a variable to a new value, as `CreateVar` does."""
        value: object
        if class_name in self._classes:
            try:
                value = self._classes[class_name]()
            except Exception:
                return False
            if value is None:
                return False
        elif class_name == "NSMutableArray":
            value = []
        elif class_name in ("NSString", "NSMutableString"):
            value = ""
        else:
            value = [] if class_name == "NSArray" else {}
            if class_name in ("NSArray", "NSDictionary"):
                self._fixed[id(value)] = value
            elif class_name == "NSMutableDictionary":
                self._dictionaries[id(value)] = value
        self.values[name] = value
        return True

    def save(self, value: object, name: str, key: str | None) -> bool:
        """Save into a variable, or into its property `key`, as what it now holds decides."""
        target = self.values.get(name)
        if self._fixed and id(target) in self._fixed:
            target = ""  # A fixed container takes a save just as a string does.
        if type(target) is list:
            target.append(value)
        elif self._dictionaries and id(target) in self._dictionaries:
            if key is None:
                return False
            write_field(target, key, value)
        elif key is None or target is None:
            self.values[name] = value
        elif type(target) is dict:
            if not (key in target and self._append(target[key], value)):
                target[key] = value
        else:
            return not isinstance(target, str) and self._save_field(value, target, key)
        return True

    def saved_fields(self, owner: object) -> dict[str, object]:
        """The fields of one of the host's objects that this run saved into, as they now stand."""
        _, names = self._objects.get(id(owner), (None, {}))
        fields = {}
        for name in names:
            with suppress(Exception):
                fields[name] = read_field(owner, name)
        return fields

    def _append(self, held: object, value: object) -> bool:
        if not isinstance(held, list) or id(held) in self._fixed:
            return False
        held.append(value)
        return True

    def _save_field(self, value: object, owner: object, name: str) -> bool:
        try:
            if not self._append(read_field(owner, name), value):
                write_field(owner, name, value)
        except Exception:
            return False
        _, names = self._objects.setdefault(id(owner), (owner, {}))
        names[name] = None
        return True
