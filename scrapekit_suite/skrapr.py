"""Extend Skrapr with tasks of your own, and read a definition's schedules."""

from scrapekit_suite.core.flow import TaskError
from scrapekit_suite.formats.skrapr import (
    Context,
    Css,
    Engine,
    FailedAssertionError,
    FileName,
    JavaScript,
    Milliseconds,
    Schedule,
    Selector,
    Task,
    Trait,
    Url,
    json_schema,
    schedules_of,
)

__all__ = [
    "Context",
    "Css",
    "Engine",
    "FailedAssertionError",
    "FileName",
    "JavaScript",
    "Milliseconds",
    "Schedule",
    "Selector",
    "Task",
    "TaskError",
    "Trait",
    "Url",
    "json_schema",
    "schedules_of",
]
