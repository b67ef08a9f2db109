"""The objects that a page describes in JSON-LD."""

import re
from collections.abc import Iterator
from typing import Any

from scrapekit_suite.languages.crawlfile.jsontext import parse_json

# References may form a web, in which everything would hold everything else many times over.
MAX_REFERENCE_DEPTH = 4
MAX_REFERENCES = 1000

_VOCABULARY = re.compile(r"^(?:https?://(?:www\.)?schema\.org/|schema:)")
_WRAPPERS = re.compile(r"^(?:\s|//|/\*|\*/)*+<!\[CDATA\[(?:\s*\*/)?")

_Object = dict[str, Any]


def parse_block(text: str) -> tuple[list[Any], bool]:
    """The values in the text of a script, and whether all of it could be read."""
    try:
        return [parse_json(text)], True
    except ValueError:
        from scrapekit_suite.languages.crawlfile.script_data import script_data

    data = script_data(_WRAPPERS.sub("", text))
    return data.values, bool(data.values) and not data.has_broken_json


class LinkedData:
    """All of a page's blocks together, since one may refer to an object in another."""

    def __init__(self, values: list[Any]) -> None:
        self._by_id: dict[str, _Object] = {}
        for described in _all_objects(values):
            name = _id_of(described)
            if name and not _is_reference(described):
                known = self._by_id.get(name)
                self._by_id[name] = {**described, **known} if known else described
        self._subjects = list(_members(values))
        seen = {_id_of(subject) or id(subject) for subject in self._subjects}
        # The list grows, as a main entity may have one of its own.
        for subject in self._subjects:
            for entity in _members(subject.get("mainEntity")):
                name = _id_of(entity)
                if (name or id(entity)) not in seen:
                    seen.add(name or id(entity))
                    self._subjects.append(self._by_id.get(name or "", entity))

    def objects_of(self, wanted: str) -> list[_Object]:
        """What the page is about, of one type. Objects that these only mention do not count."""
        return [self._resolved(found) for found in self._subjects if _has_type(found, wanted)]

    def _resolved(self, subject: _Object) -> _Object:
        """A copy with each reference replaced by its object, but for those that lead back."""
        if not self._by_id:
            return subject
        copy = dict(subject)
        references = 0
        # Nearest first, so that the limit cuts only what is far away.
        pending: list[tuple[Any, tuple[str | None, ...]]] = [(copy, (_id_of(subject),))]
        for container, way in pending:
            for key in container if isinstance(container, dict) else range(len(container)):
                value, onward = container[key], way
                if isinstance(value, dict) and _is_reference(value):
                    name = _id_of(value)
                    is_allowed = len(way) <= MAX_REFERENCE_DEPTH and references < MAX_REFERENCES
                    if is_allowed and name in self._by_id and name not in way:
                        value, onward = self._by_id[name], (*way, name)
                        references += 1
                if isinstance(value, dict | list):
                    container[key] = value.copy()
                    pending.append((container[key], onward))
        return copy


def _members(value: Any) -> Iterator[_Object]:
    """An object, or those in an array, and those in their `@graph`."""
    pending = [value]
    while pending:
        member = pending.pop()
        if isinstance(member, list):
            pending += reversed(member)
        elif isinstance(member, dict):
            yield member
            pending.append(member.get("@graph"))


def _all_objects(value: Any) -> Iterator[_Object]:
    pending = [value]
    for container in pending:
        if isinstance(container, dict):
            yield container
        members = container.values() if isinstance(container, dict) else container
        pending += (member for member in members if isinstance(member, dict | list))


def _id_of(described: _Object) -> str | None:
    # The context of schema.org makes `id` and `type` other names for `@id` and `@type`.
    name = described.get("@id", described.get("id"))
    return name if isinstance(name, str) else None


def _is_reference(described: _Object) -> bool:
    return described.keys() <= {"@id", "id", "@type", "type"}


def _has_type(described: _Object, wanted: str) -> bool:
    types = described.get("@type", described.get("type"))
    names = types if isinstance(types, list) else [types]
    return any(
        wanted in (name, _VOCABULARY.sub("", name)) for name in names if isinstance(name, str)
    )
