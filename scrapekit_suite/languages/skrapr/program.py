"""The top level of a definition, its rules and its schedules."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from scrapekit_suite.languages.skrapr.kinds import Count, Cron, Name, Pattern, choice
from scrapekit_suite.languages.skrapr.properties import Alias, Ignored
from scrapekit_suite.languages.skrapr.specs import TaskList, walk


@dataclass(frozen=True, kw_only=True, eq=False)
class SkraprRule:
    type: Annotated[str, choice("UrlPattern")]
    url_pattern: Pattern
    mime_type_pattern: Pattern | None = None
    tasks: TaskList = ()
    max: int | None = None
    description: str | None = None

    def matches(self, url: str, mime_type: str) -> bool:
        mime = self.mime_type_pattern
        return bool(self.url_pattern.search(url) and (not mime or mime.search(mime_type)))


@dataclass(frozen=True, kw_only=True)
class ScheduleEntry:
    type: str = "cron"
    expression: Annotated[Cron, Alias("cronExpression")]
    description: str | None = None

    @staticmethod
    def unwanted(data: dict[str, Any]) -> tuple[str, str] | None:
        """Why the reader should pass over this entry, and a hint."""
        types = [value for key, value in data.items() if key.lower() == "type"]
        if types and isinstance(types[-1], str) and types[-1].strip().lower() != "cron":
            return "this schedule is ignored", 'the only type is "cron"'
        return None


@dataclass(frozen=True, kw_only=True)
class SkraprProgram:
    """A definition as it is read. It holds no run state."""

    name: str | None = None
    description: str | None = None
    startup: TaskList
    rules: tuple[SkraprRule, ...] = ()
    shutdown: TaskList = ()
    blocked_urls: tuple[Name, ...] = ()
    include_filter: tuple[Pattern, ...] = ()
    exclude_filter: tuple[Pattern, ...] = ()
    max_results: Count | None = None
    schedule: tuple[ScheduleEntry, ...] = ()
    schedules: tuple[ScheduleEntry, ...] = ()
    created_on: Annotated[None, Ignored()] = None
    last_updated: Annotated[None, Ignored()] = None
    resource_rules: Annotated[None, Ignored("this property has no effect")] = None
    # Where editors find the JSON Schema.
    schema: Annotated[None, Ignored(), Alias("$schema")] = None

    def rules_for(self, url: str, mime_type: str) -> list[tuple[int, SkraprRule]]:
        """Return the rules that match a page, each with its index."""
        return [
            (index, rule) for index, rule in enumerate(self.rules) if rule.matches(url, mime_type)
        ]

    def expects(self, status: int) -> bool:
        """Whether a script reads the status, or a condition names this one."""
        conditions, scripts = self._code
        named = rf"\b{status}\b|not found" if status == 404 else rf"\b{status}\b"
        return "responseStatus" in conditions + scripts or bool(re.search(named, conditions, re.I))

    @cached_property
    def _code(self) -> tuple[str, str]:
        """The text of all conditions, and that of all scripts."""
        lists = (self.startup, self.shutdown, *(rule.tasks for rule in self.rules))
        values = [spec.values for specs in lists for spec in walk(specs)]
        conditions = [given.get("condition") for given in values]
        scripts = [given.get(name) for given in values for name in ("script", "gather")]
        texts = (code for code in scripts if isinstance(code, str | dict))
        return " ".join(code for code in conditions if isinstance(code, str)), str(list(texts))
