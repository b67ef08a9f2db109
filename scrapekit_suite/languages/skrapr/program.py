"""The top level of a definition, its rules and its schedules."""

from dataclasses import dataclass
from typing import Annotated, Any

from scrapekit_suite.languages.skrapr.kinds import Count, Cron, Name, Pattern, choice
from scrapekit_suite.languages.skrapr.properties import Alias, Ignored
from scrapekit_suite.languages.skrapr.specs import TaskList


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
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
class Program:
    """A definition as it is read. It holds no run state."""

    name: str | None = None
    description: str | None = None
    startup: TaskList
    rules: tuple[Rule, ...] = ()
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
