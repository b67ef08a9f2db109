"""Checks a file's data against the dataclasses that describe it, and builds them."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from scrapekit_suite.core.errors import MissingInput, Problem, suggest
from scrapekit_suite.core.source import JsonPath
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.skrapr.errors import BadValueError
from scrapekit_suite.languages.skrapr.kinds import FLAG, KEYS, TEXT, Kind, wrong_type
from scrapekit_suite.languages.skrapr.properties import (
    Ignored,
    JsonProperty,
    ListOf,
    MapOf,
    Property,
    Shape,
    Tasks,
    properties_of,
)
from scrapekit_suite.languages.skrapr.secrets import Environment, UnsetVariableError, with_secrets
from scrapekit_suite.languages.skrapr.slots import deep_slot, sample_of, text_slot
from scrapekit_suite.languages.skrapr.specs import Slot, TaskSpec
from scrapekit_suite.languages.skrapr.syntax import SkraprFile, path_text
from scrapekit_suite.languages.skrapr.task import Task, Trait
from scrapekit_suite.languages.skrapr.templates import SkraprTemplate
from scrapekit_suite.languages.skrapr.tokens import BUILT_IN


class ProgramBuilder:
    """Builds a program from a file. A wrong value is added to `problems`, and reads as None."""

    def __init__(
        self, tasks: Mapping[str, type[Task]], file: SkraprFile, problems: Problems
    ) -> None:
        self._tasks = {name.lower(): (name, kind) for name, kind in tasks.items()}
        self._names = list(tasks)
        self._file = file
        self._problems = problems
        # How many `taskTemplates` are around the value in hand.
        self._depth = 0
        self.environment = Environment()
        # The tasks that need a live page, and their names.
        self.live: list[tuple[JsonPath, str]] = []

    def record(self, record: type, data: Any, path: JsonPath) -> Any:
        if not isinstance(data, dict):
            raise wrong_type(data, "an object", "it in braces")
        reason = record.unwanted(data) if hasattr(record, "unwanted") else None
        if reason:
            self._warn(path, *reason, key=False)
            return None
        values = self._values(record, data, path)
        if values is None:
            return None
        slot = deep_slot(values)
        if isinstance(slot, Slot):
            return Slot(lambda tokens: record(**_given(slot.fill(tokens))), slot.names)
        return record(**values)

    def _values(self, record: type, data: dict[str, Any], path: JsonPath) -> dict[str, Any] | None:
        """Return the fields that are given, or None if any is wrong."""
        properties = properties_of(record)
        known = {name.lower(): prop for prop in properties for name in prop.names}
        errors_before = len(self._problems.errors)
        values: dict[str, Any] = {}
        wrong = set()
        for key, value in data.items():
            member = (*path, key)
            wanted = known.get(key.lower())
            if not wanted:
                names = (name for prop in properties for name in prop.names)
                self._warn(member, "unknown property, ignored", suggest(key, names, "remove it"))
            elif value is not None:
                errors = len(self._problems.errors)
                result = self._read(wanted.shape, value, member, wanted.required)
                if len(self._problems.errors) > errors:
                    wrong.add(wanted.field)
                self._keep(values, wanted, result, member)
        for prop in properties:
            if prop.required and prop.field not in values and prop.field not in wrong:
                name = prop.names[0]
                unknown = [key for key in data if key.lower() not in known]
                close = get_close_matches(name, unknown, n=1)
                hint = f"is {close[0]!r} meant to be {name!r}?" if close else f'add "{name}"'
                self._problems.add(*self._file.locate(path, f"{name} is missing"), hint)
        return values if len(self._problems.errors) == errors_before else None

    def _keep(self, values: dict[str, Any], wanted: Property, value: Any, path: JsonPath) -> None:
        if value is None:
            return
        if wanted.field in values:
            self._warn(path, f"{wanted.names[0]} is given twice", "the last one wins")
        values[wanted.field] = value

    def _read(self, shape: Shape, value: Any, path: JsonPath, required: bool = True) -> Any:
        try:
            match shape:
                case Kind():
                    return self._scalar(shape, value, path, required)
                case Tasks():
                    return self._specs(value, path, shape is Tasks.TEMPLATES)
                case ListOf(entry):
                    return self._list(entry, value, path)
                case MapOf(member):
                    return self._map(member, value, path)
                case JsonProperty(kind):
                    return self._json(kind, value, path)
                case Ignored(warning):
                    return self._warn(path, warning, "remove it") if warning else None
                case _:
                    return self.record(shape, value, path)
        except ValueError as error:
            return self._fail(path, error)

    def _scalar(self, kind: Kind, value: Any, path: JsonPath, required: bool) -> Any:
        is_text, is_url = isinstance(value, str), str(path[-1]).lower().endswith("url")
        secrets = self.environment.tokens_in(value, is_url) if is_text else {}
        template = SkraprTemplate(value, secrets) if is_text and self._depth else None
        if template is not None and template.names:
            self._doubt_tokens(template, path)
            result = text_slot(template, kind, str(path[-1]), required)
            sample = sample_of(template, kind)
        elif secrets:
            sample = result = kind.convert(kind.escape(with_secrets(value, secrets)))
        elif kind is KEYS and value == "":
            raise BadValueError("there is nothing to type", "write the text, or remove the task")
        elif kind.drops_blank and isinstance(value, str) and not value.strip():
            if required or not kind.takes_any_text:
                raise BadValueError("this must not be blank", "give it a value")
            return None
        else:
            sample = result = kind.convert(value)
        doubt = None if sample is None else kind.doubt(sample)
        if doubt:
            self._warn(path, *doubt, key=False)
        return result

    def _doubt_tokens(self, template: SkraprTemplate, path: JsonPath) -> None:
        for name in template.names:
            bare = name.replace("../", "")
            if name.count("../") >= self._depth:
                self._warn(path, "a token with ../ has no outer element here", "remove the ../")
            elif bare[0] in "$@" and bare.lower() not in map(str.lower, BUILT_IN):
                hint = suggest(bare, BUILT_IN, f"the built-in ones are {', '.join(BUILT_IN)}")
                self._warn(path, f"{bare} is no built-in token, and may well be empty", hint)

    def _list(self, entry: Shape, value: Any, path: JsonPath) -> Any:
        if not isinstance(value, list):
            raise wrong_type(value, "a list", "it in square brackets")
        entries = [
            self._read(entry, element, (*path, index)) for index, element in enumerate(value)
        ]
        return deep_slot(tuple(element for element in entries if element is not None))

    def _map(self, member: Kind, value: Any, path: JsonPath) -> Any:
        if not isinstance(value, dict):
            raise wrong_type(value, "an object", 'one such as {"title": "document.title"}')
        return deep_slot({key: self._read(member, value[key], (*path, key)) for key in value})

    def _json(self, kind: Kind, value: Any, path: JsonPath) -> Any:
        slot = deep_slot(self._with_slots(value, path))
        if not isinstance(slot, Slot):
            return kind.convert(value)
        return Slot(lambda tokens: kind.convert(slot.fill(tokens)), slot.names)

    def _with_slots(self, value: Any, path: JsonPath) -> Any:
        if isinstance(value, dict):
            return {key: self._with_slots(element, (*path, key)) for key, element in value.items()}
        if isinstance(value, list):
            return [
                self._with_slots(element, (*path, index)) for index, element in enumerate(value)
            ]
        return self._read(TEXT, value, path) if isinstance(value, str) else value

    def _specs(self, value: Any, path: JsonPath, are_templates: bool) -> tuple[TaskSpec, ...]:
        if not isinstance(value, list):
            raise wrong_type(value, "a list of tasks", "them in square brackets")
        self._depth += are_templates
        specs = []
        for index, data in enumerate(value):
            try:
                specs.append(self._spec(data, (*path, index)))
            except ValueError as error:
                self._fail((*path, index), error)
        self._depth -= are_templates
        return tuple(spec for spec in specs if spec)

    def _spec(self, data: Any, path: JsonPath) -> TaskSpec | None:
        """Compile one task. Return None for one that is disabled or wrong."""
        if not isinstance(data, dict):
            raise wrong_type(data, "a task", 'one such as {"name": "EnsureJQuery"}')
        keys = {key.lower(): key for key, value in data.items() if value is not None}
        if "input" in keys:
            self._file.typing_tasks.add(path)
        if "name" not in keys:
            raise BadValueError("this task has no name", 'add one, such as "name": "Navigate"')
        try:
            name, kind = self._named(data[keys["name"]])
        except BadValueError as error:
            self._fail((*path, keys["name"]), error)
            return None
        if any(prop.shape is KEYS for prop in properties_of(kind)):
            self._file.typing_tasks.add(path)
        if "disabled" in keys and _is_true(data[keys["disabled"]]):
            return None
        own = {key: value for key, value in data.items() if key.lower() != "name"}
        values = self._values(kind, own, path)
        if values is None:
            return None
        spec = _spec_of(name, kind, values, path_text(path))
        if Trait.LIVE in spec.traits:
            self.live.append((path, name))
        return spec

    def _named(self, name: Any) -> tuple[str, type[Task]]:
        found = self._tasks.get(TEXT.convert(name).strip().lower())
        if found:
            return found
        if "{{" in name:
            hint = "write each task out, and choose among them with condition"
            raise BadValueError("a task's name cannot hold a token", hint)
        hint = suggest(name, self._names, f"the tasks are {', '.join(sorted(self._names))}")
        raise BadValueError(f"unknown task {name!r}", hint)

    def _fail(self, path: JsonPath, error: ValueError) -> None:
        hint = error.hint if isinstance(error, BadValueError) else "correct this task"
        kind = MissingInput if isinstance(error, UnsetVariableError) else Problem
        self._problems.errors.append(kind(*self._file.locate(path, str(error)), hint))

    def _warn(self, path: JsonPath, message: str, hint: str, *, key: bool = True) -> None:
        self._problems.warn(*self._file.locate(path, message, key=key), hint)


def _spec_of(name: str, kind: type[Task], values: dict[str, Any], place: str) -> TaskSpec:
    """Put a task together. Raises ValueError for properties that do not go together."""
    properties = properties_of(kind)

    def tasks(shape: Tasks) -> tuple[TaskSpec, ...]:
        lists = (values.get(prop.field, ()) for prop in properties if prop.shape is shape)
        return tuple(spec for specs in lists for spec in specs)

    kind.check(values)
    inner, templates = tasks(Tasks.PLAIN), tasks(Tasks.TEMPLATES)
    spec = TaskSpec(name, place, kind, values, kind.traits_with(values), None, inner, templates)
    if not any(isinstance(value, Slot) for value in values.values()):
        return replace(spec, ready=kind(**values))
    return spec


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {field: value for field, value in values.items() if value is not None}


def _is_true(value: Any) -> bool:
    try:
        return bool(FLAG.convert(value))
    except BadValueError:
        return False
