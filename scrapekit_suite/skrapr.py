"""Extend Skrapr with tasks of your own, and read a definition's schedules."""

from scrapekit_suite.core.flow import TaskError
from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.definition import schedules_of
from scrapekit_suite.languages.skrapr.engine import Engine
from scrapekit_suite.languages.skrapr.errors import FailedAssertionError
from scrapekit_suite.languages.skrapr.kinds import (
    Css,
    FileName,
    JavaScript,
    Milliseconds,
    Selector,
    Url,
)
from scrapekit_suite.languages.skrapr.schedules import Schedule
from scrapekit_suite.languages.skrapr.schema import json_schema
from scrapekit_suite.languages.skrapr.task import Task, Trait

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
