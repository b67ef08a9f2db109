"""An expression of a crawl file: the names that it reads, and what becomes of its errors."""

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import PurePath
from typing import Any

from scrapekit_suite.core.notes import Note, Runaway, Unreadable
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.expressions.evaluator import Evaluator, MissingFieldError
from scrapekit_suite.languages.crawlfile.expressions.library import FUNCTIONS, Function
from scrapekit_suite.languages.crawlfile.expressions.limits import LimitError
from scrapekit_suite.languages.crawlfile.expressions.syntax import parse
from scrapekit_suite.languages.crawlfile.matches import Json
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.values import Convert, compile_type

# The functions that read a text as the types of the same names do.
_TYPES: tuple[schema.Type, ...] = ("number", "date", "datetime")


class Expression:
    """A parsed expression. Making one raises `DefinitionError` if it cannot be run."""

    def __init__(self, written: Scalar, place: Place) -> None:
        own = place.build.functions
        self._tree, self.names, called = parse(written, place, {*FUNCTIONS, *_TYPES, *own})
        place.build.calls_own_functions |= not called.isdisjoint(own)
        self._functions: dict[str, Function] = {**FUNCTIONS, **own}
        self._types = {
            name: compile_type(schema.Field(position=written.position, type=name), place)
            for name in _TYPES
            if name in called and name not in own
        }
        self._label = place.label
        self._line = f"{PurePath(written.position.file).name}:{written.position.line}"
        # An evaluator is slow to make, and serves one thread at a time.
        self._idle: list[Evaluator] = []
        for name in place.names:
            if f"${{{name}}}" in written.text:
                message = "an expression has no placeholders, so this stays as it is written"
                place.problems.warn(written.position, message, f"write {name}, outside the quotes")

    def evaluate(self, reading: Reading, value: Any = None) -> Any:
        """Return the result as JSON values, None if it is missing, or the `Note` of its error.

        `value` is what the field's selector has read, if it has one.
        """
        return self._run(reading, value, lambda result, _: _as_json(result))

    def holds(self, reading: Reading) -> bool | Note | None:
        """Return whether it is true, or the `Note` of its error.

        None is for one that is not true, and that has come upon a missing field.
        """
        verdict: bool | Note | None = self._run(reading, None, _as_verdict)
        return verdict

    def _run(self, reading: Reading, value: Any, finish: Callable[[Any, Evaluator], Any]) -> Any:
        if self in reading.runaways:
            return reading.runaways[self]
        names = {name: reading.value_of(name) for name in self.names}
        if value is not None:
            names["value"] = value
        evaluator = self._take_evaluator()
        try:
            return finish(evaluator.run(self._tree, names, self._functions_for(reading)), evaluator)
        except MissingFieldError:
            return None
        except LimitError as error:
            # The page's other rows would each take as long.
            note = Runaway(f"the expression of {self._label} ({self._line}) {error}")
            reading.runaways[self] = note
            return note
        except KeyError as error:
            return Unreadable(self._label, f"no key {error}")
        except Exception as error:
            return Unreadable(self._label, str(error) or type(error).__name__)
        finally:
            self._idle.append(evaluator)

    def _take_evaluator(self) -> Evaluator:
        try:
            return self._idle.pop()
        except IndexError:
            return Evaluator()

    def _functions_for(self, reading: Reading) -> Mapping[str, Function]:
        if not self._types:
            return self._functions
        typed = {name: partial(_read_as, read, reading) for name, read in self._types.items()}
        return self._functions | typed


def _read_as(convert: Convert, reading: Reading, value: Any) -> Any:
    try:
        return convert(Json(value), reading)
    except ValueError as error:
        raise ValueError(f"{value!r}: {error}") from None


def _as_verdict(result: Any, evaluator: Evaluator) -> bool | None:
    if result:
        return True
    return None if evaluator.has_read_missing() else False


def _as_json(value: Any) -> Any:
    """Return a copy that every format and a job's store can hold, or raise ValueError."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            raise ValueError(f"{value} is not a finite number")
        return float(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(_as_json(name)): _as_json(member) for name, member in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(map(_as_json, value))
    raise ValueError(f"an item cannot hold a {type(value).__name__}")
