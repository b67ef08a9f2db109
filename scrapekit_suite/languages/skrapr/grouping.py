"""Tasks that hold tasks. They run the others, so they stand above the package `tasks`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from scrapekit_suite.core.flow import SessionStorage, TaskError
from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.kinds import JavaScript, Selector
from scrapekit_suite.languages.skrapr.page import whole
from scrapekit_suite.languages.skrapr.runner import run_tasks
from scrapekit_suite.languages.skrapr.specs import TaskList, Templates
from scrapekit_suite.languages.skrapr.subflows import SubFlows
from scrapekit_suite.languages.skrapr.task import Operation, PageTask, Task, Trait
from scrapekit_suite.languages.skrapr.tasks.moving import Navigate
from scrapekit_suite.languages.skrapr.tokens import Tokens, member_text, read_elements
from scrapekit_suite.languages.skrapr.urls import Base


@dataclass(frozen=True, kw_only=True)
class SubFlow(Task):
    """Runs its tasks in order. With a condition it is the language's "if"."""

    traits = Trait.NONE

    tasks: TaskList = ()

    async def run(self, context: Context) -> None:
        await run_tasks(context, self.tasks)


@dataclass(frozen=True, kw_only=True)
class _Templated(PageTask):
    traits = Trait.ONCE
    gives_data: ClassVar[bool] = False

    task_templates: Templates
    shuffle: bool = False

    @property
    def may_detach(self) -> bool:
        return any(spec.kind is Navigate for spec in self.task_templates)

    def elements(self, result: Any, base: Base) -> Iterator[tuple[Any, str | None]]:
        """Each element, and its absolute link."""
        raise NotImplementedError

    async def use(self, context: Context, result: Any) -> None:
        base = Base(*result["base"])
        origin, entries = result["storage"] or ("", ())
        storage = SessionStorage(origin, dict(entries)) if entries else None
        title, url = result["title"], result["url"]
        tokens = (
            Tokens(element, index, title, url, link, context.tokens, self.gives_data)
            for index, (element, link) in enumerate(self.elements(result, base))
        )
        await SubFlows(context, self.task_templates, base, storage).run(tokens, self.shuffle)


@dataclass(frozen=True, kw_only=True)
class TemplatedSubFlow(_Templated):
    """Runs its templates for each matching element, with its attributes as tokens."""

    is_reader = True

    selector: Selector

    def operation(self) -> Operation:
        return {"op": "elements", "selector": self.selector, "withStorage": self.may_detach}

    def elements(self, result: Any, base: Base) -> Iterator[tuple[Any, str | None]]:
        return ((dict(attributes), link) for attributes, link in result["elements"])


@dataclass(frozen=True, kw_only=True)
class TemplatedScriptedSubFlow(_Templated):
    """Runs its templates for each element of a script's array, with its members as tokens."""

    gives_data = True

    script: JavaScript

    def operation(self) -> Operation:
        return {"op": "data", "code": self.script, "withStorage": self.may_detach}

    def elements(self, result: Any, base: Base) -> Iterator[tuple[Any, str | None]]:
        elements = read_elements(whole(result["json"]))
        if elements is not None and not isinstance(elements, list):
            raise TaskError("the script gave something other than an array")
        for element in elements or ():
            href = member_text(element, "href")
            yield element, None if href is None else base.resolve(href) or href
