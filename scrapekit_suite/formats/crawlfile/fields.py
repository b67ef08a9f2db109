"""Fields, and the records that they make."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from scrapekit_suite.core.model import Item
from scrapekit_suite.formats.crawlfile import schema, values
from scrapekit_suite.formats.crawlfile.context import Place, Reading
from scrapekit_suite.formats.crawlfile.markup import Match
from scrapekit_suite.formats.crawlfile.selectors import compile_selector

Field = Callable[[Match, Reading], Any]


@dataclass(frozen=True, slots=True)
class Record:
    fields: Mapping[str, Field]
    # The fields that show, by having a value, that the row was not empty.
    # None when every field is a `value`.
    evidence: tuple[str, ...] | None

    @classmethod
    def compile(cls, keys: Mapping[str, schema.Field], place: Place) -> "Record":
        fields = {}
        for name, field in keys.items():
            fields[name] = _compile_field(field, place)
            place = place.after(name)
        read_from_page = tuple(name for name in keys if keys[name].each or not keys[name].value)
        return cls(fields, None if keys and not read_from_page else read_from_page)

    def read(self, row: Match, reading: Reading) -> Item | None:
        """Return None if no field found anything."""
        record = reading.record = {}
        for name, field in self.fields.items():
            record[name] = field(row, reading)
        if self.evidence is None or any(_is_found(record[name]) for name in self.evidence):
            return record
        return None


def _is_found(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_is_found, value))
    return value is not None and value is not False


def _compile_field(keys: schema.Field, place: Place) -> Field:
    if keys.each:
        # `from` applies before `each`; the rest of the field is read in each match.
        each = compile_selector(replace(keys.each, from_=keys.each.from_ or keys.from_), place)
        one = _compile_field(replace(keys, each=None, from_=None), place.row())
        return lambda row, reading: [one(match, reading) for match in each(row, reading)]
    select = compile_selector(keys, place)
    if keys.type == "exists":
        return lambda row, reading: any(match is not False for match in select(row, reading))
    untyped = values.as_written if keys.value else values.natural
    convert = values.TYPES[keys.type] if keys.type else untyped

    def first(row: Match, reading: Reading) -> Any:
        matches = select(row, reading)
        return convert(matches[0], reading) if matches else None

    return first
