"""Fields, and the records that they make."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from scrapekit_suite.core.model import Item
from scrapekit_suite.core.notes import Skipped, Unreadable
from scrapekit_suite.languages.common.tree import plain
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.computed import cleaned, compile_expression, computed
from scrapekit_suite.languages.crawlfile.matches import Computed, Match, elements_of, text_of
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.queries import QueryError
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.selectors import (
    Test,
    compile_selector,
    has_link,
    is_computed,
    is_there,
    may_be_missing,
)
from scrapekit_suite.languages.crawlfile.text import EDGE
from scrapekit_suite.languages.crawlfile.values import (
    DROPPED,
    UNREADABLE,
    Convert,
    checked_locale,
    compile_type,
)

_TESTS: dict[str | None, Test] = {"url": has_link, "html": is_there, "exists": is_there}


@dataclass(frozen=True, slots=True)
class _Field:
    read: Convert
    # Makes the value that stands for a missing one.
    blank: Callable[[], Any]
    # The names that its expression reads.
    inputs: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Record:
    """The fields of a rule, a detail or a nested record, in the order in which they are read."""

    fields: Mapping[str, _Field]
    required: tuple[str, ...]
    # The fields that read nothing of their row.
    constants: frozenset[str]
    # The fields that every page of the right kind should have.
    expected: tuple[str, ...]
    hidden: frozenset[str]
    times: frozenset[str]

    @classmethod
    def compile(
        cls, keys: Mapping[str, schema.Field], place: Place, tries: tuple[str, ...] = ()
    ) -> "Record":
        """`tries` names the counts of how often such a record is read."""
        fields, expected = {}, []
        for name, field in keys.items():
            if not (may_be_missing(field) or reads_nothing(field)):
                expected.append(name)
            with place.watching(name, None if may_be_missing(field) else tries):
                fields[name] = _compile_field(field, place.at(name))
            place = place.after(name)
        return cls(
            fields,
            tuple(name for name in keys if keys[name].required),
            frozenset(name for name in keys if reads_nothing(keys[name])),
            tuple(expected),
            frozenset(name for name in keys if keys[name].hidden),
            frozenset(name for name in keys if keys[name].type == "datetime"),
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
                record[name] = None if value is UNREADABLE or value is DROPPED else value
        reading.records.pop()
        return record

    def unread(self, carried: Mapping[str, Any]) -> Item:
        """The record of a page that could not be had."""
        missing = (name for name in self.fields if carried.get(name) is None)
        return {**carried, **{name: self.fields[name].blank() for name in missing}}

    def content(self, record: Item, row: Match, reading: Reading) -> list[Any]:
        """Return what a row held, in a form that is the same if another page repeats the row."""
        values = {name: value for name, value in record.items() if name not in self.constants}
        if not (self.times and reading.has_relative_dates):
            return list(values.values())
        # "3 hours ago" is another time in each response.
        return [*without(values, self.times).values(), text_of(row)]

    def sources_of(self, names: Iterable[str]) -> set[str]:
        """Return these names, and those of all the fields that they are computed from."""
        sources = set(names)
        for name, field in reversed(list(self.fields.items())):
            if name in sources:
                sources.update(field.inputs)
        return sources


def reads_nothing(keys: schema.Field) -> bool:
    return bool(keys.value and not keys.each) or is_computed(keys)


def hidden_names(levels: Iterable[schema.Reads]) -> frozenset[str]:
    """Return the fields that an item lacks. Of two with one name, the later one decides."""
    is_hidden: dict[str, bool] = {}
    for level in levels:
        is_hidden |= {name: bool(field.hidden) for name, field in level.fields.items()}
        if level.detail and level.detail.into:
            is_hidden[level.detail.into.text] = False
    return frozenset(name for name in is_hidden if is_hidden[name])


def without(record: Item, hidden: frozenset[str]) -> Item:
    if not hidden:
        return record
    return {name: value for name, value in record.items() if name not in hidden}


def lacking(record: Mapping[str, Any], names: tuple[str, ...]) -> str | None:
    """The first of these fields that is null or empty."""
    return next((name for name in names if record.get(name) in (None, "", [], {})), None)


def _compile_field(keys: schema.Field, place: Place) -> _Field:
    if not keys.expr:
        return _selected(keys, place)
    default = plain(keys.default.node) if keys.default else None
    source = None if is_computed(keys) else _selected(keys, place).read
    if keys.locale:
        place = replace(place, locale=checked_locale(keys.locale, place))
    expression = compile_expression(keys.expr, place.after("value") if source else place)
    if expression is None:
        return _Field(lambda *_: None, lambda: None)
    read = cleaned(source, expression, keys, place) if source else computed(expression, keys, place)
    return _Field(read, lambda: deepcopy(default), expression.names)


def _selected(keys: schema.Field, place: Place) -> _Field:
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


def _many(keys: schema.Field, each: schema.Selector, place: Place, default: Any) -> Convert:
    # `from` applies before `each`; the rest of the field is read in each match.
    rows = compile_selector(replace(each, from_=each.from_ or keys.from_), place, is_there)
    one = _single(replace(keys, from_=None), place.row(rows.kind))
    by = compile_selector(keys.by, place.row(rows.kind).at("by")).select if keys.by else None

    def settled(value: Any) -> Any:
        return default if value is None else None if value is UNREADABLE else value

    def as_list(context: Match, reading: Reading) -> list[Any] | None:
        values = [one(row, reading) for row in elements_of(rows.select(context, reading))]
        return [settled(value) for value in values if value is not DROPPED] or None

    def as_object(context: Match, reading: Reading) -> dict[str, Any] | None:
        assert by
        values: dict[str, Any] = {}
        for row in elements_of(rows.select(context, reading)):
            name = text_of(names[0]) if (names := by(row, reading)) else ""
            if name.strip() and name not in values and (value := one(row, reading)) is not DROPPED:
                values[name] = settled(value)
        return values or None

    return as_object if by else as_list


def _single(keys: schema.Field, place: Place) -> Convert:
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
            return UNREADABLE
        try:
            value = convert(matches[0], reading)
        except ValueError:
            reading.extras.append(Unreadable(label, text_of(matches[0]).replace(EDGE, "")))
            value = UNREADABLE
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


def _nested(select: Callable[[Match, Reading], list[Match]], record: Record, label: str) -> Convert:
    def read(row: Match, reading: Reading) -> Any:
        if not (matches := select(row, reading)) or not is_there(matches[0]):
            return None
        reading.count(f"{label} records")
        values = record.read(matches[0], reading, {})
        if name := lacking(values, record.required):
            reading.extras.append(Skipped(f"a record of {label} lacks the required field {name}"))
            return DROPPED
        return without(values, record.hidden)

    return read
