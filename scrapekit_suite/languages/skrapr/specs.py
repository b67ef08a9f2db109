"""Tasks as the file describes them: at a place, and perhaps with tokens still to fill."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from scrapekit_suite.core.flow import TaskError
from scrapekit_suite.languages.skrapr.properties import Tasks
from scrapekit_suite.languages.skrapr.task import Task, Trait
from scrapekit_suite.languages.skrapr.tokens import Tokens

if TYPE_CHECKING:
    from scrapekit_suite.languages.skrapr.context import Context


@dataclass(frozen=True, slots=True)
class Slot:
    """A value that holds tokens. Filling gives None for "not given", or raises ValueError."""

    fill: Callable[[Tokens], Any]
    names: tuple[str, ...]
    # The text before its first token.
    opening: str = ""


def filled(value: Any, tokens: Tokens | None) -> Any:
    return value.fill(tokens) if isinstance(value, Slot) and tokens else value


@dataclass(frozen=True, kw_only=True)
class _Unfilled(Task):
    """Stands for a task that its tokens do not fit, and fails only if it is reached."""

    reason: str

    async def run(self, context: "Context") -> None:
        raise TaskError(self.reason)


@dataclass(frozen=True, eq=False)
class TaskSpec:
    """A task as the file describes it, from which `task` makes one to run."""

    name: str
    place: str
    kind: type[Task]
    values: Mapping[str, Any]
    traits: Trait
    # The task itself, unless there are tokens to fill.
    ready: Task | None
    # Its `tasks` or its `taskTemplates`.
    inner: tuple["TaskSpec", ...] = ()
    templates: tuple["TaskSpec", ...] = ()

    def is_enabled(self, tokens: Tokens | None) -> bool:
        try:
            return not filled(self.values.get("disabled"), tokens)
        except ValueError:
            return True  # so that it is reached, and says what is wrong

    def task(self, tokens: Tokens | None) -> Task:
        if self.ready:
            return self.ready
        try:
            given = self._given(tokens)
            self.kind.check(given)
            return self.kind(**given)
        except ValueError as error:
            condition = filled(self.values.get("condition"), tokens)
            return _Unfilled(condition=condition, reason=f"with its tokens filled, {error}")

    def _given(self, tokens: Tokens | None) -> dict[str, Any]:
        given = {field: filled(value, tokens) for field, value in self.values.items()}
        return {field: value for field, value in given.items() if value is not None}


TaskList = Annotated[tuple[TaskSpec, ...], Tasks.PLAIN]
Templates = Annotated[tuple[TaskSpec, ...], Tasks.TEMPLATES]


def walk(specs: tuple[TaskSpec, ...], tokens: Tokens | None = None) -> Iterator[TaskSpec]:
    """Yield the tasks at any depth, except those that are known to be disabled."""
    for spec in specs:
        if not tokens or spec.is_enabled(tokens):
            yield spec
            yield from walk(spec.inner, tokens)
            yield from walk(spec.templates)


def token_names(specs: tuple[TaskSpec, ...]) -> list[str]:
    values = (value for spec in walk(specs) for value in spec.values.values())
    slots = (value for value in values if isinstance(value, Slot))
    return list(dict.fromkeys(name for slot in slots for name in slot.names))
