"""Fields, and the records that they make."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from scrapekit_suite.core.model import Item
from scrapekit_suite.core.notes import Skipped, Unreadable
from scrapekit_suite.languages.common.tree import plain
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.matches import Computed, Match, elements_of, text_of
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.queries import QueryError
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.selectors import Test, compile_selector, has_link, is_there
from scrapekit_suite.languages.crawlfile.text import EDGE
from scrapekit_suite.languages.crawlfile.values import compile_type

# Two more ways for a field to have no value. Both become null, and neither takes the default.
_UNREADABLE, _DROPPED = object(), object()
_TESTS: dict[str | None, Test] = {"url": has_link, "html": is_there, "exists": is_there}

# Gives None for a missing value.
_Read = Callable[[Match, Reading], Any]


@dataclass(frozen=True, slots=True)
class _Field:
    read: _Read
    # Makes the value that stands for a missing one.
    blank: Callable[[], Any]


@dataclass(frozen=True, slots=True)
class Record:
    fields: Mapping[str, _Field]
    required: tuple[str, ...]
    constants: frozenset[str]

    @classmethod
    def compile(
        cls, keys: Mapping[str, schema.Field], place: Place, tries: tuple[str, ...] = ()
    ) -> "Record":
        """`tries` names the counts of how often such a record is read."""
        fields = {}
        for name, field in keys.items():
            may_be_missing = field.optional or field.default or field.type == "exists"
            with place.watching(name, None if may_be_missing else tries):
                fields[name] = _compile_field(field, place.at(name))
            place = place.after(name)
        return cls(
            fields,
            tuple(name for name in keys if keys[name].required),
            frozenset(name for name in keys if keys[name].value),
        )

    def read(self, row: Match, reading: Reading, carried: Mapping[str, Any]) -> Item:
        """Read a row's fields. A carried value stays only where this record's own is missing."""
        record = dict(carried)
        reading.records.append(record)
        for name, field in self.fields.items():
            value = field.read(row, reading)
            if value is None:
                if record.get(name) is None:
                    record[name] = field.blank()
            else:
                record[name] = None if value is _UNREADABLE or value is _DROPPED else value
        reading.records.pop()
        return record

    def unread(self, carried: Mapping[str, Any]) -> Item:
        """The record of a page that could not be had."""
        missing = (name for name in self.fields if carried.get(name) is None)
        return {**carried, **{name: self.fields[name].blank() for name in missing}}


def lacking(record: Mapping[str, Any], names: tuple[str, ...]) -> str | None:
    """The first of these fields that is null or empty."""
    return next((name for name in names if record.get(name) in (None, "", [], {})), None)


def _compile_field(keys: schema.Field, place: Place) -> _Field:
    default = plain(keys.default.node) if keys.default else None
    if keys.by and not keys.each:
        place.problems.add(keys.by.position, "'by' without 'each'", "add 'each'")
    if not keys.each:
        return _Field(_single(keys, place), lambda: deepcopy(default))
    # A list or a mapping stands for the whole field, and any other default for one of its values.
    is_whole = isinstance(default, list | dict)
    whole = default if is_whole else {} if keys.by else []
    return _Field(
        _many(keys, keys.each, place, None if is_whole else default), lambda: deepcopy(whole)
    )


def _many(keys: schema.Field, each: schema.Selector, place: Place, default: Any) -> _Read:
    # `from` applies before `each`; the rest of the field is read in each match.
    rows = compile_selector(replace(each, from_=each.from_ or keys.from_), place, is_there)
    one = _single(replace(keys, from_=None), place.row(rows.kind))
    by = compile_selector(keys.by, place.row(rows.kind).at("by")).select if keys.by else None

    def settled(value: Any) -> Any:
        return default if value is None else None if value is _UNREADABLE else value

    def as_list(context: Match, reading: Reading) -> list[Any] | None:
        values = [one(row, reading) for row in elements_of(rows.select(context, reading))]
        return [settled(value) for value in values if value is not _DROPPED] or None

    def as_object(context: Match, reading: Reading) -> dict[str, Any] | None:
        assert by
        values: dict[str, Any] = {}
        for row in elements_of(rows.select(context, reading)):
            name = text_of(names[0]) if (names := by(row, reading)) else ""
            if name.strip() and name not in values and (value := one(row, reading)) is not _DROPPED:
                values[name] = settled(value)
        return values or None

    return as_object if by else as_list


def _single(keys: schema.Field, place: Place) -> _Read:
    select, kind = compile_selector(
        keys, place, is_there if keys.fields else _TESTS.get(keys.type, text_of)
    )
    label, is_evidence = place.label, not keys.value
    if keys.fields:
        if keys.type:
            place.problems.add(
                keys.position, "both 'fields' and 'type'", "give the inner field the type"
            )
        has_context = place.in_row or keys.short or keys.css or keys.xpath
        return _nested(
            select,
            Record.compile(
                keys.fields,
                place.row(kind) if has_context else replace(place, kind=kind),
                (f"{label} records",),
            ),
            label,
        )
    if keys.type == "exists":
        return lambda row, reading: _exists(select(row, reading), reading)
    convert, is_counted = compile_type(keys, place), bool(keys.type)

    def first(row: Match, reading: Reading) -> Any:
        try:
            if not (matches := select(row, reading)):
                return None
        except QueryError as error:
            reading.extras.append(Unreadable(label, error.message))
            return _UNREADABLE
        try:
            value = convert(matches[0], reading)
        except ValueError:
            reading.extras.append(Unreadable(label, text_of(matches[0]).replace(EDGE, "")))
            value = _UNREADABLE
        if value is not None:
            reading.found |= is_evidence
            if is_counted:
                reading.value_counts[label] = reading.value_counts.get(label, 0) + 1
        return value

    return first


def _exists(matches: list[Match], reading: Reading) -> bool:
    exists = any(not isinstance(match, Computed) or match.value is not False for match in matches)
    reading.found |= exists
    return exists


def _nested(select: Callable[[Match, Reading], list[Match]], record: Record, label: str) -> _Read:
    def read(row: Match, reading: Reading) -> Any:
        if not (matches := select(row, reading)) or not is_there(matches[0]):
            return None
        reading.count(f"{label} records")
        values = record.read(matches[0], reading, {})
        if name := lacking(values, record.required):
            reading.extras.append(Skipped(f"a record of {label} lacks the required field {name}"))
            return _DROPPED
        return values

    return read
