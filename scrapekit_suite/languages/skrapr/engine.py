"""The tasks that a definition may name."""

import inspect
import re
from collections.abc import Mapping
from types import MappingProxyType

from scrapekit_suite.languages.skrapr import grouping
from scrapekit_suite.languages.skrapr.properties import properties_of
from scrapekit_suite.languages.skrapr.task import Task
from scrapekit_suite.languages.skrapr.tasks import (
    changing,
    checking,
    collecting,
    highlighting,
    keyboard,
    moving,
    pointing,
)

BUILT_IN_TASKS: Mapping[str, type[Task]] = MappingProxyType(
    {
        name: task
        for module in (
            moving,
            collecting,
            checking,
            changing,
            highlighting,
            pointing,
            keyboard,
            grouping,
        )
        for name, task in vars(module).items()
        if isinstance(task, type) and issubclass(task, Task)
        if task.__module__ == module.__name__ and not name.startswith("_")
    }
)


class Engine:
    """The built-in tasks and your own, which belong to this engine alone."""

    def __init__(self, *, tasks: Mapping[str, type[Task]] = MappingProxyType({})) -> None:
        if not isinstance(tasks, Mapping):
            raise TypeError(f"tasks must map names to classes, not be a {type(tasks).__name__}")
        taken = {name.lower(): name for name in BUILT_IN_TASKS}
        for name, task in tasks.items():
            _check(name, task)
            if name.lower() in taken:
                other = taken[name.lower()]
                raise ValueError(f"the task {name!r} clashes with {other!r}: names ignore case")
            taken[name.lower()] = name
        self.tasks: Mapping[str, type[Task]] = MappingProxyType({**BUILT_IN_TASKS, **tasks})


def _check(name: object, task: object) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(f"a task's name is a letter, then letters, digits or _, not {name!r}")
    if not isinstance(task, type) or not issubclass(task, Task):
        raise TypeError(f"the task {name!r} must be a subclass of scrapekit_suite.skrapr.Task")
    if task.run is Task.run or not inspect.iscoroutinefunction(task.run):
        raise TypeError(f"the task {name!r} needs `async def run(self, context)`")
    if inspect.get_annotations(task) and "__dataclass_fields__" not in vars(task):
        raise TypeError(f"the task {name!r} has fields, so it needs @dataclass(frozen=True)")
    try:
        properties = properties_of(task)
    except NameError as error:
        raise TypeError(f"the task {name!r} has an unknown annotation: {error}") from None
    if any(prop.names[0].lower() == "name" for prop in properties):
        raise ValueError(f"the task {name!r} cannot have a property 'name', which names the task")
