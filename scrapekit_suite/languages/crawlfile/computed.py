"""`expr`: fields whose value an expression cleans, or computes from other fields."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from scrapekit_suite.core.notes import Note, Unreadable
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.matches import Json, Match, as_text
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.values import DROPPED, UNREADABLE, Convert, compile_type

if TYPE_CHECKING:
    from scrapekit_suite.languages.crawlfile.expressions import Expression


def compile_expression(written: Scalar, place: Place) -> "Expression | None":
    """Parse an expression. Return None for one that has a problem, which then fails the load."""
    from scrapekit_suite.languages.crawlfile.expressions import Expression

    with place.problems.catch(written.position):
        return Expression(written, place)
    return None


def cleaned(source: Convert, expression: "Expression", keys: schema.Field, place: Place) -> Convert:
    """Return the reader of a field whose expression is given what `source` reads."""
    # `source` has counted the value of a typed field already.
    is_counted = bool(keys.type) and keys.type != "exists"

    def read(row: Match, reading: Reading) -> Any:
        value = source(row, reading)
        if value is None or value is UNREADABLE or value is DROPPED:
            return value
        reading.count(place.label, not is_counted)
        return _settled(expression.evaluate(reading, value), reading)

    return read


def computed(expression: "Expression", keys: schema.Field, place: Place) -> Convert:
    """Return the reader of a field with no selector. Its `type`, if any, reads the result."""
    if keys.by or keys.type == "exists":
        place.problems.add(keys.position, "this field has no selector", "add one")
        keys = replace(keys, type=None)
    convert = compile_type(keys, place)

    def read(_: Match, reading: Reading) -> Any:
        value = _settled(expression.evaluate(reading), reading)
        reading.count(place.label, value is not None)
        if not keys.type or value is None or value is UNREADABLE:
            return value
        try:
            return convert(Json(value), reading)
        except ValueError:
            return _settled(Unreadable(place.label, as_text(value)), reading)

    return read


def _settled(result: Any, reading: Reading) -> Any:
    """Turn what an expression gave into a field's value."""
    if isinstance(result, Note):
        reading.extras.append(result)
        return UNREADABLE
    return None if result == "" else result
